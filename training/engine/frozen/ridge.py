"""Kernel ridge regression in bounded memory.

A slot is described by its likeness to some training slots, the landmarks. While all of them are
landmarks the regression is exact, and beyond that it is Nyström's approximation.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

ROWS_AT_ONCE = 1024
# Of the gap, the experiencer's own words, the part and the cue. They add up to one.
POOL_WEIGHTS = (0.4, 0.2, 0.2, 0.2)
# Two slots lie at a squared distance of 2 on average.
BANDWIDTH = 4.0
LEAST_DEVIATION = 1e-3
# Keeps the equations solvable where two landmarks are the same.
JITTER = 1e-3


@dataclass(frozen=True)
class Kernel:
    # Their features, as the encoder gave them.
    landmarks: np.ndarray

    def likeness(self, features: np.ndarray) -> np.ndarray:
        """From 0 to 1, with a row for each row of features and a column for each landmark."""
        points, marks = self._standardised(features), self._marks
        lengths = np.vecdot(points, points)[:, None] + np.vecdot(marks, marks)
        return np.exp((2 * points @ marks.T - lengths) / BANDWIDTH).astype(float)

    @cached_property
    def among_landmarks(self) -> np.ndarray:
        return self.likeness(self.landmarks) + JITTER * np.eye(len(self.landmarks))

    @cached_property
    def _marks(self) -> np.ndarray:
        return self._standardised(self.landmarks)

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        mean, factors = self._units
        return (features - mean) * factors

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        values = self.landmarks.astype(np.float32)
        per_pool = values.shape[1] // len(POOL_WEIGHTS)
        weights = np.repeat(np.array(POOL_WEIGHTS, dtype=np.float32), per_pool) / per_pool
        return values.mean(0), np.sqrt(weights) / values.std(0).clip(min=LEAST_DEVIATION)


class Sums(NamedTuple):
    """The two sides of the normal equations."""

    left: np.ndarray
    right: np.ndarray


class Regression:
    """Of centred targets. `rows` are places in `targets`, and in `features`, which may be on disk.

    `tick` is called often, and may raise to stop the work.
    """

    def __init__(
        self, kernel: Kernel, features: np.ndarray, targets: np.ndarray, tick: Callable[[], None]
    ) -> None:
        self.kernel, self.features, self.targets, self.tick = kernel, features, targets, tick

    def sums(self, rows: np.ndarray) -> Sums:
        size = len(self.kernel.landmarks)
        left, right = np.zeros((size, size)), np.zeros((size, self.targets.shape[1]))
        for some, likeness in self._chunks(rows):
            left += likeness.T @ likeness
            right += likeness.T @ self.targets[some]
        return Sums(left, right)

    def solve(self, sums: Sums, penalty: float) -> np.ndarray:
        """The weights, with a row for each landmark and a column for each target."""
        self.tick()
        return cho_solve(cho_factor(sums.left + penalty * self.kernel.among_landmarks), sums.right)

    def left_out(self, whole: Sums, rows: np.ndarray, penalties: Sequence[float]) -> np.ndarray:
        """What is predicted for some rows without them, shaped (penalties, rows, targets)."""
        own = self.sums(rows)
        rest = Sums(whole.left - own.left, whole.right - own.right)
        weights = np.stack([self.solve(rest, penalty) for penalty in penalties])
        return np.concatenate([likeness @ weights for _, likeness in self._chunks(rows)], axis=1)

    def _chunks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for some in in_chunks(rows):
            self.tick()
            yield some, self.kernel.likeness(self.features[some])


def in_chunks(rows: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        yield rows[start : start + ROWS_AT_ONCE]
