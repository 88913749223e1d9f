"""Every part's embedding and answers in one table, and texts as rows of indices into it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from training.engine.devices import uses_bf16
from training.engine.examples import rows_of
from training.engine.families import Recurrent
from training.engine.losses import slot_losses
from training.engine.questions import Question
from training.engine.recurrent import lstm
from training.engine.texts import Example

TEXTS_PER_EVALUATION = 64


class Packed(NamedTuple):
    """Some texts as `lstm.forward` takes them."""

    # The rows of their real parts in the table.
    rows: Tensor
    # Each part's place in `rows`.
    places: Tensor


def pack_texts(steps: Tensor) -> list[Packed]:
    """Batches for evaluation, from `steps` shaped (models, texts, parts)."""
    batches = []
    for some in steps.split(TEXTS_PER_EVALUATION, dim=1):
        order, places = lstm.pack(some)
        real_parts = int(places.max()) + 1
        rows = some.flatten(1).gather(1, order[:, :real_parts])
        batches.append(Packed(rows, places))
    return batches


class Table:
    """The last row, which -1 indexes, stands for padding."""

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
        one_more_row = ((0, 1), (0, 0))
        self.features = torch.from_numpy(np.pad(features, one_more_row)).to(device, dtype)
        self.gold = torch.from_numpy(np.pad(gold, one_more_row, constant_values=np.nan)).to(device)

    def inputs(self, steps: Tensor) -> Tensor:
        # index_select takes no negative index.
        rows = steps.flatten() % len(self.features)
        return self.features.index_select(0, rows).view(*steps.shape, -1)

    @torch.no_grad()
    def outputs(self, weights: lstm.Weights, texts: Sequence[Packed]) -> Tensor:
        """Each model's outputs, without dropout, for its own texts."""
        batches = [lstm.forward(weights, self.inputs(rows), places) for rows, places in texts]
        return torch.cat(batches, dim=1)

    def losses(self, outputs: Tensor, steps: Tensor, class_weights: Tensor) -> Tensor:
        """Each model's mean loss over its answered parts."""
        gold = self.gold[steps]
        losses = slot_losses(self.questions, outputs, gold, class_weights[:, None, None])
        answered = (~gold.isnan()).any(-1)
        return losses.sum((1, 2)) / answered.sum((1, 2)).clamp(min=1)


class Sequences:
    """Where the examples' parts are in the table. `features` has a row for each, in order."""

    def __init__(
        self,
        examples: Sequence[Example],
        targets: np.ndarray,
        features: np.ndarray,
        questions: Sequence[Question],
        settings: Recurrent,
        device: torch.device,
    ) -> None:
        self.longest = max(len(example.parts) for example in examples)
        # By identity, since two readings of a text can be equal.
        self.first_row: dict[int, int] = {}
        gold = np.full((len(features), targets.shape[1]), np.nan, dtype=np.float32)
        first = 0
        for example in examples:
            self.first_row[id(example)] = first
            gold[[first + slot.part for slot in example.slots]] = targets[rows_of([example])]
            first += len(example.parts)
        self.table = Table(features, gold, questions, settings, device)

    def steps(
        self, examples: Sequence[Example], shuffler: np.random.Generator | None = None
    ) -> np.ndarray:
        """A part's row holds its answers too, so shuffling moves both together."""
        steps = np.full((len(examples), self.longest), -1)
        for row, example in zip(steps, examples, strict=True):
            size = len(example.parts)
            order = shuffler.permutation(size) if shuffler else np.arange(size)
            row[:size] = self.first_row[id(example)] + order
        return steps

    def outputs(self, weights: lstm.Weights, examples: Sequence[Example]) -> np.ndarray:
        """Raw outputs for the examples' slots, shaped (models, slots, columns)."""
        models = len(weights.bias)
        if not examples:
            return np.empty((models, 0, self.table.gold.shape[1]), dtype=np.float32)
        steps = torch.from_numpy(self.steps(examples)).to(self.table.device).repeat(models, 1, 1)
        outputs = self.table.outputs(weights, pack_texts(steps)).cpu().numpy()
        texts = [number for number, example in enumerate(examples) for _ in example.slots]
        parts = [slot.part for example in examples for slot in example.slots]
        return outputs[:, texts, parts]
