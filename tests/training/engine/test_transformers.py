import json
import random
import shutil

import numpy as np
import pytest

from partwise.errors import Refused
from tests.training.data import CODEBOOK, SAYINGS, choice, dreams, events, example, scale

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training.engine import __main__ as engine  # noqa: E402
from training.engine.encoders import load_encoder  # noqa: E402
from training.engine.model import Model  # noqa: E402
from training.engine.questions import lay_out  # noqa: E402
from training.engine.recipes import RECIPES  # noqa: E402
from training.engine.running import out_of_memory_refused  # noqa: E402
from training.engine.settings import settings_for  # noqa: E402
from training.engine.tuned.reader import tensors_of  # noqa: E402
from training.engine.tuned.trainer import start_reader  # noqa: E402

EVENTS = [choice("emotion", "multiple", ["joy", "fear"]), scale("pleasantness")]
QUICK = {"learning_rate": 3e-4, "head_learning_rate": 1e-3, "batch": 8, "epochs": 8}


@pytest.mark.parametrize("recipe", ["prefix", "joint-tuned", "experiencer", "text"])
def test_no_prediction_depends_on_a_later_part(small_encoder, recipe):
    torch.manual_seed(0)
    settings = settings_for(recipe, {"max_tokens": 40})
    framer, reader = start_reader(load_encoder(small_encoder), lay_out(CODEBOOK, {}), settings, torch.device("cpu"))
    rng, sayings = random.Random(0), [saying for group in SAYINGS.values() for saying in group]

    def some_parts(count):
        return [" ".join(rng.choices(sayings, k=rng.choice([1, 1, 2, 9]))) for _ in range(count)]

    def outputs(parts):
        return reader.predict(framer.windows([example(parts, ["writer", "p1:0-1"])]), 2 * len(parts))

    parts = ["I slept.", "It was dark.", *some_parts(5)]
    whole = outputs(parts)
    for known in range(1, len(parts)):
        for future in ([], some_parts(2)):
            np.testing.assert_allclose(outputs(parts[:known] + future)[: 2 * known], whole[: 2 * known], atol=1e-5)
    assert np.abs(outputs(["I was robbed.", *parts[1:]])[2] - whole[2]).max() > 2e-4, "earlier parts must count"


@pytest.mark.parametrize("recipe", ["prefix", "experiencer"])
def test_truncation_drops_the_oldest_text(minilm, recipe):
    parts = ["old " * 30, "middle " * 10, "start " + "new " * 40 + "end"]
    windows = RECIPES[recipe].framer(minilm[0], 40).windows([example(parts)])
    assert max(len(window.ids) for window in windows) == 40
    second, third = (minilm[0].decode(window.ids) for window in windows[1:])
    assert second.count("middle") == 10 and 0 < second.count("old") < 30
    assert third.endswith("new end [SEP]") and "start" not in third


def test_markers_enclose_one_experiencer_counted_in_code_points(minilm):
    text = example(["😀 I met my aunt [SEP]."], ["writer", "p1:8-15"])
    writer, aunt = (window.ids for window in RECIPES["experiencer"].framer(minilm[0], 64).windows([text]))
    assert minilm[0].decode(writer).replace(" ", "").startswith("[CLS][[writer]][UNK]imetmyaunt")
    assert "writer[UNK]imet[[myaunt]]" in minilm[0].decode(aunt).replace(" ", "")
    assert aunt.count(minilm[0].sep_token_id) == 1


def test_an_encoder_that_ignores_the_mask_is_refused(small_encoder):
    encoder = load_encoder(small_encoder)
    encoder.model.register_forward_pre_hook(
        lambda _, args, kwargs: (args, kwargs | {"attention_mask": None}), with_kwargs=True
    )
    with pytest.raises(Refused, match="cannot hide later parts"):
        start_reader(encoder, lay_out(CODEBOOK, {}), settings_for("prefix", {}), torch.device("cpu"))


