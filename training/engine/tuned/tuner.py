"""The training loop of the transformer recipes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from training.engine.devices import uses_bf16, uses_graphs
from training.engine.families import FineTuning
from training.engine.graphs import Stepper
from training.engine.losses import slot_losses
from training.engine.questions import Kind, Question, class_weights, column_means, numbers
from training.engine.tuned.framing import Read, Window
from training.engine.tuned.reader import Reader, tensors_of

WARM_UP_SHARE = 0.1
BATCHES_SORTED_TOGETHER = 12
LEAST_DEVIATION = 0.05


class Tuner:
    """Fits one reader to some of the questions."""

    def __init__(
        self,
        reader: Reader,
        questions: Sequence[Question],
        gold: np.ndarray,
        windows: Sequence[Window],
        settings: FineTuning,
    ) -> None:
        self.reader, self.questions, self.gold, self.settings = reader, questions, gold, settings
        self.windows, self.device = windows, reader.encoder.device
        self.steps_per_epoch = math.ceil(len(windows) / settings.batch)
        seen = self._targets([read for window in windows for read in window.reads])
        weights = class_weights(questions, seen, settings.class_weights)
        self.weights = torch.from_numpy(weights).to(self.device)
        # A fixed divisor gives every slot the same say, however many share its batch.
        self.reads_per_step = len(seen) / self.steps_per_epoch
        self._fit_scales(seen)
        reader.encoder.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
        self.bf16 = uses_bf16(settings.precision, self.device)
        self.rates = settings.learning_rate, settings.head_learning_rate
        self.stepper = Stepper(self.device, uses_graphs(settings.cuda_graphs, self.device))
        self.optimizer = self._start_optimizer()
        if self.stepper.uses_graphs:
            self._hold_state()

    def steps(self, rng: np.random.Generator) -> Iterator[Tensor]:
        """Train through all epochs, yielding each step's loss.

        The loss stays on the device, so that nothing waits for it.
        """
        total, step = self.settings.epochs * self.steps_per_epoch, 0
        for _ in range(self.settings.epochs):
            self.reader.train()
            for batch in self._batches(rng):
                step += 1
                if self.settings.schedule == "linear":
                    self._scale_rates(_linear_schedule(step, total))
                yield self.stepper.run(self._step, *self._tensors(batch))

    def loss_on(self, windows: Sequence[Window]) -> float:
        reads = [read for window in windows for read in window.reads]
        by_slot = self.reader.predict(windows, len(self.gold))
        outputs = torch.from_numpy(by_slot[[read.rows[0] for read in reads]])
        gold = torch.from_numpy(self._targets(reads))
        return float(self._losses(outputs.to(self.device), gold.to(self.device)).mean())

    def _tensors(self, batch: Sequence[Window]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        fixed_rows = self.settings.batch if self.stepper.uses_graphs else 0
        ids, stages, pools = tensors_of(self.reader.encoder, batch, fixed_rows)
        gold = np.full((*pools.shape[:2], self.gold.shape[1]), np.nan, dtype=np.float32)
        for row, window in enumerate(batch):
            gold[row, : len(window.reads)] = self._targets(window.reads)
        return ids, stages, pools, torch.from_numpy(gold)

    def _start_optimizer(self) -> torch.optim.Adam:
        # The rate is a tensor, so that a captured graph follows the schedule.
        groups = [
            {"params": part.parameters(), "lr": torch.tensor(rate, device=self.device)}
            for part, rate in zip((self.reader.encoder, self.reader.head), self.rates, strict=True)
        ]
        decay, capturable = self.settings.weight_decay, self.stepper.uses_graphs
        return torch.optim.Adam(groups, weight_decay=decay, fused=True, capturable=capturable)

    def _scale_rates(self, share: float) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"].fill_(rate * share)

    def _hold_state(self) -> None:
        """Adam makes its state during the first step, too late to undo a trial of that step."""
        weights = [weight for weight in self.reader.parameters() if weight.requires_grad]
        state: list[Tensor] = []
        for weight in weights:
            self.optimizer.state[weight] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
            state += self.optimizer.state[weight].values()
        self.stepper.hold(weights, state)

    @torch.no_grad()
    def _fit_scales(self, seen: np.ndarray) -> None:
        """Start each scale at its mean. Standardised, one that varies little is learnt as well."""
        means = column_means(seen)
        deviations = np.sqrt(column_means((seen - means) ** 2)).clip(min=LEAST_DEVIATION)
        for question in numbers(self.questions):
            column = question.start
            spread = float(deviations[column]) if self.settings.standardise else 1.0
            self.reader.spread[column] = spread
            self.weights[column] = spread**-2
            self.reader.last_layer.bias[column] = float(means[column]) / spread

    def _losses(self, outputs: Tensor, gold: Tensor) -> Tensor:
        return slot_losses(self.questions, outputs, gold, self.weights, self.settings.scale_weight)

    def _step(self, ids: Tensor, stages: Tensor, pools: Tensor, gold: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        # A graph cannot keep autocast's cache.
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False):
            outputs = self.reader(ids, stages, pools)
        loss = self._losses(outputs, gold).sum() / self.reads_per_step
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _batches(self, rng: np.random.Generator) -> list[list[Window]]:
        """Random batches of windows with similar lengths, so that little of each is padding."""
        shuffled = [self.windows[index] for index in rng.permutation(len(self.windows))]
        size, batches = self.settings.batch, []
        for some in _in_groups(shuffled, size * BATCHES_SORTED_TOGETHER):
            batches += _in_groups(sorted(some, key=lambda window: len(window.ids)), size)
        return [batches[index] for index in rng.permutation(len(batches))]

    def _targets(self, reads: Sequence[Read]) -> np.ndarray:
        return np.array([self._target(read.rows) for read in reads])

    def _target(self, rows: list[int]) -> np.ndarray:
        """For several experiencers at once: the union of their ticks, and the mean of the rest."""
        if len(rows) == 1:
            return self.gold[rows[0]]
        answers = self.gold[rows]
        target = column_means(answers).astype(np.float32)
        target[np.isnan(answers).all(axis=0)] = np.nan
        for question in self.questions:
            if question.kind is Kind.SOME_CLASSES:
                target[question.columns] = np.fmax.reduce(answers[:, question.columns])
        return target


def _linear_schedule(step: int, total: int) -> float:
    """The share of the learning rate: up from nothing, then down to nothing."""
    rising = step / (WARM_UP_SHARE * total)
    falling = (total - step + 1) / ((1 - WARM_UP_SHARE) * total)
    return min(rising, falling, 1)


def _in_groups(windows: list[Window], size: int) -> list[list[Window]]:
    return [windows[start : start + size] for start in range(0, len(windows), size)]
