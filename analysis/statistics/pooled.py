"""Agreement over all pairs of annotators at once, other than alpha."""

from typing import Any

import numpy as np

from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.resampling import Estimate, Resampler, count_texts, estimates
from analysis.statistics.tally import Tally

PAIRS = "pairs of answers"
NEVER_CHOSEN = "nobody chose it"


def mean_over_pairs(tally: Tally, scores: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """The mean of a score given per entry, such as whether the answers match, for each group."""
    terms = [(tally.text, tally.group, tally.pairs * scores), (tally.text, tally.groups + tally.group, tally.pairs)]
    draws = resampler.draws(terms, 2 * tally.groups, lambda sums: sums[: tally.groups] / sums[tally.groups :])
    return estimates(draws, tally.pair_counts, tally.text_counts, PAIRS, "")


def fleiss_kappa(tally: Tally, size: int, resampler: Resampler) -> Estimate:
    """Every unit weighs the same, as in Fleiss' formula, so units may differ in their number of annotators."""

    def statistic(sums: np.ndarray) -> np.ndarray:
        units = sums[:size].sum(axis=0)
        chance = ((sums[:size] / units) ** 2).sum(axis=0)
        return np.where(chance < 1 - 1e-12, (sums[size] / units - chance) / (1 - chance), np.nan)[None]

    share = tally.share_of_unit
    terms = [
        (tally.text, tally.a, share / 2),
        (tally.text, tally.b, share / 2),
        (tally.text, np.full_like(tally.a, size), share * (tally.a == tally.b)),
    ]
    draws = resampler.draws(terms, size + 1, statistic)
    return estimates(draws, tally.unit_counts, tally.text_counts, "parts", NO_VARIATION)[0]


def f1(tally: Tally, members: np.ndarray, resampler: Resampler, undefined: str = NEVER_CHOSEN) -> dict[str, Any]:
    """F1 of one annotator against another, which is the same both ways. Macro-F1 leaves out undefined classes."""
    size = members.shape[1]
    entry, label = np.nonzero(members[tally.a] | members[tally.b])
    both = members[tally.a[entry], label] & members[tally.b[entry], label]
    text, pairs = tally.text[entry], tally.pairs[entry]

    def statistic(sums: np.ndarray) -> np.ndarray:
        matched, given = 2 * sums[size:], 2 * sums[size:] + sums[:size]
        scores = matched / given
        macro = np.nansum(scores, axis=0) / (given > 0).sum(axis=0)
        return np.vstack([scores, matched.sum(axis=0) / given.sum(axis=0), macro])

    draws = resampler.draws([(text, label + size * both, pairs)], 2 * size, statistic)
    classes = estimates(draws[:size], np.bincount(label, pairs, size), count_texts(text, label, size), PAIRS, undefined)
    for found in classes:
        if not found["n"] and len(tally.pairs):
            found["reason"] = undefined
    micro, macro = estimates(draws[size:], tally.pair_counts.repeat(2), tally.text_counts.repeat(2), PAIRS, undefined)
    return {"classes": classes, "micro": micro, "macro": macro}


def confusion(tally: Tally, members: np.ndarray) -> list[list[int]]:
    """Pairs of answers in which one chose the row's class and the other the column's.

    It is symmetric, since neither annotator is the reference. Of two label sets, the shared classes count on the
    diagonal, and each class that only one has counts against each that only the other has.
    """
    first, second = members[tally.a], members[tally.b]
    apart = ((first & ~second).T * tally.pairs.astype(float)) @ (second & ~first)
    return (apart + apart.T + np.diag(tally.pairs @ (first & second))).astype(int).tolist()
