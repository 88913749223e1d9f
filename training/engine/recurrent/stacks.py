"""Training many LSTMs at once, each with its own data, dropout and stopping point."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from training.engine.devices import round_up, uses_graphs
from training.engine.graphs import Stepper
from training.engine.recurrent import lstm
from training.engine.recurrent.fits import EarlyStopping, Fit, Stopped
from training.engine.recurrent.table import Table, pack_texts

MASKS = 2**16
# Keras's defaults.
ADAM = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-7,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}
# Inputs of one step, in numbers. A CPU is fastest while they fit its cache.
# A GPU wants all that it can hold.
STACK_SIZE = {"cpu": 5_000_000, "cuda": 200_000_000}
# A GPU's fastest matrix products need rows of a multiple of 16 bytes,
# which here is two units of four gates in bfloat16.
UNIT_MULTIPLE = {"cpu": 1, "cuda": 2}


def into_stacks(fits: Sequence[Fit], table: Table) -> list[list[Fit]]:
    """Fits that can step together."""
    alike = defaultdict(list)
    for fit in fits:
        steps_per_epoch = math.ceil(len(fit.train) / fit.batch)
        # Padding narrow models to the widest is free on a GPU, and waste on a CPU.
        units = fit.units if table.device.type == "cpu" else 0
        alike[fit.batch, steps_per_epoch, units].append(fit)
    stacks = []
    for group in alike.values():
        inputs_per_fit = group[0].batch * group[0].train.shape[1] * table.features.shape[1]
        needed = math.ceil(len(group) * inputs_per_fit / STACK_SIZE[table.device.type])
        count = min(len(group), needed)
        stacks += [group[start::count] for start in range(count)]
    return stacks


class Stack:
    def __init__(self, fits: Sequence[Fit], table: Table) -> None:
        self.table, self.settings, self.device = table, table.settings, table.device
        self.fits = list(fits)
        # All of a fit's randomness comes from its own generator,
        # so its neighbours in the stack cannot affect it.
        self.rngs = {fit: np.random.default_rng(fit.seed) for fit in fits}
        self.stopping = {
            fit: EarlyStopping(fit, self.settings.least_gain, self.settings.epochs) for fit in fits
        }
        start = self._initial_weights()
        self.stepper = Stepper(self.device, uses_graphs(self.settings.cuda_graphs, self.device))
        self.rates = sorted({fit.dropout for fit in fits})
        self.input_masks = self._masks(self.rates, table.features.shape[1], table.features.dtype)
        self.state_masks = self._masks(
            [self.settings.recurrent_dropout], start.units, torch.float32
        )
        self.best = start.take(slice(None))
        self.moments = [lstm.Weights(*map(torch.zeros_like, start)) for _ in range(2)]
        self.adam_steps = [torch.zeros((), device=self.device) for _ in start]
        self._hold(start)
        self.draws = self._draw()

    def epochs(self) -> Iterator[list[Stopped]]:
        """Train until every fit has stopped, yielding after each epoch those that just did."""
        for epoch in range(1, self.settings.epochs + 1):
            training_losses = self._epoch()
            outputs = self.table.outputs(self.weights, self.packed_validation)
            validation_losses = self.table.losses(outputs, self.validation, self.class_weights)
            # A GPU is still at work here, so the next epoch's draws cost no time.
            self.draws = self._draw()
            self._keep_best(epoch, training_losses.tolist(), validation_losses.tolist())
            yield self._stopped(epoch)
            running = [at for at, fit in enumerate(self.fits) if self.stopping[fit].is_running]
            if not running:
                return
            if self._should_shrink_to(len(running)):
                self._keep_only(running)

    def _keep_best(self, epoch: int, trained: list[float], validated: list[float]) -> None:
        improved = []
        for index, fit in enumerate(self.fits):
            stopping = self.stopping[fit]
            if stopping.is_running and stopping.record(epoch, trained[index], validated[index]):
                improved.append(index)
        chosen = torch.tensor(improved, dtype=torch.long, device=self.device)
        for kept, current in zip(self.best, self.weights, strict=True):
            kept.index_copy_(0, chosen, current.detach().index_select(0, chosen))

    def _stopped(self, epoch: int) -> list[Stopped]:
        stopped = []
        for index, fit in enumerate(self.fits):
            stopping = self.stopping[fit]
            for patience in stopping.run_out(epoch):
                weights = self.best.take(slice(index, index + 1)).resized(fit.units)
                stopped.append(Stopped(fit, patience, weights, stopping.best_loss, epoch))
        return stopped

    def _should_shrink_to(self, running: int) -> bool:
        if self.stepper.uses_graphs:
            # A smaller stack needs a new graph, so finished fits ride along until they are half.
            return running <= len(self.fits) // 2
        return running < len(self.fits)

    def _initial_weights(self) -> lstm.Weights:
        features, columns = self.table.features.shape[1], self.table.gold.shape[1]
        models = [
            lstm.initial_weights(fit.units, features, columns, self.rngs[fit]).to(self.device)
            for fit in self.fits
        ]
        weights = lstm.stack(models)
        return weights.resized(round_up(weights.units, UNIT_MULTIPLE[self.device.type]))

    def _masks(self, rates: Sequence[float], size: int, dtype: torch.dtype) -> Tensor:
        """MASKS dropout masks for each rate, as overlapping stretches of one random tape.

        Looking one up is far cheaper than drawing it, and lets each fit choose its masks with
        its own generator. Each rate's tape is laid twice, so that its last masks wrap around.
        """
        noise = torch.from_numpy(np.random.default_rng(self.settings.seed).random(MASKS))
        tapes = [(noise >= rate) / (1 - rate) for rate in rates]
        whole = torch.cat([tape.repeat(2) for tape in tapes])
        return whole.to(self.device, dtype).unfold(0, size, 1)

    def _hold(self, weights: lstm.Weights) -> None:
        self.weights = lstm.Weights(*(tensor.requires_grad_() for tensor in weights))
        self.stepper.hold(self.weights, [*self.moments[0], *self.moments[1], *self.adam_steps])
        self.train = self._padded([fit.train for fit in self.fits], multiple=self.fits[0].batch)
        self.validation = self._padded([fit.validation for fit in self.fits], multiple=1)
        self.packed_validation = pack_texts(self.validation)
        class_weights = np.stack([fit.class_weights for fit in self.fits])
        self.class_weights = torch.from_numpy(class_weights).to(self.device)

    def _padded(self, tables: Sequence[np.ndarray], multiple: int) -> Tensor:
        texts = round_up(max(map(len, tables)), multiple)
        padded = np.full((len(tables), texts, tables[0].shape[1]), -1)
        for target, rows in zip(padded, tables, strict=True):
            target[: len(rows)] = rows
        return torch.from_numpy(padded).to(self.device)

    def _keep_only(self, indices: list[int]) -> None:
        chosen = torch.tensor(indices, device=self.device)
        self.fits = [self.fits[index] for index in indices]
        self.best = self.best.take(chosen)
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
        """Each model's mean training loss."""
        models, _, parts = self.train.shape
        batch = self.fits[0].batch
        shuffle, input_masks, state_masks = (
            torch.from_numpy(self.draws).to(self.device).contiguous()
        )
        # From here on, the second dimension counts the epoch's batches.
        shuffled = self.train.gather(1, shuffle[..., None].expand(-1, -1, parts))
        steps = shuffled.view(models, -1, batch, parts)
        order, places = lstm.pack(steps)
        rows = steps.flatten(2).gather(2, order)
        row_masks = input_masks.view(models, -1, batch).gather(2, order // parts)
        state_masks = state_masks.view(models, -1, batch)
        losses = []
        for at, (size, length) in enumerate(self._batch_shapes(steps, places)):
            loss = self.stepper.run(
                self._step,
                steps[:, at, :, :length],
                places[:, at, :, :length],
                rows[:, at, :size],
                row_masks[:, at, :size],
                state_masks[:, at],
            )
            losses.append(loss)
        return torch.stack(losses).mean(0)

    def _batch_shapes(self, steps: Tensor, places: Tensor) -> list[tuple[int, int]]:
        """For each batch, the most real parts that any model has, and its longest text."""
        sizes = (places.amax((0, 2, 3)) + 1).tolist()
        if self.stepper.uses_graphs:
            # Every shape needs a graph of its own.
            return [(round_up(max(sizes), 32), steps.shape[3])] * len(sizes)
        lengths = (steps >= 0).sum(3).amax((0, 2)).tolist()
        return list(zip(sizes, lengths, strict=True))

    def _step(
        self, steps: Tensor, places: Tensor, rows: Tensor, row_masks: Tensor, state_masks: Tensor
    ) -> Tensor:
        inputs = self.table.inputs(rows)
        inputs *= self.input_masks.index_select(0, row_masks.flatten()).view_as(inputs)
        outputs = lstm.forward(self.weights, inputs, places, self.state_masks[state_masks])
        losses = self.table.losses(outputs, steps, self.class_weights)
        gradients = torch.autograd.grad(losses.sum(), self.weights)
        # Adam works number by number, so one update of the stack equals one for each model.
        with torch.no_grad():
            adam(
                params=list(self.weights),
                grads=[gradient.contiguous() for gradient in gradients],
                exp_avgs=list(self.moments[0]),
                exp_avg_sqs=list(self.moments[1]),
                max_exp_avg_sqs=[],
                state_steps=self.adam_steps,
                fused=True,
                lr=self.settings.learning_rate,
                **ADAM,
            )
        return losses.detach()
