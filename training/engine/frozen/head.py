"""From features to raw outputs: a regression for every question, and logits for the classes.

Its penalty and its logits are fitted by cross-validation inside the training texts.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from partwise.errors import Refused
from training.engine.examples import Data, rows_of
from training.engine.families import Frozen
from training.engine.frozen.ridge import Kernel, Regression, in_chunks
from training.engine.questions import Question, choices, class_weights, column_means
from training.engine.scoring import calibration
from training.engine.texts import Example

FILE = "ridge.safetensors"
INNER_FOLDS = 5
# A class's share, as the regression gives it, times this is about its logit but for a shift.
LOGITS_PER_SHARE = 7


@dataclass(frozen=True)
class Head:
    kernel: Kernel
    # A row for each landmark, and a column for each output.
    weights: np.ndarray
    shifts: np.ndarray

    def outputs(self, features: np.ndarray) -> np.ndarray:
        return self.kernel.likeness(features) @ self.weights + self.shifts

    def outputs_at(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        by_chunk = [self.outputs(features[some]) for some in in_chunks(rows)]
        return np.concatenate([np.zeros((0, len(self.shifts))), *by_chunk], dtype=np.float32)

    def save(self, folder: Path) -> None:
        arrays = {"landmarks": self.kernel.landmarks, "weights": self.weights}
        save_file({**arrays, "shifts": self.shifts}, folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            arrays = load_file(folder / FILE)
            return cls(Kernel(arrays["landmarks"]), arrays["weights"], arrays["shifts"])
        except (OSError, KeyError, SafetensorError) as error:
            raise Refused(
                f"The model's {FILE} is missing or damaged. Download it again."
            ) from error


class Fitted(NamedTuple):
    head: Head
    # The raw outputs for the training slots, each by a regression that did not see its text.
    left_out: np.ndarray


def fit_head(
    data: Data,
    features: np.ndarray,
    examples: Sequence[Example],
    settings: Frozen,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Fitted:
    rows = rows_of(examples)
    targets, means = data.targets[rows], column_means(data.targets[rows])
    kernel = Kernel(features[np.sort(rng.permutation(rows)[: settings.landmarks])])
    regression = Regression(kernel, features, np.nan_to_num(data.targets - means), tick)
    inner_folds = _inner_folds(examples, rng)
    weights = np.zeros((len(kernel.landmarks), len(means)))
    left_out = np.zeros(targets.shape)
    for questions in _answered_together(data.questions, targets):
        at = np.flatnonzero(~np.isnan(targets[:, questions[0].start]))
        for question, own in _regress(regression, questions, rows[at], inner_folds[at], settings):
            weights[:, question.columns] = own.weights
            left_out[at, question.columns] = own.left_out
    factors, shifts = _to_logits(data.questions, left_out + means, targets, len(examples), settings)
    shifts += factors * means
    head = Head(kernel, weights * factors, shifts)
    return Fitted(head, (left_out * factors + shifts).astype(np.float32))


def _inner_folds(examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """For each slot. Like the outer folds, they keep a text and its copies together."""
    groups = [example.group for example in examples for _ in example.slots]
    distinct, place = np.unique(groups, return_inverse=True)
    return rng.permutation(len(distinct))[place] % INNER_FOLDS


def _answered_together(questions: Sequence[Question], targets: np.ndarray) -> list[list[Question]]:
    """Questions that are answered at the same slots share their equations."""
    by_slots = defaultdict(list)
    for question in questions:
        is_answered = ~np.isnan(targets[:, question.start])
        if is_answered.any():
            by_slots[is_answered.tobytes()].append(question)
    return list(by_slots.values())


class Solution(NamedTuple):
    weights: np.ndarray
    left_out: np.ndarray


def _regress(
    regression: Regression,
    questions: Sequence[Question],
    rows: np.ndarray,
    inner_folds: np.ndarray,
    settings: Frozen,
) -> list[tuple[Question, Solution]]:
    """Each question takes the penalty that best predicts the texts that were left out."""
    whole, targets = regression.sums(rows), regression.targets[rows]
    left_out = np.zeros((len(settings.penalty), *targets.shape), dtype=np.float32)
    for number in np.unique(inner_folds):
        here = inner_folds == number
        left_out[:, here] = regression.left_out(whole, rows[here], settings.penalty)
    errors = np.square(left_out - targets).sum(axis=1)
    weights = np.stack([regression.solve(whole, penalty) for penalty in settings.penalty])
    solutions = []
    for question in questions:
        columns = question.columns
        best = errors[:, columns].sum(axis=1).argmin()
        solutions.append(
            (question, Solution(weights[best, :, columns], left_out[best, :, columns]))
        )
    return solutions


def _to_logits(
    questions: Sequence[Question],
    left_out: np.ndarray,
    targets: np.ndarray,
    texts: int,
    settings: Frozen,
) -> tuple[np.ndarray, np.ndarray]:
    """A factor and a shift for each column. A number stays as it is."""
    factors = np.ones(targets.shape[1])
    # Weighting a class in the loss would have raised its logit by just this much.
    shifts = np.log(class_weights(questions, targets, settings.class_weights), dtype=float)
    for question in choices(questions):
        fitted = calibration.fit(question, LOGITS_PER_SHARE * (left_out - 0.5), targets, texts)
        factor = LOGITS_PER_SHARE * fitted["factor"]
        factors[question.columns] = factor
        shifts[question.columns] += np.array(fitted["shifts"]) - factor / 2
    return factors, shifts
