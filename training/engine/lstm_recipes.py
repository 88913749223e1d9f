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
from training.engine.stacks import Fit, Stack, Stopped, Table, into_stacks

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
        """One model's raw outputs for the examples' slots."""
        if not examples:
            return np.empty((0, self.table.gold.shape[1]), dtype=np.float32)
        outputs = self.table.outputs(weights, torch.from_numpy(self.steps(examples)[None]).to(self.table.device))
        slots = [(number, slot.part) for number, example in enumerate(examples) for slot in example.slots]
        return outputs[0].cpu().numpy()[tuple(np.transpose(slots))]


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
    predicted: dict[Trial, dict[int, np.ndarray]] = {trial: {} for trial in fits.values()}
    best: dict[Trial, Stopped] = {}
    curves: dict[int, Curves] = {fold.number: {} for fold in folds}
    for fit, (number, arm) in fits.items():
        curves[number].setdefault(arm, fit.curve)
    finished = 0
    notices: list[str] = []
    for some in into_stacks(list(fits), parts.table):
        running = len(some) * len(some[0].patiences)
        stack = Stack(some, parts.table)
        for epoch, stops in enumerate(stack.epochs(), 1):
            for stop in stops:
                number, arm = trial = fits[stop.fit]
                outputs = parts.outputs(stop.weights, tests[number])
                predicted[trial][points.index(_point(stop))] = decide(data.questions, outputs)
                if trial not in best or stop.loss < best[trial].loss:
                    best[trial] = stop
            finished, running = finished + len(stops), running - len(stops)
            report((finished + running * epoch / settings.epochs) / (len(predicted) * len(points)), curves)
        notices += stack.stepper.notices
        del stack
    for number in tests:
        chosen = {arm: stop for (fold, arm), stop in best.items() if fold == number}
        predictions = {"model": predicted[number, "intact"][points.index(_point(chosen["intact"]))]}
        notes: dict = {"embedding": how, "notices": notices}
        if isinstance(settings, OrderTest):
            predictions |= {arm: np.stack([predicted[number, arm][at] for at in range(len(points))]) for arm in chosen}
            notes["chosen"] = {arm: _point(stop) for arm, stop in chosen.items()}
        if number == FINAL:
            weights = {name: tensor.cpu().contiguous() for name, tensor in chosen["intact"].weights._asdict().items()}
            save_file(weights, model_folder / WEIGHTS_FILE)
        kept = {arm: {name: v[: stop.epochs] for name, v in stop.fit.curve.items()} for arm, stop in chosen.items()}
        yield Outcome(number, predictions, kept, notes)


def predict(folder: Path, model: Manifest, examples: list[Example], device: torch.device, cache: Path) -> np.ndarray:
    assert isinstance(model.settings, Recurrent)
    unknown = np.full((len(rows_of(examples)), width(model.questions)), np.nan, dtype=np.float32)
    data = Data(model.questions, examples, unknown, pairs=unknown[:0], simulated=False)
    parts = Sequences(data, model.settings, model.notes["embedding"], device, cache, lambda: None)
    return parts.outputs(lstm.Weights(**load_file(folder / WEIGHTS_FILE, device=str(device))), examples)


def embedding_for(data: Data, settings: Recurrent) -> str:
    if settings.embedding != "auto":
        return settings.embedding
    return "concat" if data.kind == "dialogue" else "avg"


def _point(stop: Stopped) -> dict[str, float]:
    return {"units": stop.fit.units, "dropout": stop.fit.dropout, "batch": stop.fit.batch, "patience": stop.patience}