def test_only_the_recipes_that_know_the_experiencer_can_tell_two_apart(train, small_encoder, cache, tmp_path):
    tested = {"test_ids": "e0,e1,e2,e3", "encoder": small_encoder, **QUICK}
    text, _ = train(events(), EVENTS, "text", questions="emotion", **tested | {"epochs": 3})
    # It learns the union of the two labels, which is right for half of what it says about each person.
    emotion = text["metrics"]["questions"]["emotion"]
    assert (emotion["micro_precision"], emotion["micro_recall"]) == (0.5, 1)
    marked, _ = train(
        events(),
        EVENTS,
        "experiencer",
        questions="emotion",
        head_dropout=0,
        **tested | {"epochs": 12, "weight_decay": 0, "batch": 4},
    )
    assert marked["metrics"]["micro_f1"] == 1
    joint, _ = train(events(), EVENTS, "joint", final_model=True, **tested)
    assert joint["metrics"]["micro_f1"] == 1 and joint["metrics"]["mean_rho"] > 0.8
    new = {"id": "n", "parts": ["Sam won game 99."], "experiencers": ["writer", "p1:0-3"]}
    assert [record["answers"]["emotion"] for record in Model(tmp_path, cache).predict_split([new])] == [
        ["fear"],
        ["joy"],
    ]


def test_a_seed_repeats_a_run(train, tiny_encoder):
    def curves(seed):
        _, outcomes = train(dreams(8), CODEBOOK, "prefix", encoder=tiny_encoder, epochs=1, test_ids="t0", seed=seed)
        return outcomes[0].curves

    assert curves(1) == curves(1) != curves(2)


def test_the_engine_trains_alone_from_an_export(small_encoder, cache, tmp_path, capsys):
    (tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, dreams(16))))
    (tmp_path / "codebook.json").write_text(json.dumps(CODEBOOK))
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbft0\r\nt1\r\nt2\r\n")
    changes = {**QUICK, "epochs": 6, "encoder": small_encoder, "validation": 0.1}
    arguments = [tmp_path / "export.jsonl", tmp_path / "codebook.json", "--recipe", "prefix", "--cache", cache]
    arguments += ["--test-ids", tmp_path / "ids.txt", "--output", tmp_path / "model"]
    arguments = [*map(str, arguments), *(f"--set={key}={value}" for key, value in changes.items())]
    engine.main(arguments)
    results = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert results["metrics"]["accuracy"] > 0.8 and results["test_texts"] == 3
    assert results["dataset_hash"] in (tmp_path / "model/README.md").read_text()
    assert len(json.loads((tmp_path / "model/results.json").read_text())["curves"]["1"]["model"]["validation"]) == 6
    new = {"id": "n", "parts": ["There is a chair.", "I am terrified."], "experiencers": []}
    assert [record["answers"]["emotion"] for record in Model(tmp_path / "model", cache).predict_split([new])] == [
        "neutral",
        "fear",
    ]
    with pytest.raises(SystemExit, match="is not empty"):
        engine.main(arguments)


def test_the_fixed_shapes_of_cuda_graphs_change_no_output(small_encoder):
    settings = settings_for("prefix", {})
    framer, reader = start_reader(load_encoder(small_encoder), lay_out(CODEBOOK, {}), settings, torch.device("cpu"))
    windows = framer.windows([example(["I slept.", "It was dark."]), example(["I woke.", "Rain."])])
    tight, padded = (reader(*tensors_of(reader.encoder, windows, rows)) for rows in (0, 4))
    assert padded.shape[:2] == (4, 16) and padded.isfinite().all()
    torch.testing.assert_close(padded[:2, :2], tight, atol=1e-5, rtol=0)


def test_an_encoder_that_cannot_be_had_gives_a_plain_message(small_encoder, tmp_path):
    wordless = shutil.copytree(small_encoder, tmp_path / "wordless", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    for name in (tmp_path, tmp_path / "missing", wordless):
        with pytest.raises(Refused, match="could not be downloaded or read"):
            load_encoder(str(name))


def test_running_out_of_memory_gives_a_plain_message():
    with pytest.raises(Refused, match="ran out of memory"), out_of_memory_refused():
        torch.empty(2**60, dtype=torch.uint8)
