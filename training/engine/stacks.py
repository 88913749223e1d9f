"""Training many LSTMs at once, each with its own data, dropout and stopping point."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from training.engine import lstm
from training.engine.devices import round_up, uses_bf16, uses_graphs
from training.engine.graphs import Stepper
from training.engine.losses import check_finite, slot_losses
from training.engine.questions import Question
from training.engine.settings import Recurrent

MASKS = 2**16
# Keras's defaults.
ADAM = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-7, "weight_decay": 0, "amsgrad": False, "maximize": False}
TEXTS_PER_EVALUATION = 64
# Inputs of one step, in numbers. A CPU is fastest while they fit its cache; a GPU wants all it can hold.
STACK_SIZE = {"cpu": 5_000_000, "cuda": 200_000_000}
# A GPU's fastest matrix products need rows of a multiple of 16 bytes: here two units of four gates in bfloat16.
UNIT_MULTIPLE = {"cpu": 1, "cuda": 2}


@dataclass(eq=False)
class Fit:
    """One training trajectory. Texts are rows of indices into the table of parts, padded with -1."""

    units: int
    dropout: float
    batch: int
    patiences: list[int]
    train: np.ndarray
    validation: np.ndarray
    class_weights: np.ndarray
    seed: list[int]
    curve: dict[str, list[float]] = field(default_factory=lambda: {"train": [], "validation": []})


@dataclass(frozen=True)
class Stopped:
    """A fit at the point where one of its patiences ran out, with the weights of its best epoch."""

    fit: Fit
    patience: int
    weights: lstm.Weights
    loss: float
    epochs: int


class Packed(NamedTuple):
    """Some texts as `lstm.forward` takes them: their real parts' rows in the table, and each part's place in `rows`."""

    rows: Tensor
    places: Tensor


def pack_texts(steps: Tensor) -> list[Packed]:
    """Batches for evaluation, from `steps` shaped (models, texts, parts)."""
    batches = []
    for some in steps.split(TEXTS_PER_EVALUATION, dim=1):
        order, places = lstm.pack(some)
        rows = some.flatten(1).gather(1, order[:, : int(places.max()) + 1])
        batches.append(Packed(rows, places))
    return batches


class Table:
    """Every part's embedding and answers. The last row, which -1 indexes, stands for padding."""

    def __init__(
        self,
        features: np.ndarray,
        gold: np.ndarray,
        questions: Sequence[Question],
        settings: Recurrent,
        device: torch.device,
    ) -> None:
        self.questions, self.settings, self.device = questions, settings, device
        dtype = torch.bfloat16 if uses_bf16(settings.precision, device) else torch.float32
        self.features = torch.from_numpy(np.pad(features, ((0, 1), (0, 0)))).to(device, dtype)
        self.gold = torch.from_numpy(np.pad(gold, ((0, 1), (0, 0)), constant_values=np.nan)).to(device)

    def inputs(self, steps: Tensor) -> Tensor:
        return self.features.index_select(0, steps.flatten() % len(self.features)).view(*steps.shape, -1)

    @torch.no_grad()
    def outputs(self, weights: lstm.Weights, texts: Sequence[Packed]) -> Tensor:
        """Each model's outputs, without dropout, for its own texts."""
        return torch.cat([lstm.forward(weights, self.inputs(rows), places) for rows, places in texts], dim=1)

    def losses(self, outputs: Tensor, steps: Tensor, class_weights: Tensor) -> Tensor:
        """Each model's mean loss over its answered parts."""
        gold = self.gold[steps]
        total = slot_losses(self.questions, outputs, gold, class_weights[:, None, None]).sum((1, 2))
        return total / (~gold.isnan()).any(-1).sum((1, 2)).clamp(min=1)


