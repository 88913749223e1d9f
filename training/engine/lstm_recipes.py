"""The lstm and order-test recipes: train folds, save a model, predict with it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from training.engine import lstm
from training.engine.embeddings import embed_parts
from training.engine.examples import Data, Example, rows_of
from training.engine.folds import FINAL, Fold
from training.engine.order import ARMS, grid
from training.engine.outcomes import Curves, Outcome, Report
from training.engine.questions import class_weights, decide, width
from training.engine.saved import Manifest
from training.engine.settings import Lstm, OrderTest, Recurrent
from training.engine.stacks import Fit, Stack, Stopped, Table, into_stacks, pack_texts

WEIGHTS_FILE = "model.safetensors"
Trial = tuple[int, str]


class Sequences:
    """The examples' parts as one table, and each example as a row of indices into it."""

    def __init__(
        self, data: Data, settings: Recurrent, how: str, device: torch.device, cache: Path, tick: Callable[[], None]
    ) -> None:
        parts = [part for example in data.examples for part in example.parts]
        self.longest = max(len(example.parts) for example in data.examples)
        self.first = np.cumsum([0, *(len(example.parts) for example in data.examples)])
        self.index = {id(example): number for number, example in enumerate(data.examples)}
        gold = np.full((len(parts), data.gold.shape[1]), np.nan, dtype=np.float32)
        for first, example in zip(self.first, data.examples, strict=False):
            gold[[first + slot.part for slot in example.slots]] = data.gold[rows_of([example])]
        features = embed_parts(parts, how, settings.encoder, device, cache, tick)
        self.table = Table(features, gold, data.questions, settings, device)

    def steps(self, examples: Sequence[Example], shuffler: np.random.Generator | None = None) -> np.ndarray:
        """A part's row holds its answers too, so shuffling moves both together."""
        steps = np.full((len(examples), self.longest), -1)
        for row, example in zip(steps, examples, strict=True):
            size = len(example.parts)
            row[:size] = self.first[self.index[id(example)]] + (shuffler.permutation(size) if shuffler else range(size))
        return steps

    def outputs(self, weights: lstm.Weights, examples: Sequence[Example]) -> np.ndarray:
        """Raw outputs for the examples' slots, shaped (models, slots, columns)."""
        models = len(weights.bias)
        if not examples:
            return np.empty((models, 0, self.table.gold.shape[1]), dtype=np.float32)
        steps = torch.from_numpy(self.steps(examples)).to(self.table.device).repeat(models, 1, 1)
        outputs = self.table.outputs(weights, pack_texts(steps))
        texts, parts = np.transpose([(at, slot.part) for at, example in enumerate(examples) for slot in example.slots])
        return outputs.cpu().numpy()[:, texts, parts]


class Arm:
    """What one fold's intact or shuffled texts gave at each point of the grid, and the best model among them."""

    best: Stopped

    def __init__(self, points: list[dict[str, float]]) -> None:
        self.points = points
        self.predictions = [np.empty(0)] * len(points)
        self.epochs = [0] * len(points)

    def add(self, stop: Stopped, predictions: np.ndarray) -> None:
        if not any(self.epochs) or stop.loss < self.best.loss:
            self.best = stop
        place = self.place(stop)
        self.predictions[place], self.epochs[place] = predictions, stop.epochs

    def place(self, stop: Stopped) -> int:
        return self.points.index(_point(stop))


def plan_fits(data: Data, folds: Sequence[Fold], settings: Lstm | OrderTest, parts: Sequences) -> dict[Fit, Trial]:
    """One fit for each fold, arm and setting. The patiences share it: a shorter one only stops earlier."""
    points = grid(settings)
    patiences = sorted({point["patience"] for point in points})
    fits = {}
    for fold in folds:
        weights = class_weights(data.questions, data.gold[rows_of(fold.train)], settings.class_weights)
        for arm in ARMS if isinstance(settings, OrderTest) and fold.number != FINAL else ARMS[:1]:
            shuffler = np.random.default_rng([settings.seed, fold.number]) if arm == "shuffled" else None
            texts = parts.steps(fold.train, shuffler), parts.steps(fold.validation, shuffler)
            for units, dropout, batch in dict.fromkeys((p["units"], p["dropout"], p["batch"]) for p in points):
                # The arm is left out of the seed, so that the two differ in nothing but the order.
                seed = [settings.seed, fold.number, units, round(dropout * 1000), batch]
                fits[Fit(units, dropout, batch, patiences, *texts, weights, seed)] = fold.number, arm
    return fits


