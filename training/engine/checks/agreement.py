"""Does a recipe learn the same model on another device, or in another precision, as on the CPU in float32?"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.engine.checks import invented
from training.engine.devices import pick_device
from training.engine.examples import prepare
from training.engine.folds import FINAL
from training.engine.running import recipe_module, train_folds
from training.engine.saved import read_manifest
from training.engine.settings import settings_for

TEXTS = 24
# The CPU and the GPU draw different masks, so the transformers train without dropout. An LSTM's masks come from NumPy.
ENCODER = invented.Shape(layers=2, width=192, vocabulary=1024, dropout=0)
TUNED = {"epochs": 2, "batch": 8, "head_dropout": 0, "validation": 0.1}
RECURRENT = {"epochs": 4, "batch": 8, "least_gain": 0}
# Relative to the size of the CPU's figures.
TOLERANCES = {"fp32": 0.002, "bf16": 0.1}


class Case(NamedTuple):
    name: str
    recipe: str
    changes: Mapping[str, object]


CASES = [
    Case("lstm", "lstm", RECURRENT),
    Case("lstm, one column", "lstm", {**RECURRENT, "questions": "pleasantness"}),
    Case("lstm, batch of one", "lstm", {**RECURRENT, "batch": 1}),
    Case("order-test", "order-test", {**RECURRENT, "units": "5,45", "dropout": "0.1,0.5", "batch": "4,8"}),
    Case("prefix", "prefix", {**TUNED, "batch": 2}),
    Case("experiencer", "experiencer", TUNED),
    Case("text", "text", TUNED),
    Case("joint", "joint", TUNED),
]


class Learned(NamedTuple):
    """Every loss curve of a tested fold and of the final model, and the saved model's raw outputs."""

    losses: np.ndarray
    outputs: np.ndarray
    notices: list[str]


class Comparison(NamedTuple):
    loss_error: float
    output_error: float
    passed: bool


def learn(case: Case, encoder: str, device: str, precision: str) -> Learned:
    where = {"encoder": encoder, "device": device, "precision": precision, "test_ids": "0,1"}
    settings = settings_for(case.recipe, {**case.changes, **where})
    data = prepare(invented.dialogues(TEXTS), [invented.EMOTION, invented.PLEASANTNESS], settings)
    with tempfile.TemporaryDirectory() as name:
        # The cache is new too, so that each device embeds for itself.
        folder = Path(name)
        outcomes = list(train_folds(data, settings, [1, FINAL], lambda *_: None, folder, folder))
        model = read_manifest(folder)
        outputs = recipe_module(settings).predict(folder, model, data.examples, pick_device(device), folder)
    curves = [curve for outcome in outcomes for _, curve in sorted(outcome.curves.items())]
    losses = np.concatenate([curve["train"] + curve["validation"] for curve in curves])
    notices = {notice for outcome in outcomes for notice in outcome.notes["notices"]}
    return Learned(losses, outputs, sorted(notices))


def compare(learned: Learned, reference: Learned, precision: str) -> Comparison:
    """A run that had to do without its graphs fails, even if its model is right."""
    loss_error = _error(learned.losses, reference.losses)
    output_error = _error(learned.outputs, reference.outputs)
    close = loss_error <= TOLERANCES[precision] and output_error <= TOLERANCES[precision]
    return Comparison(loss_error, output_error, passed=close and not learned.notices)


def _error(values: np.ndarray, reference: np.ndarray) -> float:
    if values.shape != reference.shape:
        return np.inf
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))
