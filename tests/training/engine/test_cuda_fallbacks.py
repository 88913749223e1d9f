"""What happens when a GPU lets us down, played out on the CPU."""

import subprocess
import sys

import pytest

from partwise.errors import Refused
from tests.training.data import CODEBOOK, dreams

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training import isolation, storage  # noqa: E402
from training.engine.devices import fallback_notices, pick_device  # noqa: E402
from training.engine.examples import prepare  # noqa: E402
from training.engine.settings import settings_for  # noqa: E402
from training.tables import as_text  # noqa: E402

TOO_OLD = "The NVIDIA driver on your system is too old (found version 12040)"


@pytest.fixture(params=["lstm", "prefix"])
def run(request, train, tiny_encoder):
    """Trains one fold, with dropout, and returns its results and its training losses."""
    changes = {"test_ids": "t0", "epochs": 2, "batch": 4, "precision": "fp32", "device": "cpu"}
    if request.param == "prefix":
        changes["encoder"] = tiny_encoder

    def results_and_losses():
        results, [outcome] = train(dreams(10), CODEBOOK, request.param, **changes)
        [curve] = outcome.curves.values()
        return results, curve["train"]

    return results_and_losses


def wrong_loss(step, inputs):
    return step(*inputs) * 1.1


def not_a_number(step, inputs):
    return step(*inputs) * torch.nan


def stale_batch(step, inputs):
    return step(*map(torch.zeros_like, inputs))


def wrong_update(step, inputs):
    """The loss is right, and only the weights show the fault."""
    loss = step(*inputs)
    step.__self__.stepper.weights[-1].detach().add_(0.1)
    return loss


def crash_after_updating(step, inputs):
    step(*inputs)
    raise RuntimeError("CUDA error: launch failure")


def test_trying_sound_graphs_leaves_no_trace_in_the_training(run, fake_graphs, monkeypatch):
    fake_graphs()
    results, tried = run()
    assert results["notices"] == []
    monkeypatch.setattr("training.engine.graphs.FIRST_TRIAL_STEPS", 1)
    assert run()[1] == tried


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"captures": 0}, "could not be captured or replayed (CUDA error: operation not permitted)."),
        ({"replay": crash_after_updating}, "(CUDA error: launch failure)."),
        ({"replay": wrong_loss}, "differed from plain ones."),
        ({"replay": not_a_number}, "differed from plain ones."),
        ({"replay": stale_batch}, "differed from plain ones."),
        ({"replay": wrong_update}, "differed from plain ones."),
    ],
)
def test_a_run_goes_on_without_faulty_graphs_and_says_so(run, fake_graphs, fault, reason, monkeypatch):
    # The first batch is padded for a graph, and so would draw other masks.
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda values, *_, **__: values)
    _, plain = run()
    fake_graphs(**fault)
    results, losses = run()
    [notice] = results["notices"]
    assert notice.startswith("Training went on without CUDA graphs") and notice.endswith(reason)
    assert notice in as_text(results | {"run": 1})
    assert losses == pytest.approx(plain, rel=1e-5)


def test_a_capture_that_fails_late_in_a_run_loses_nothing(train, fake_graphs):
    changes = {"patience": 1, "learning_rate": 0.3, "folds": 4, "precision": "fp32", "device": "cpu"}
    _, plain = train(dreams(), CODEBOOK, "lstm", **changes)
    fake_graphs(captures=1)
    results, outcomes = train(dreams(), CODEBOOK, "lstm", **changes)
    assert "could not be captured" in results["notices"][0]
    for outcome, expected in zip(outcomes, plain, strict=True):
        assert outcome.curves["intact"]["train"] == pytest.approx(expected.curves["intact"]["train"], rel=1e-3)


def test_the_page_of_a_run_says_that_it_lost_its_graphs(member, work, fake_graphs):
    fake_graphs(captures=0)
    page = member.post("/admin/studies/study/training/", {"recipe": "lstm", "settings": "folds=3\nepochs=1"}).url
    work()
    assert member.get(page).text.count("Training went on without CUDA graphs") == 1


@pytest.fixture
def old_driver(monkeypatch):
    def start_cuda():
        raise RuntimeError(f"{TOO_OLD}. Please update your GPU driver by downloading and installing a new version.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "init", start_cuda)


def test_an_old_driver_is_named_before_any_training(old_driver, cache, tmp_path, capsys):
    settings, messages = settings_for("lstm", {"epochs": 1}), []
    data = prepare(dreams(), CODEBOOK, settings)
    isolation.train(data, settings, [1], tmp_path, cache, messages.append)
    notice, outcome = messages[0].text, messages[-1]
    assert notice.startswith("This run trains on the CPU") and TOO_OLD in notice
    assert notice in capsys.readouterr().err
    assert outcome.notes["notices"] == [notice]


def test_the_page_names_an_old_driver_while_the_run_is_going(old_driver, member, work, monkeypatch):
    url = member.post("/admin/studies/study/training/", {"recipe": "lstm", "settings": "folds=3\nepochs=1"}).url
    pages, save = [], storage.save_outcome
    monkeypatch.setattr(storage, "save_outcome", lambda *given: pages.append(member.get(url).text) or save(*given))
    work()
    assert "0 of 4 trained" in pages[0] and pages[0].count(TOO_OLD) == member.get(url).text.count(TOO_OLD) == 1


def test_an_old_driver_refuses_cuda_and_is_no_matter_for_the_cpu(old_driver):
    with pytest.raises(Refused, match="too old"):
        pick_device("cuda")
    assert fallback_notices("cpu") == []


def test_a_machine_without_a_card_gets_no_notice(old_driver, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert fallback_notices("auto") == []


TRITON_WITHOUT_A_COMPILER = """
import torch
from torch._native import registry
from training.engine.devices import pick_device

def kernel(a, b):
    raise RuntimeError("Failed to find C compiler")

registry.register_op_override("triton", "aten", "bmm", "CPU", lambda a, b: a.shape[2] == 1, kernel)
registry._register_all_overrides()
torch.cuda.is_available = lambda: True
for wanted in ("cpu", "auto"):
    pick_device(wanted)
    try:
        print(torch.bmm(torch.ones(1, 2, 1), torch.ones(1, 1, 3)).sum().item())
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.skipif(not hasattr(torch.backends, "python_native"), reason="This PyTorch sends nothing to Triton")
def test_picking_a_gpu_keeps_outer_products_from_triton():
    """In a process of its own, since it registers a kernel in the way that PyTorch does for CUDA."""
    done = subprocess.run([sys.executable, "-c", TRITON_WITHOUT_A_COMPILER], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["Failed to find C compiler", "6.0"], done.stderr