def train(
    data: Data,
    folds: Sequence[Fold],
    settings: Lstm | OrderTest,
    device: torch.device,
    report: Report,
    model_folder: Path,
    cache: Path,
) -> Iterator[Outcome]:
    how = embedding_for(data, settings)
    parts = Sequences(data, settings, how, device, cache, lambda: report(0, {}))
    fits, points = plan_fits(data, folds, settings, parts), grid(settings)
    tests = {fold.number: fold.test for fold in folds}
    trials = {trial: Arm(points) for trial in fits.values()}
    curves: dict[int, Curves] = {fold.number: {} for fold in folds}
    for fit, (number, arm) in fits.items():
        curves[number].setdefault(arm, fit.curve)
    finished = 0
    notices: list[str] = []
    for some in into_stacks(list(fits), parts.table):
        stack, stopped = Stack(some, parts.table), []
        expected = len(some) * len(some[0].patiences)
        for epoch, stops in enumerate(stack.epochs(), 1):
            stopped += stops
            running = (expected - len(stopped)) * epoch / settings.epochs
            report((finished + len(stopped) + running) / (len(trials) * len(points)), curves)
        finished += expected
        notices += stack.stepper.notices
        del stack
        # The models of one fold have the same test texts, so they predict as a stack too.
        for number, test in tests.items():
            if stops := [stop for stop in stopped if fits[stop.fit][0] == number]:
                outputs = parts.outputs(lstm.stack([stop.weights for stop in stops]), test)
                for stop, own in zip(stops, outputs, strict=True):
                    trials[fits[stop.fit]].add(stop, decide(data.questions, own))
    for number in tests:
        arms = {name: arm for (fold, name), arm in trials.items() if fold == number}
        if number == FINAL:
            best = arms["intact"].best.weights
            weights = {name: tensor.cpu().contiguous() for name, tensor in best._asdict().items()}
            save_file(weights, model_folder / WEIGHTS_FILE)
        outcome = _outcome(number, arms, whole_grid=isinstance(settings, OrderTest))
        outcome.notes |= {"embedding": how, "notices": notices}
        yield outcome


def _outcome(number: int, arms: dict[str, Arm], whole_grid: bool) -> Outcome:
    intact = arms["intact"]
    outcome = Outcome(number, {"model": intact.predictions[intact.place(intact.best)]}, {})
    for name, arm in arms.items():
        outcome.curves[name] = {kind: losses[: arm.best.epochs] for kind, losses in arm.best.fit.curve.items()}
    if whole_grid:
        outcome.predictions |= {name: np.stack(arm.predictions) for name, arm in arms.items()}
        outcome.notes["chosen"] = {name: _point(arm.best) for name, arm in arms.items()}
        outcome.notes["epochs"] = {name: arm.epochs for name, arm in arms.items()}
    return outcome


def predict(folder: Path, model: Manifest, examples: list[Example], device: torch.device, cache: Path) -> np.ndarray:
    assert isinstance(model.settings, Recurrent)
    unknown = np.full((len(rows_of(examples)), width(model.questions)), np.nan, dtype=np.float32)
    data = Data(model.questions, examples, unknown, pairs=unknown[:0], simulated=False)
    parts = Sequences(data, model.settings, model.notes["embedding"], device, cache, lambda: None)
    return parts.outputs(lstm.Weights(**load_file(folder / WEIGHTS_FILE, device=str(device))), examples)[0]


def embedding_for(data: Data, settings: Recurrent) -> str:
    if settings.embedding != "auto":
        return settings.embedding
    return "concat" if data.kind == "dialogue" else "avg"


def _point(stop: Stopped) -> dict[str, float]:
    return {"units": stop.fit.units, "dropout": stop.fit.dropout, "batch": stop.fit.batch, "patience": stop.patience}
