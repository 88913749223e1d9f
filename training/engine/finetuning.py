"""The training loop of the transformer recipes."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from training.engine.devices import uses_bf16, uses_graphs
from training.engine.graphs import Stepper
from training.engine.losses import slot_losses
from training.engine.questions import Question, class_weights, column_means
from training.engine.settings import FineTuning
from training.engine.transformer import Reader
from training.engine.windows import Window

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
        self.steps_per_epoch = -(-len(windows) // settings.batch)
        seen = np.array([self._target(read.rows) for window in windows for read in window.reads])
        self.weights = torch.from_numpy(class_weights(questions, seen, settings.class_weights)).to(self.device)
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
        """Train through all epochs, yielding each step's loss. It stays on the device, so nothing waits for it."""
        total, done = self.settings.epochs * self.steps_per_epoch, 0
        for _ in range(self.settings.epochs):
            self.reader.train()
            for batch in self._batches(rng):
                done += 1
                if self.settings.schedule == "linear":
                    share = min(done / (WARM_UP_SHARE * total), (total - done + 1) / ((1 - WARM_UP_SHARE) * total), 1)
                    self._scale_rates(share)
                rows = self.settings.batch if self.stepper.uses_graphs else 0
                ids, stages, pools = self.reader.tensors(batch, rows)
                gold = np.full((*pools.shape[:2], self.gold.shape[1]), np.nan, dtype=np.float32)
                for row, window in enumerate(batch):
                    gold[row, : len(window.reads)] = [self._target(read.rows) for read in window.reads]
                yield self.stepper.run(self._step, ids, stages, pools, torch.from_numpy(gold))

    def loss_on(self, windows: Sequence[Window]) -> float:
        reads = [read for window in windows for read in window.reads]
        outputs = self.reader.predict(windows, len(self.gold))[[read.rows[0] for read in reads]]
        gold = np.array([self._target(read.rows) for read in reads])
        return float(self._losses(*(torch.from_numpy(array).to(self.device) for array in (outputs, gold))).mean())

    def _start_optimizer(self) -> torch.optim.Adam:
        # The rate is a tensor, so that a captured graph follows the schedule.
        groups = [
            {"params": part.parameters(), "lr": torch.tensor(rate, device=self.device)}
            for part, rate in zip((self.reader.encoder, self.reader.head), self.rates, strict=True)
        ]
        capturable = self.stepper.uses_graphs
        return torch.optim.Adam(groups, weight_decay=self.settings.weight_decay, fused=True, capturable=capturable)

    def _scale_rates(self, share: float) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"].fill_(rate * share)

    def _hold_state(self) -> None:
        """Adam would make its state during the first step, too late for a trial of that step to be undone."""
        weights = [weight for weight in self.reader.parameters() if weight.requires_grad]
        for weight in weights:
            self.optimizer.state[weight] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        state = [tensor for weight in weights for tensor in self.optimizer.state[weight].values()]
        self.stepper.hold(weights, state)

    @torch.no_grad()
    def _fit_scales(self, seen: np.ndarray) -> None:
        """Start each scale at its mean. Standardised, a scale that varies little is learned as well as the others."""
        means = column_means(seen)
        deviations = np.sqrt(column_means((seen - means) ** 2)).clip(min=LEAST_DEVIATION)
        for column in (question.start for question in self.questions if question.type == "scale"):
            spread = float(deviations[column]) if self.settings.standardise else 1.0
            self.reader.spread[column], self.weights[column] = spread, spread**-2
            self.reader.head[3].bias[column] = float(means[column]) / spread

    def _losses(self, outputs: Tensor, gold: Tensor) -> Tensor:
        return slot_losses(self.questions, outputs, gold, self.weights, self.settings.scale_weight)

    def _step(self, ids: Tensor, stages: Tensor, pools: Tensor, gold: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            outputs = self.reader(ids, stages, pools)
        loss = self._losses(outputs, gold).sum() / self.reads_per_step
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _batches(self, rng: np.random.Generator) -> list[list[Window]]:
        """Random batches of windows with similar lengths, so that little of each is padding."""
        shuffled = [self.windows[index] for index in rng.permutation(len(self.windows))]
        size, batches = self.settings.batch, []
        for start in range(0, len(shuffled), size * BATCHES_SORTED_TOGETHER):
            alike = sorted(shuffled[start : start + size * BATCHES_SORTED_TOGETHER], key=lambda w: len(w.ids))
            batches += [alike[at : at + size] for at in range(0, len(alike), size)]
        return [batches[index] for index in rng.permutation(len(batches))]

    def _target(self, rows: list[int]) -> np.ndarray:
        """What one output should be. For several experiencers: the union of their ticks, the mean of the rest."""
        if len(rows) == 1:
            return self.gold[rows[0]]
        answers = self.gold[rows]
        target = np.where(np.isnan(answers).all(axis=0), np.nan, column_means(answers)).astype(np.float32)
        for question in self.questions:
            if question.type == "multiple":
                target[question.columns] = np.ceil(target[question.columns])
        return target
