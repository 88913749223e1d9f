"""Agreement within each pair of annotators: Cohen's kappa and Pearson's r."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.resampling import Estimate, Resampler, count_texts, estimates, number, sum_by

MOST_PAIRS = 200
MOST_SHARED = 500_000


@dataclass(frozen=True)
class Pairs:
    """The listed pairs' names, and for each unit that a pair shares: the pair, the text and each one's row."""

    names: list[tuple[str, str]]
    total: int
    pair: np.ndarray
    text: np.ndarray
    left: np.ndarray
    right: np.ndarray


def find(frame: pd.DataFrame) -> Pairs:
    """The pairs that share the most units. A crowd has far more pairs than anyone reads, so the list is cut."""
    annotator, unit = frame["_annotator"].to_numpy(), frame["_unit"].to_numpy()
    shape = (annotator.max(initial=0) + 1, unit.max(initial=0) + 1)
    rows = sparse.csr_array((np.arange(1, len(frame) + 1), (annotator, unit)), shape=shape)
    shared = sparse.triu(rows.sign() @ rows.sign().T, k=1).tocoo()
    order = np.lexsort((shared.col, shared.row, -shared.data))[:MOST_PAIRS]
    order = order[np.cumsum(shared.data[order]) - shared.data[order] < MOST_SHARED]
    order = order[np.lexsort((shared.col[order], shared.row[order]))]
    first, second = rows[shared.row[order]], rows[shared.col[order]]
    left, right = first.multiply(second.sign()).sorted_indices(), second.multiply(first.sign()).sorted_indices()
    name = frame["annotator"].to_numpy()
    return Pairs(
        names=[(name[left.data[at] - 1], name[right.data[at] - 1]) for at in left.indptr[:-1]],
        total=shared.nnz,
        pair=np.repeat(np.arange(len(order)), np.diff(left.indptr)),
        text=frame["_text"].to_numpy()[left.data - 1],
        left=left.data - 1,
        right=right.data - 1,
    )


def cohen_kappa(pairs: Pairs, answers: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """`answers` holds a code per row of the frame, or -1 where there is none."""
    a, b = answers[pairs.left], answers[pairs.right]
    known = (a >= 0) & (b >= 0)
    a, b, pair, text = a[known], b[known], pairs.pair[known], pairs.text[known]
    count, size = len(pairs.names), answers.max(initial=0) + 1
    slots, slot = np.unique(np.concatenate([pair * size + a, pair * size + b]), return_inverse=True)
    to_pairs, ones = sum_by(slots // size, count), np.ones(len(a))

    def statistic(sums: np.ndarray) -> np.ndarray:
        first, second, matches = np.split(sums, [len(slots), 2 * len(slots)])
        n = to_pairs @ first
        chance = to_pairs @ (first * second)
        return (n * matches - chance) / (n * n - chance)

    terms = [
        (text, slot[: len(a)], ones),
        (text, len(slots) + slot[len(a) :], ones),
        (text, 2 * len(slots) + pair, a == b),
    ]
    draws = resampler.draws(terms, 2 * len(slots) + count, statistic)
    return estimates(draws, np.bincount(pair, minlength=count), count_texts(text, pair, count), "parts", NO_VARIATION)


def pearson(pairs: Pairs, ratings: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """r over all columns of `ratings` (rows of the frame by scales)."""
    x, y = ratings[pairs.left], ratings[pairs.right]
    known = ~np.isnan(x + y)
    x, y = np.where(known, x, 0), np.where(known, y, 0)
    count = len(pairs.names)

    def statistic(sums: np.ndarray) -> np.ndarray:
        n, sx, sy, sxx, syy, sxy = sums.reshape(6, count, sums.shape[1])
        spread_x, spread_y = n * sxx - sx**2, n * syy - sy**2
        r = (n * sxy - sx * sy) / np.sqrt(spread_x * spread_y)
        return np.where((spread_x > 1e-11 * n * sxx) & (spread_y > 1e-11 * n * syy), r.clip(-1, 1), np.nan)

    moments = [moment.sum(axis=1) for moment in (known, x, y, x * x, y * y, x * y)]
    terms = [(pairs.text, index * count + pairs.pair, moment) for index, moment in enumerate(moments)]
    draws = resampler.draws(terms, 6 * count, statistic)
    n, used = np.bincount(pairs.pair, moments[0], count), moments[0] > 0
    texts = count_texts(pairs.text[used], pairs.pair[used], count)
    found = estimates(draws, n, texts, "pairs of ratings", "one of the two never varied")
    return [entry | {"p": significance(entry["value"], entry["n"])} for entry in found]


def significance(r: float | None, n: int) -> float | None:
    """The two-sided p of a correlation's t test, as in scipy.stats, which is slow to import."""
    return None if r is None or n < 3 else number(special.betainc(n / 2 - 1, 0.5, max(1 - r * r, 0)))
