"""Agreement within each pair of annotators: Cohen's kappa, plain and weighted, and Pearson's r."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis import frame as frames
from analysis.contents import Estimate, Pair, PairList
from analysis.frame import Question
from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.description import nearest
from analysis.statistics.estimates import with_significance
from analysis.statistics.grouping import count_texts, sum_by
from analysis.statistics.resampling import Resampler, estimates, terms_of

MOST_PAIRS = 200
MOST_SHARED = 500_000


@dataclass(frozen=True)
class Meetings:
    """For each unit that one of `count` pairs shares: the pair, the text and each one's row."""

    unit: str
    count: int
    pair: np.ndarray
    text: np.ndarray
    left: np.ndarray
    right: np.ndarray

    def where(self, is_answered: np.ndarray) -> "Meetings":
        """Those at which both rows have an answer."""
        kept = is_answered[self.left] & is_answered[self.right]
        arrays = (self.pair, self.text, self.left, self.right)
        return Meetings(self.unit, self.count, *(array[kept] for array in arrays))

    def estimates(self, kappas: np.ndarray) -> list[Estimate]:
        n = np.bincount(self.pair, minlength=self.count)
        texts = count_texts(self.text, self.pair, self.count)
        return estimates(kappas, n, texts, self.unit, NO_VARIATION)


def of_pairs(frame: pd.DataFrame, questions: Sequence[Question], resampler: Resampler) -> PairList:
    first, second, total = _closest(_rows_by_annotator(frame, "parts"))
    units = {question.unit for question in questions}
    meetings = {unit: _meetings(frame, unit, first, second) for unit in units}

    kappas, correlations, quadratic, linear = {}, {}, {}, {}
    ratings: dict[str, list[np.ndarray]] = {"parts": [], "texts": []}
    for question in questions:
        key, met = question.key, meetings[question.unit]
        if not question.is_rating:
            kappas[key] = cohen_kappa(met, frames.codes(frame, question)[0], resampler)
            continue
        steps, span = frame[key].to_numpy() - question.min, question.max - question.min
        # On a common range, so that scales of different lengths can be pooled.
        ratings[question.unit].append(steps / span)
        correlations[key], quadratic[key] = pearson_and_kappa(met, [steps / span], resampler)
        if not question.is_fine:
            linear[key] = linear_kappa(met, nearest(steps), span + 1, resampler)
    overall = None
    unit = "parts" if ratings["parts"] else "texts"
    if ratings[unit]:
        overall, _ = pearson_and_kappa(meetings[unit], ratings[unit], resampler)

    names = frame.groupby("_annotator")["annotator"].first()
    listed: list[Pair] = [
        {
            "annotators": [names[first[place]], names[second[place]]],
            "cohen_kappa": _of_pair(kappas, place),
            "pearson": _of_pair(correlations, place),
            "pearson_overall": overall[place] if overall else None,
            "quadratic_kappa": _of_pair(quadratic, place),
            "linear_kappa": _of_pair(linear, place),
        }
        for place in range(len(first))
    ]
    return {"total": total, "listed": listed}


