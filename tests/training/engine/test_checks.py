import pytest

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training.engine import __main__ as engine  # noqa: E402
from training.engine.checks import agreement, command, speed  # noqa: E402
from training.engine.recipes import RECIPES  # noqa: E402


@pytest.fixture
def compare(tiny_encoder, monkeypatch):
    """Compares the named cases, with the CPU standing in for a GPU under `device=auto`."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(agreement, "TEXTS", 7)

    def failures(*names):
        monkeypatch.setattr(agreement, "CASES", [case for case in agreement.CASES if case.name in names])
        return command.compare_recipes(tiny_encoder, "auto", ["fp32"])

    return failures


def test_every_recipe_passes_the_check_in_the_shapes_of_its_graphs(compare, fake_graphs, monkeypatch, capsys):
    learn = agreement.learn

    def graphs_on_the_gpu_only(case, encoder, device, precision):
        changes = {**case.changes, "cuda_graphs": device != "cpu"}
        return learn(case._replace(changes=changes), encoder, device, precision)

    fake_graphs()
    monkeypatch.setattr(agreement, "learn", graphs_on_the_gpu_only)
    assert compare(*RECIPES) == []
    assert capsys.readouterr().out.count(" ok\n") == len(RECIPES)


def test_a_device_that_learns_differently_or_crashes_fails_the_check(compare, monkeypatch, capsys):
    learn = agreement.learn

    def faulty(case, encoder, device, precision):
        if device != "cpu" and case.name == "lstm":
            raise RuntimeError("no kernel image")
        changes = {**case.changes, "learning_rate": 1e-4 if device == "cpu" else 2e-4}
        return learn(case._replace(changes=changes), encoder, device, precision)

    monkeypatch.setattr(agreement, "learn", faulty)
    assert compare("lstm", "joint-tuned") == ["lstm, fp32", "joint-tuned, fp32"]
    assert "no kernel image" in capsys.readouterr().out


def test_losing_the_graphs_fails_the_check(compare, fake_graphs, capsys):
    fake_graphs(captures=0)
    assert compare("lstm") == ["lstm, fp32"]
    assert "without CUDA graphs" in capsys.readouterr().out


def test_the_check_needs_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="There is nothing to check"):
        engine.main(["check"])


def test_the_plain_loop_is_charged_for_every_epoch_of_every_fit(tiny_encoder, monkeypatch):
    """The clock is a fake one, on which a plain epoch takes a second and all else next to nothing."""
    now = [0.0]

    def clock():
        now[0] += 1e-6
        return now[0]

    def one_second_an_epoch(fit, table, epochs):
        now[0] += epochs

    settings_for = speed.settings_for
    monkeypatch.setattr(speed, "settings_for", lambda recipe, changes: settings_for(recipe, changes | {"epochs": 2}))
    monkeypatch.setattr(speed, "THESIS_DIALOGUES", 20)
    monkeypatch.setattr(speed, "plain_fit", one_second_an_epoch)
    lines = speed.time_order_test(tiny_encoder, speed.Options(folds=1, clock=clock))
    assert "120 fits of 2 epochs" in lines[0] and " 240.0 s" in lines[1]
