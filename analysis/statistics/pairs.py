"""Agreement within each pair of annotators: Cohen's kappa and Pearson's r."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis import frame as frames
from analysis.contents import Estimate, Pair, PairList
from analysis.frame import Question
from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.estimates import with_significance
from analysis.statistics.grouping import count_texts, sum_by
from analysis.statistics.resampling import Resampler, estimates

MOST_PAIRS = 200
MOST_SHARED = 500_000


@dataclass(frozen=True)
class Meetings:
    """For each unit that one of `count` pairs shares: the pair, the text and each one's row."""

    count: int
    pair: np.ndarray
    text: np.ndarray
    left: np.ndarray
    right: np.ndarray


def of_pairs(frame: pd.DataFrame, questions: Sequence[Question], resampler: Resampler) -> PairList:
    rows = _rows_by_annotator(frame)
    first, second, total = _closest(rows)
    met = _meetings(frame, rows[first], rows[second])

    kappas, correlations, ratings = {}, {}, []
    for question in questions:
        if question.is_rating:
            # On a common range, so that scales of different lengths can be pooled.
            rating = (frame[question.key].to_numpy() - question.min) / (question.max - question.min)
            correlations[question.key] = pearson(met, [rating], resampler)
            ratings.append(rating)
        else:
            kappas[question.key] = cohen_kappa(met, frames.codes(frame, question)[0], resampler)
    overall = pearson(met, ratings, resampler) if ratings else None

    names = frame.groupby("_annotator")["annotator"].first()
    listed: list[Pair] = [
        {
            "annotators": [names[first[place]], names[second[place]]],
            "cohen_kappa": _of_pair(kappas, place),
            "pearson": _of_pair(correlations, place),
            "pearson_overall": overall[place] if overall else None,
        }
        for place in range(met.count)
    ]
    return {"total": total, "listed": listed}


def cohen_kappa(met: Meetings, answers: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """`answers` holds a code per row of the frame, or -1 where there is none."""
    a, b = answers[met.left], answers[met.right]
    known = (a >= 0) & (b >= 0)
    a, b, pair, text = a[known], b[known], met.pair[known], met.text[known]
    # A slot is one answer within one pair. Only those that occur get a sum.
    size = answers.max(initial=0) + 1
    slots, slot = np.unique(np.concatenate([pair * size + a, pair * size + b]), return_inverse=True)
    slot_of_a, slot_of_b = np.split(slot, 2)
    to_pairs = sum_by(slots // size, met.count)

    def statistic(sums: np.ndarray) -> np.ndarray:
        first, second, matches = np.split(sums, [len(slots), 2 * len(slots)])
        n = to_pairs @ first
        chance = to_pairs @ (first * second)
        return (n * matches - chance) / (n * n - chance)

    ones = np.ones(len(a))
    terms = [
        (text, slot_of_a, ones),
        (text, len(slots) + slot_of_b, ones),
        (text, 2 * len(slots) + pair, a == b),
    ]
    draws = resampler.draws(terms, 2 * len(slots) + met.count, statistic)
    n = np.bincount(pair, minlength=met.count)
    return estimates(draws, n, count_texts(text, pair, met.count), "parts", NO_VARIATION)


def pearson(met: Meetings, ratings: Sequence[np.ndarray], resampler: Resampler) -> list[Estimate]:
    """r over all the `ratings` together, each of which has a value per row of the frame."""
    moments = np.zeros((6, len(met.pair)))
    for rating in ratings:
        x, y = rating[met.left], rating[met.right]
        known = ~np.isnan(x + y)
        x, y = np.where(known, x, 0), np.where(known, y, 0)
        moments += [known, x, y, x * x, y * y, x * y]

    def statistic(sums: np.ndarray) -> np.ndarray:
        n, sx, sy, sxx, syy, sxy = np.split(sums, 6)
        spread_x, spread_y = n * sxx - sx**2, n * syy - sy**2
        r = (n * sxy - sx * sy) / np.sqrt(spread_x * spread_y)
        # Rounding leaves a trace of spread where someone gave one rating throughout.
        both_vary = (spread_x > 1e-11 * n * sxx) & (spread_y > 1e-11 * n * syy)
        return np.where(both_vary, r.clip(-1, 1), np.nan)

    terms = [(met.text, at * met.count + met.pair, moment) for at, moment in enumerate(moments)]
    draws = resampler.draws(terms, 6 * met.count, statistic)
    n, used = np.bincount(met.pair, moments[0], met.count), moments[0] > 0
    texts = count_texts(met.text[used], met.pair[used], met.count)
    found = estimates(draws, n, texts, "pairs of ratings", "one of the two never varied")
    return [with_significance(figure) for figure in found]


def _rows_by_annotator(frame: pd.DataFrame) -> sparse.csr_array:
    """Annotators by units. It holds row numbers from 1, since 0 stands for no row."""
    annotator, unit = frame["_annotator"].to_numpy(), frame["_unit"].to_numpy()
    shape = (annotator.max(initial=0) + 1, unit.max(initial=0) + 1)
    return sparse.csr_array((np.arange(1, len(frame) + 1), (annotator, unit)), shape=shape)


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


def _meetings(frame: pd.DataFrame, first: sparse.csr_array, second: sparse.csr_array) -> Meetings:
    """`first` and `second` have a line for each pair, with that member's rows."""
    left = first.multiply(second.sign()).sorted_indices()
    right = second.multiply(first.sign()).sorted_indices()
    count = first.shape[0]
    return Meetings(
        count=count,
        pair=np.repeat(np.arange(count), np.diff(left.indptr)),
        text=frame["_text"].to_numpy()[left.data - 1],
        left=left.data - 1,
        right=right.data - 1,
    )


def _of_pair(by_question: dict[str, list[Estimate]], place: int) -> dict[str, Estimate]:
    return {key: figures[place] for key, figures in by_question.items()}