def cohen_kappa(met: Meetings, answers: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """`answers` holds a code per row of the frame, or -1 where there is none."""
    met = met.where(answers >= 0)
    a, b = answers[met.left], answers[met.right]
    # A slot is one answer within one pair. Only those that both gave add to chance agreement.
    size = answers.max(initial=0) + 1
    of_a, of_b = met.pair * size + a, met.pair * size + b
    slots = np.intersect1d(of_a, of_b)
    to_pairs = sum_by(slots // size, met.count)

    def statistic(sums: np.ndarray) -> np.ndarray:
        n, matches = np.split(sums[: 2 * met.count], 2)
        first, second = np.split(sums[2 * met.count :], 2)
        chance = to_pairs @ (first * second)
        return (n * matches - chance) / (n * n - chance)

    terms = terms_of(met.text, met.pair, met.count, [np.ones(len(a)), a == b])
    sums = 2 * met.count
    for given in (of_a, of_b):
        has_slot = np.isin(given, slots)
        slot = np.searchsorted(slots, given[has_slot])
        terms.append((met.text[has_slot], sums + slot, np.ones(len(slot))))
        sums += len(slots)
    return met.estimates(resampler.draws(terms, sums, statistic))


def linear_kappa(
    met: Meetings, steps: np.ndarray, size: int, resampler: Resampler
) -> list[Estimate]:
    """Kappa with linear weights. `steps` holds each row's rating, from 0 and below `size`."""
    met = met.where(~np.isnan(steps))
    a, b = steps[met.left].astype(int), steps[met.right].astype(int)

    def statistic(sums: np.ndarray) -> np.ndarray:
        sums = sums.reshape(2 * size + 1, met.count, sums.shape[1])
        first, second = sums[:size].cumsum(axis=0), sums[size:-1].cumsum(axis=0)
        n, gaps = first[-1], sums[-1]
        # Two ratings are as far apart as there are borders between steps that part them.
        by_chance = (first * (n - second) + second * (n - first)).sum(axis=0)
        return 1 - n * gaps / by_chance

    ones = np.ones(len(a))
    terms = [
        (met.text, a * met.count + met.pair, ones),
        (met.text, (size + b) * met.count + met.pair, ones),
        (met.text, 2 * size * met.count + met.pair, abs(a - b)),
    ]
    return met.estimates(resampler.draws(terms, (2 * size + 1) * met.count, statistic))


def pearson_and_kappa(
    met: Meetings, ratings: Sequence[np.ndarray], resampler: Resampler
) -> tuple[list[Estimate], list[Estimate]]:
    """r, and kappa with quadratic weights, which follows from the same sums.

    They are over all the `ratings` together, each of which has a value per row of the frame.
    """
    moments = np.zeros((6, len(met.pair)))
    for rating in ratings:
        x, y = rating[met.left], rating[met.right]
        known = ~np.isnan(x + y)
        x, y = np.where(known, x, 0), np.where(known, y, 0)
        moments += [known, x, y, x * x, y * y, x * y]

    def statistic(sums: np.ndarray) -> np.ndarray:
        n, sx, sy, sxx, syy, sxy = np.split(sums, 6)
        spread_x, spread_y, together = n * sxx - sx**2, n * syy - sy**2, n * sxy - sx * sy
        # Rounding leaves a trace of spread where someone gave one rating throughout.
        trace = 1e-11 * n * (sxx + syy)
        r = (together / np.sqrt(spread_x * spread_y)).clip(-1, 1)
        r[np.minimum(spread_x, spread_y) <= trace] = np.nan
        by_chance = spread_x + spread_y + (sx - sy) ** 2
        kappa = np.where(by_chance > trace, 2 * together / by_chance, np.nan)
        return np.vstack([r, kappa])

    terms = terms_of(met.text, met.pair, met.count, list(moments))
    r, kappa = np.split(resampler.draws(terms, 6 * met.count, statistic), 2)
    n, used = np.bincount(met.pair, moments[0], met.count), moments[0] > 0
    texts = count_texts(met.text[used], met.pair[used], met.count)
    correlations = estimates(r, n, texts, "pairs of ratings", "one of the two never varied")
    kappas = estimates(kappa, n, texts, met.unit, NO_VARIATION)
    return list(map(with_significance, correlations)), kappas


def _rows_by_annotator(frame: pd.DataFrame, unit: str) -> sparse.csr_array:
    """Annotators by units. It holds row numbers from 1, since 0 stands for no row."""
    annotator, units = frame["_annotator"].to_numpy(), frames.units(frame, unit)
    shape = (annotator.max(initial=0) + 1, units.max(initial=0) + 1)
    rows = np.arange(len(frame))
    if unit == "texts":
        rows = rows[~frame["_opinion"].duplicated()]
    return sparse.csr_array((rows + 1, (annotator[rows], units[rows])), shape=shape)


def _closest(rows: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, int]:
    """The two annotators of the pairs that share the most units, and how many pairs there are.

    A crowd has far more pairs than anyone reads, so the list is cut.
    """
    shared = sparse.triu(rows.sign() @ rows.sign().T, k=1).tocoo()
    kept = np.lexsort((shared.col, shared.row, -shared.data))[:MOST_PAIRS]
    shared_before = np.cumsum(shared.data[kept]) - shared.data[kept]
    kept = kept[shared_before < MOST_SHARED]
    by_name = kept[np.lexsort((shared.col[kept], shared.row[kept]))]
    return shared.row[by_name], shared.col[by_name], shared.nnz


def _meetings(frame: pd.DataFrame, unit: str, first: np.ndarray, second: np.ndarray) -> Meetings:
    """`first` and `second` are the two annotators of each pair."""
    rows, count = _rows_by_annotator(frame, unit), len(first)
    left = rows[first].multiply(rows[second].sign()).sorted_indices()
    right = rows[second].multiply(rows[first].sign()).sorted_indices()
    return Meetings(
        unit=unit,
        count=count,
        pair=np.repeat(np.arange(count), np.diff(left.indptr)),
        text=frame["_text"].to_numpy()[left.data - 1],
        left=left.data - 1,
        right=right.data - 1,
    )


def _of_pair(by_question: dict[str, list[Estimate]], place: int) -> dict[str, Estimate]:
    return {key: figures[place] for key, figures in by_question.items()}