def into_stacks(fits: Sequence[Fit], table: Table) -> list[list[Fit]]:
    """Fits that can step together. Padding narrow models to the widest is free on a GPU, and waste on a CPU."""
    alike = defaultdict(list)
    for fit in fits:
        alike[fit.batch, -(-len(fit.train) // fit.batch), fit.units if table.device.type == "cpu" else 0].append(fit)
    stacks = []
    for group in alike.values():
        inputs = group[0].batch * group[0].train.shape[1] * table.features.shape[1]
        count = min(len(group), -(-len(group) * inputs // STACK_SIZE[table.device.type]))
        stacks += [group[start::count] for start in range(count)]
    return stacks


class Stack:
    def __init__(self, fits: Sequence[Fit], table: Table) -> None:
        self.table, self.settings, self.device = table, table.settings, table.device
        self.fits = list(fits)
        # All of a fit's randomness comes from its own generator, so its neighbours in the stack cannot affect it.
        self.rngs = {fit: np.random.default_rng(fit.seed) for fit in fits}
        features, columns = table.features.shape[1], table.gold.shape[1]
        models = (lstm.initial_weights(fit.units, features, columns, self.rngs[fit]) for fit in fits)
        start = lstm.stack([model.to(self.device) for model in models])
        start = start.resized(round_up(start.units, UNIT_MULTIPLE[self.device.type]))
        self.stepper = Stepper(self.device, uses_graphs(self.settings.cuda_graphs, self.device))
        self.rates = sorted({fit.dropout for fit in fits})
        self.input_masks = self._masks(self.rates, features, table.features.dtype)
        self.state_masks = self._masks([self.settings.recurrent_dropout], start.units, torch.float32)
        self.best = start.take(slice(None))
        self.moments = [lstm.Weights(*map(torch.zeros_like, start)) for _ in range(2)]
        self.adam_steps = [torch.zeros((), device=self.device) for _ in start]
        self._hold(start)
        self.draws = self._draw()

    def epochs(self) -> Iterator[list[Stopped]]:
        """Train until every fit has stopped, yielding after each epoch those that just did."""
        waiting = {fit: sorted(fit.patiences) for fit in self.fits}
        best = dict.fromkeys(self.fits, (np.inf, 0))
        for epoch in range(1, self.settings.epochs + 1):
            training_losses = self._epoch()
            outputs = self.table.outputs(self.weights, self.packed_validation)
            validation_losses = self.table.losses(outputs, self.validation, self.class_weights)
            # A GPU is still at work here, so the next epoch's draws cost no time.
            self.draws = self._draw()
            trained, validated = training_losses.tolist(), validation_losses.tolist()
            improved = []
            for index, fit in enumerate(self.fits):
                if waiting[fit]:
                    fit.curve["train"].append(trained[index])
                    fit.curve["validation"].append(check_finite(validated[index]))
                    if validated[index] < best[fit][0] - self.settings.least_gain:
                        best[fit] = validated[index], epoch
                        improved.append(index)
            chosen = torch.tensor(improved, dtype=torch.long, device=self.device)
            for kept, current in zip(self.best, self.weights, strict=True):
                kept.index_copy_(0, chosen, current.detach().index_select(0, chosen))
            stopped = []
            for index, fit in enumerate(self.fits):
                while waiting[fit] and (epoch - best[fit][1] >= waiting[fit][0] or epoch == self.settings.epochs):
                    weights = self.best.take(slice(index, index + 1)).resized(fit.units)
                    stopped.append(Stopped(fit, waiting[fit].pop(0), weights, best[fit][0], epoch))
            yield stopped
            running = [index for index, fit in enumerate(self.fits) if waiting[fit]]
            if not running:
                return
            # A smaller stack needs a new CUDA graph, so there finished fits ride along until they are half of it.
            if len(running) <= (len(self.fits) // 2 if self.stepper.uses_graphs else len(self.fits) - 1):
                self._keep_only(running)

    def _masks(self, rates: Sequence[float], size: int, dtype: torch.dtype) -> Tensor:
        """MASKS dropout masks for each rate, as overlapping stretches of one random tape.

        Looking one up is far cheaper than drawing it, and lets each fit choose its masks with its own generator.
        """
        noise = torch.from_numpy(np.random.default_rng(self.settings.seed).random(MASKS))
        tape = torch.cat([(noise >= rate) / (1 - rate) for rate in rates for _ in range(2)])
        return tape.to(self.device, dtype).unfold(0, size, 1)

    def _hold(self, weights: lstm.Weights) -> None:
        self.weights = lstm.Weights(*(tensor.requires_grad_() for tensor in weights))
        self.stepper.hold(self.weights, [*self.moments[0], *self.moments[1], *self.adam_steps])
        texts = round_up(max(len(fit.train) for fit in self.fits), self.fits[0].batch)
        self.train = self._padded([fit.train for fit in self.fits], texts)
        self.validation = self._padded([f.validation for f in self.fits], max(len(f.validation) for f in self.fits))
        self.packed_validation = pack_texts(self.validation)
        self.class_weights = torch.from_numpy(np.stack([fit.class_weights for fit in self.fits])).to(self.device)

    def _padded(self, tables: Sequence[np.ndarray], texts: int) -> Tensor:
        padded = np.full((len(tables), texts, tables[0].shape[1]), -1)
        for target, rows in zip(padded, tables, strict=True):
            target[: len(rows)] = rows
        return torch.from_numpy(padded).to(self.device)

    def _keep_only(self, indices: list[int]) -> None:
        chosen = torch.tensor(indices, device=self.device)
        self.fits, self.best = [self.fits[index] for index in indices], self.best.take(chosen)
        self.moments = [moment.take(chosen) for moment in self.moments]
        self.draws = self.draws[:, indices]
        self._hold(self.weights.take(chosen))

    def _draw(self) -> np.ndarray:
        """For one epoch: each fit's order of texts, and each text's input mask and state mask."""
        models, texts, _ = self.train.shape
        draws = np.empty((3, models, texts), dtype=np.int64)
        for index, fit in enumerate(self.fits):
            draws[0, index] = np.arange(texts)
            self.rngs[fit].shuffle(draws[0, index, : len(fit.train)])
            draws[1:, index] = self.rngs[fit].integers(MASKS, size=(2, texts))
            draws[1, index] += self.rates.index(fit.dropout) * 2 * MASKS
        return draws

    def _epoch(self) -> Tensor:
        models, _, parts = self.train.shape
        shuffle, input_masks, state_masks = torch.from_numpy(self.draws).to(self.device).contiguous()
        batch = self.fits[0].batch
        steps = self.train.gather(1, shuffle[..., None].expand(-1, -1, parts)).view(models, -1, batch, parts)
        order, places = lstm.pack(steps)
        rows = steps.flatten(2).gather(2, order)
        row_masks = input_masks.view(models, -1, batch).gather(2, order // parts)
        state_masks = state_masks.view(models, -1, batch)
        sizes = (places.amax((0, 2, 3)) + 1).tolist()
        longest = (steps >= 0).sum(3).amax((0, 2)).tolist()
        if self.stepper.uses_graphs:
            sizes, longest = [round_up(max(sizes), 32)] * len(sizes), [parts] * len(sizes)
        losses = [
            self.stepper.run(
                self._step,
                steps[:, at, :, :length],
                places[:, at, :, :length],
                rows[:, at, :size],
                row_masks[:, at, :size],
                state_masks[:, at],
            )
            for at, (size, length) in enumerate(zip(sizes, longest, strict=True))
        ]
        return torch.stack(losses).mean(0)

    def _step(self, steps: Tensor, places: Tensor, rows: Tensor, row_masks: Tensor, state_masks: Tensor) -> Tensor:
        inputs = self.table.inputs(rows)
        inputs *= self.input_masks.index_select(0, row_masks.flatten()).view_as(inputs)
        keep = self.state_masks[state_masks]
        losses = self.table.losses(lstm.forward(self.weights, inputs, places, keep), steps, self.class_weights)
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(losses.sum(), self.weights)]
        # Adam works number by number, so one update of the stack equals one for each model.
        with torch.no_grad():
            state = (*map(list, self.moments), [], self.adam_steps)
            adam(list(self.weights), gradients, *state, fused=True, lr=self.settings.learning_rate, **ADAM)
        return losses.detach()
