"""Intervals from resampling whole texts, because the parts of one text are not independent.

Every statistic here is a function of sums over texts. So a resample is only a count per text, and all resamples of all
sums are one product of a sparse matrix (sums by texts) with a dense one (texts by resamples).
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse, special

LEVEL = 0.95
FEWEST_TEXTS = 5
CELLS_AT_ONCE = 2**21
TEXTS_AT_ONCE = 1024

Estimate = dict[str, Any]
Term = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Parallel arrays: a text, the index of a sum, and the amount that the text adds to it."""


class Resampler:
    def __init__(self, texts: np.ndarray, resamples: int = 1000, seed: int = 0) -> None:
        known = np.unique(texts)
        self.place = np.full(known.max(initial=0) + 1, -1)
        self.place[known] = np.arange(len(known))
        random = np.random.default_rng(seed)
        counts = np.ones((resamples + 1, len(known)), dtype=np.uint8)
        for row in counts[1:] if len(known) else []:
            row[:] = np.bincount(random.integers(len(known), size=len(known)), minlength=len(known))
        self.counts = np.ascontiguousarray(counts.T)

    def draws(self, terms: Sequence[Term], sums: int, statistic: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Figures by resamples; the first column is the data itself. `statistic` maps sums by resamples to those."""
        text, index, amount = (np.concatenate(arrays) for arrays in zip(*terms, strict=True))
        texts, columns = self.counts.shape
        matrix = sparse.csc_array((amount.astype(float), (index, self.place[text])), shape=(sums, texts))
        # In blocks, so that memory stays flat and the counts are still in the processor's cache when they are used.
        used = np.flatnonzero(np.diff(matrix.indptr))
        blocks = [(block, matrix[:, block]) for block in np.array_split(used, len(used) // TEXTS_AT_ONCE + 1)]
        step, found = max(CELLS_AT_ONCE // max(sums, 1), 8), []
        with np.errstate(divide="ignore", invalid="ignore"):
            for at in range(0, columns, step):
                products = (part @ self.counts[block, at : at + step].astype(float) for block, part in blocks)
                found.append(statistic(reduce(np.add, products)))
        return np.hstack(found)


def estimates(draws: np.ndarray, n: np.ndarray, texts: np.ndarray, unit: str, undefined: str) -> list[Estimate]:
    """One estimate per row of `draws`. `undefined` says why a figure that has data can still lack a value.

    The interval is Hesterberg's expanded percentile interval: plain percentiles are too narrow for few texts.
    """
    resampled = np.sort(np.where(np.isfinite(draws[:, 1:]), draws[:, 1:], np.nan), axis=1)
    defined = np.isfinite(resampled).sum(axis=1)
    size = np.maximum(texts, 2)
    tails = special.ndtr(np.sqrt(size / (size - 1)) * special.stdtrit(size - 1, (1 - LEVEL) / 2))
    found = []
    for row, value in enumerate(draws[:, 0]):
        low = high = None
        if not n[row]:
            reason = "there are no answers to compare"
        elif not np.isfinite(value):
            reason = undefined
        elif not resampled.shape[1]:
            reason = "no interval without resamples"
        elif texts[row] < FEWEST_TEXTS:
            reason = f"no interval from fewer than {FEWEST_TEXTS} texts"
        elif defined[row] < resampled.shape[1] / 2:
            reason = "no interval, as most resamples have no value"
        else:
            outside = int(tails[row] * (defined[row] - 1))
            low, high = float(resampled[row, outside]), float(resampled[row, defined[row] - 1 - outside])
            reason = None
            if high - low < 1e-12:
                low, high, reason = None, None, "no interval, as the resamples do not vary"
        found.append(estimate(value if n[row] else None, n[row], unit, reason, low, high) | {"texts": int(texts[row])})
    return found


def estimate(
    value: float | None, n: int, unit: str, reason: str | None, low: float | None = None, high: float | None = None
) -> Estimate:
    """`reason` says why the value, or only its interval, is missing. `n` counts what `unit` names."""
    return {"value": number(value), "low": low, "high": high, "n": int(n), "unit": unit, "reason": reason}


def number(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None


def sum_by(group: np.ndarray, groups: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(groups, len(group)))


def count_texts(text: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """How many different texts each group has."""
    matrix = sparse.csr_array((np.ones(len(text)), (group, text)), shape=(groups, text.max(initial=0) + 1))
    return np.diff(matrix.indptr)
