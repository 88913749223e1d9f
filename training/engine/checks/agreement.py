"""Does a recipe learn the same on another device or in another precision as on a CPU in fp32?"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import JsonValue

from training.engine.checks import invented
from training.engine.devices import pick_device
from training.engine.examples import prepare
from training.engine.families import Frozen, Recurrent
from training.engine.outcomes import FINAL
from training.engine.recipes import RECIPES
from training.engine.running import train_folds, trainer_of
from training.engine.saved import read_manifest
from training.engine.settings import settings_for

TEXTS = 24
# The CPU and the GPU draw different masks, so the transformers train without dropout.
# An LSTM's masks come from NumPy.
ENCODER = invented.Shape(layers=2, width=192, vocabulary=1024, dropout=0)
TUNED = {"epochs": 2, "batch": 8, "head_dropout": 0, "validation": 0.1}
RECURRENT = {"epochs": 4, "batch": 8, "least_gain": 0}
# One penalty, since a close choice between two could go either way.
FROZEN: dict[str, JsonValue] = {"penalty": 2, "cue": "{who} {gap}."}
# Relative to the size of the CPU's figures.
TOLERANCES = {"fp32": 0.002, "bf16": 0.1}


class Case(NamedTuple):
    name: str
    recipe: str
    changes: Mapping[str, JsonValue]


# What a recipe needs besides its family's changes, to be quick and still take every path.
OWN_CHANGES: dict[str, dict[str, JsonValue]] = {
    "order-test": {"units": "5,45", "dropout": "0.1,0.5", "batch": "4,8"},
    "prefix": {"batch": 2},
}


def _case(recipe: str) -> Case:
    family: Mapping[str, JsonValue] = TUNED
    if issubclass(RECIPES[recipe], Recurrent):
        family = RECURRENT
    elif issubclass(RECIPES[recipe], Frozen):
        family = FROZEN
    return Case(recipe, recipe, {**family, **OWN_CHANGES.get(recipe, {})})


CASES = [
    *map(_case, RECIPES),
    # These have outer products in their backward pass: see `devices.avoid_triton`.
    Case("lstm, one column", "lstm", {**RECURRENT, "questions": "pleasantness"}),
    Case("lstm, batch of one", "lstm", {**RECURRENT, "batch": 1}),
]


class Learned(NamedTuple):
    """The loss curves of a tested fold and of the final model, and the saved model's outputs."""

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
    data = prepare(invented.dialogues(TEXTS), invented.CODEBOOK, settings)
    with tempfile.TemporaryDirectory() as name:
        # The cache is new too, so that each device embeds for itself.
        folder = Path(name)
        outcomes = list(train_folds(data, settings, [1, FINAL], lambda *_: None, folder, folder))
        model = read_manifest(folder)
        outputs = trainer_of(settings).load(model, pick_device(device), folder)(data.examples)
    losses: list[float] = []
    notices: set[str] = set()
    for outcome in outcomes:
        for _, curve in sorted(outcome.curves.items()):
            losses += curve["train"] + curve["validation"]
        notices.update(outcome.notes["notices"])
    return Learned(np.array(losses), outputs, sorted(notices))


def compare(learned: Learned, reference: Learned, precision: str) -> Comparison:
    """A run that had to do without its graphs fails, even if its model is right."""
    loss_error = _error(learned.losses, reference.losses)
    output_error = _error(learned.outputs, reference.outputs)
    close = loss_error <= TOLERANCES[precision] and output_error <= TOLERANCES[precision]
    return Comparison(loss_error, output_error, passed=close and not learned.notices)


def _error(values: np.ndarray, reference: np.ndarray) -> float:
    if values.shape != reference.shape:
        return np.inf
    # A frozen encoder has no loss curves.
    if not reference.size:
        return 0
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))
