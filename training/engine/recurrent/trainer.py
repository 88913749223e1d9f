"""The LSTM recipes' trainer: train folds, save a model, predict with it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from training.engine.examples import Data, rows_of
from training.engine.families import Recurrent
from training.engine.folds import Fold
from training.engine.outcomes import FINAL, Curve, Curves, Outcome, Workplace
from training.engine.questions import class_weights, decide, width
from training.engine.recurrent import lstm
from training.engine.recurrent.embeddings import embed_parts
from training.engine.recurrent.fits import Fit, Stopped
from training.engine.recurrent.stacks import Stack, into_stacks
from training.engine.recurrent.table import Sequences
from training.engine.saved import Manifest, RawOutputs
from training.engine.scoring.records import ORDERS, GridPoint, Order
from training.engine.texts import Example

WEIGHTS_FILE = "model.safetensors"


class Trial(NamedTuple):
    fold: int
    order: Order


class Arm:
    """What one trial gave at each point of the grid, and the best model among them."""

    best: Stopped

    def __init__(self, grid: list[GridPoint]) -> None:
        self.grid = grid
        self.outputs = [np.empty(0)] * len(grid)
        self.epochs = [0] * len(grid)

    def add(self, stop: Stopped, outputs: np.ndarray) -> None:
        is_first = not any(self.epochs)
        if is_first or stop.loss < self.best.loss:
            self.best = stop
        place = self.grid.index(stop.point)
        self.outputs[place], self.epochs[place] = outputs, stop.epochs

    @property
    def best_outputs(self) -> np.ndarray:
        return self.outputs[self.grid.index(self.best.point)]

    @property
    def best_curve(self) -> Curve:
        """A longer patience may have trained on."""
        curve, epochs = self.best.fit.curve, self.best.epochs
        return Curve(train=curve["train"][:epochs], validation=curve["validation"][:epochs])


def train(
    data: Data, folds: Sequence[Fold], settings: Recurrent, place: Workplace
) -> Iterator[Outcome]:
    how = embedding_for(data, settings)
    parts = embed(data, settings, how, place.device, place.cache, lambda: place.report(0, {}))
    fits, grid = plan_fits(data, folds, settings, parts), settings.grid()
    arms = {trial: Arm(grid) for trial in fits.values()}
    # While the training runs, each trial shows the curve of its first fit.
    curves: dict[int, Curves] = {fold.number: {} for fold in folds}
    for fit, trial in fits.items():
        curves[trial.fold].setdefault(trial.order, fit.curve)

    finished, total = 0, len(arms) * len(grid)
    notices: list[str] = []
    for some in into_stacks(list(fits), parts.table):
        stack, stopped = Stack(some, parts.table), []
        expected = len(some) * len(some[0].patiences)
        for epoch, stops in enumerate(stack.epochs(), 1):
            stopped += stops
            under_way = (expected - len(stopped)) * epoch / settings.epochs
            place.report((finished + len(stopped) + under_way) / total, curves)
        finished += expected
        notices += stack.stepper.notices
        # Its graphs must be freed before the next stack captures its own.
        del stack
        for fold in folds:
            own = [stop for stop in stopped if fits[stop.fit].fold == fold.number]
            for stop, outputs in _tested(own, fold, parts):
                arms[fits[stop.fit]].add(stop, outputs)

    for fold in folds:
        by_order = {trial.order: arm for trial, arm in arms.items() if trial.fold == fold.number}
        if fold.number == FINAL:
            _save(by_order["intact"].best.weights, place.model_folder)
        outcome = _outcome(fold, by_order, parts)
        outcome.notes |= {"embedding": how, "notices": notices}
        yield outcome


def embedding_for(data: Data, settings: Recurrent) -> str:
    if settings.embedding != "auto":
        return settings.embedding
    return "concat" if data.kind == "dialogue" else "avg"


def embed(
    data: Data,
    settings: Recurrent,
    how: str,
    device: torch.device,
    cache: Path,
    tick: Callable[[], None] = lambda: None,
) -> Sequences:
    parts = [part for example in data.examples for part in example.parts]
    features = embed_parts(parts, how, settings.encoder, device, cache, tick)
    return Sequences(data.examples, data.targets, features, data.questions, settings, device)


def plan_fits(
    data: Data, folds: Sequence[Fold], settings: Recurrent, parts: Sequences
) -> dict[Fit, Trial]:
    """One fit for each fold, order and point of the grid, but for the patiences, which share it."""
    grid = settings.grid()
    patiences = sorted({point["patience"] for point in grid})
    shapes = dict.fromkeys((point["units"], point["dropout"], point["batch"]) for point in grid)
    fits = {}
    for fold in folds:
        gold = data.targets[rows_of(fold.train)]
        weights = class_weights(data.questions, gold, settings.class_weights)
        is_compared = settings.compares_orders and fold.number != FINAL and fold.share == 1
        for order in ORDERS if is_compared else ORDERS[:1]:
            shuffler = None
            if order == "shuffled":
                shuffler = np.random.default_rng([settings.seed, fold.number])
            texts = parts.steps(fold.train, shuffler), parts.steps(fold.validation, shuffler)
            for units, dropout, batch in shapes:
                # The order is left out of the seed, so that the two differ in nothing else.
                seed = [settings.seed, fold.number, units, round(dropout * 1000), batch]
                fit = Fit(units, dropout, batch, patiences, *texts, weights, seed)
                fits[fit] = Trial(fold.number, order)
    return fits


def _tested(stops: list[Stopped], fold: Fold, parts: Sequences) -> list[tuple[Stopped, np.ndarray]]:
    """The models of one fold have the same test texts, so they predict as a stack too."""
    if not stops:
        return []
    outputs = parts.outputs(lstm.stack([stop.weights for stop in stops]), fold.test)
    return list(zip(stops, outputs, strict=True))


def _outcome(fold: Fold, arms: dict[Order, Arm], parts: Sequences) -> Outcome:
    questions, intact = parts.table.questions, arms["intact"]
    predictions = {
        "model": decide(questions, intact.best_outputs),
        "outputs": intact.best_outputs,
        "validation": parts.outputs(intact.best.weights, fold.validation)[0],
    }
    outcome = Outcome(fold.number, predictions, {}, {})
    for order, arm in arms.items():
        outcome.curves[order] = arm.best_curve
    if parts.table.settings.compares_orders:
        for order, arm in arms.items():
            predictions[order] = np.stack([decide(questions, outputs) for outputs in arm.outputs])
        outcome.notes["chosen"] = {order: arm.best.point for order, arm in arms.items()}
        outcome.notes["epochs"] = {order: arm.epochs for order, arm in arms.items()}
    return outcome


def _save(weights: lstm.Weights, folder: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in weights._asdict().items()}
    save_file(tensors, folder / WEIGHTS_FILE)


def load(model: Manifest, device: torch.device, cache: Path) -> RawOutputs:
    settings, questions = model.settings, model.questions
    assert isinstance(settings, Recurrent)
    weights = lstm.Weights(**load_file(model.folder / WEIGHTS_FILE, device=str(device)))

    def raw_outputs(examples: list[Example]) -> np.ndarray:
        unknown = np.full((len(rows_of(examples)), width(questions)), np.nan, dtype=np.float32)
        parts = [part for example in examples for part in example.parts]
        how = model.notes["embedding"]
        features = embed_parts(parts, how, settings.encoder, device, cache, lambda: None)
        sequences = Sequences(examples, unknown, features, questions, settings, device)
        return sequences.outputs(weights, examples)[0]

    return raw_outputs
