"""A trained model in other hands."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from partwise.errors import Refused
from tests.training.data import CODEBOOK, dreams

torch = pytest.importorskip("torch", reason="The training extra is not installed")

from training.engine import load_model  # noqa: E402
from training.engine.card import last_files  # noqa: E402
from training.engine.model import Model  # noqa: E402
from training.engine.tuned import weights  # noqa: E402

# Small models that version 0.1.0 trained on the texts of data.py, and what it predicted with them.
STORED = Path(__file__).parent.parent / "stored" / "models-0.1.0.zip"
THREE_LINES = """
import sys
sys.modules["django"] = None
from training.engine import load_model
model = load_model(sys.argv[1])
print([each["text"] for each in model.predict("I ran home. I am terrified.")])
"""


@pytest.mark.parametrize("recipe", ["lstm", "prefix", "joint", "experiencer"])
def test_a_model_from_0_1_0_predicts_as_it_did(recipe, cache, tmp_path):
    shutil.unpack_archive(STORED, tmp_path)
    stored = json.loads((tmp_path / "predictions.json").read_text())
    predictions = Model(tmp_path / recipe, cache).predict_split(stored["texts"])
    for now, then in zip(predictions, stored["predictions"][recipe], strict=True):
        assert now.pop("scores")["emotion"] == pytest.approx(then.pop("scores")["emotion"], abs=2e-4)
        assert now == then


def test_a_zip_loads_and_predicts_without_django(train, tiny_encoder, tmp_path, tmp_path_factory):
    train(dreams(8), CODEBOOK, "prefix", encoder=tiny_encoder, epochs=1, final_model=True)
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "model", "zip", tmp_path)
    done = subprocess.run([sys.executable, "-c", THREE_LINES, archive], capture_output=True, text=True)
    assert done.stdout == "['I ran home.', 'I am terrified.']\n", done.stderr
    with pytest.raises(Refused, match="not a model's zip"):
        load_model(tmp_path / "partwise.json")
    with pytest.raises(Refused, match=r"partwise\.json is missing"):
        load_model(STORED)


@pytest.mark.parametrize(("recipe", "folders"), [("prefix", [""]), ("experiencer", ["", "scales"])])
def test_the_trained_encoder_loads_with_automodel(recipe, folders, train, tiny_encoder, tmp_path, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    trained, save = [], weights.save
    monkeypatch.setattr(weights, "save", lambda reader, *rest: trained.append(reader) or save(reader, *rest))
    changes = {"encoder": tiny_encoder, "epochs": 1, "learning_rate": 0.01, "final_model": True}
    train(dreams(8), CODEBOOK, recipe, **changes)
    for folder, reader in zip(folders, trained, strict=True):
        loaded, report = AutoModel.from_pretrained(tmp_path / folder, output_loading_info=True)
        assert not any(report.values())
        inputs = AutoTokenizer.from_pretrained(tmp_path / folder)("Thanks a lot", return_tensors="pt")
        ours, untrained = reader.encoder.eval(), AutoModel.from_pretrained(tiny_encoder)
        states = [model(**inputs).last_hidden_state.float() for model in (loaded, ours, untrained)]
        assert (states[0] - states[1]).abs().max() < 0.01 < (states[0] - states[2]).abs().max()


def test_a_model_gives_the_probabilities_that_its_run_calibrated(train, cache, tmp_path):
    results, _ = train(dreams(), CODEBOOK, "lstm", epochs=3, final_model=True)
    [raw] = Model(tmp_path, cache).predict("I am terrified.")
    for name, content in last_files(results).items():
        (tmp_path / name).write_bytes(content)
    [calibrated] = Model(tmp_path, cache).predict("I am terrified.")
    final = results["calibration"]["emotion"]["final"]
    logits = torch.tensor(list(raw["scores"]["emotion"].values())).log()
    expected = (final["factor"] * logits + torch.tensor(final["shifts"])).softmax(0).tolist()
    assert list(calibrated["scores"]["emotion"].values()) == pytest.approx(expected, abs=0.002)
    assert calibrated["scores"] != raw["scores"] and calibrated["answers"] == raw["answers"]
