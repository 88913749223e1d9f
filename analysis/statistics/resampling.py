"""Intervals from resampling whole texts, because the parts of one text are not independent.

Every statistic here is a function of sums over texts. So a resample is only a count per text, and
all resamples of all sums are one product of a sparse matrix (sums by texts) with a dense one (texts
by resamples).
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from scipy import sparse, special

from analysis.contents import Estimate
from analysis.statistics.estimates import LEVEL, estimate

FEWEST_TEXTS = 5
CELLS_AT_ONCE = 2**21
TEXTS_AT_ONCE = 1024
NOTHING_TO_COMPARE = "there are no answers to compare"

Term = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Parallel arrays: a text, the index of a sum, and the amount that the text adds to it."""
Statistic = Callable[[np.ndarray], np.ndarray]
"""From sums by resamples to figures by resamples."""


class Resampler:
    def __init__(self, texts: np.ndarray, resamples: int = 1000, seed: int = 0) -> None:
        known = np.unique(texts)
        size = len(known)
        self.place = np.full(known.max(initial=0) + 1, -1)
        self.place[known] = np.arange(size)
        random = np.random.default_rng(seed)
        # The first "resample" takes each text once, and so gives the figures of the data itself.
        counts = np.ones((resamples + 1, size), dtype=np.uint8)
        if size:
            for row in counts[1:]:
                row[:] = np.bincount(random.integers(size, size=size), minlength=size)
        self.counts = np.ascontiguousarray(counts.T)

    def draws(self, terms: Sequence[Term], sums: int, statistic: Statistic) -> np.ndarray:
        """Figures by resamples. The first column is the data itself."""
        text, index, amount = (np.concatenate(arrays) for arrays in zip(*terms, strict=True))
        texts, resamples = self.counts.shape
        places = (index, self.place[text])
        matrix = sparse.csc_array((amount.astype(float), places), shape=(sums, texts))

        # In blocks, so that memory stays flat and the counts are still in the processor's cache
        # when they are used.
        used = np.flatnonzero(np.diff(matrix.indptr))
        runs = np.array_split(used, len(used) // TEXTS_AT_ONCE + 1)
        blocks = [(run, matrix[:, run]) for run in runs]
        step = max(CELLS_AT_ONCE // max(sums, 1), 8)
        found = []
        with np.errstate(divide="ignore", invalid="ignore"):
            for at in range(0, resamples, step):
                counts = self.counts[:, at : at + step]
                products = (block @ counts[run].astype(float) for run, block in blocks)
                found.append(statistic(reduce(np.add, products)))
        return np.hstack(found)


def terms_of(
    text: np.ndarray, group: np.ndarray, groups: int, amounts: Sequence[np.ndarray]
) -> list[Term]:
    """Several amounts, each summed by group. `np.split` takes their sums apart again."""
    return [(text, place * groups + group, amount) for place, amount in enumerate(amounts)]


def estimates(
    draws: np.ndarray, n: np.ndarray, texts: np.ndarray, unit: str, undefined: str
) -> list[Estimate]:
    """One for each row of `draws`. `undefined` says why a figure with data can lack a value."""
    # Sorting puts the resamples that have no value last.
    resampled = np.sort(np.where(np.isfinite(draws[:, 1:]), draws[:, 1:], np.nan), axis=1)
    tails = _tails(texts)
    found = []
    for row, value in enumerate(draws[:, 0]):
        if not n[row]:
            figure = estimate(None, 0, unit, NOTHING_TO_COMPARE)
        elif not np.isfinite(value):
            figure = estimate(None, n[row], unit, undefined)
        else:
            interval, reason = _interval(resampled[row], texts[row], tails[row])
            figure = estimate(value, n[row], unit, reason, interval)
        figure["texts"] = int(texts[row])
        found.append(figure)
    return found


def _tails(texts: np.ndarray) -> np.ndarray:
    """The share of resamples beyond each end of Hesterberg's expanded percentile interval.

    Plain percentiles are too narrow for few texts.
    """
    size = np.maximum(texts, 2)
    return special.ndtr(np.sqrt(size / (size - 1)) * special.stdtrit(size - 1, (1 - LEVEL) / 2))


def _interval(
    resampled: np.ndarray, texts: int, tail: float
) -> tuple[tuple[float, float] | None, str | None]:
    """The interval from sorted resamples, or the reason why there is none."""
    defined = np.count_nonzero(~np.isnan(resampled))
    if not len(resampled):
        return None, "no interval without resamples"
    if texts < FEWEST_TEXTS:
        return None, f"no interval from fewer than {FEWEST_TEXTS} texts"
    if defined < len(resampled) / 2:
        return None, "no interval, as most resamples have no value"
    outside = int(tail * (defined - 1))
    low, high = resampled[outside], resampled[defined - 1 - outside]
    if high - low < 1e-12:
        return None, "no interval, as the resamples do not vary"
    return (low, high), None
