"""Agreement over all pairs of annotators at once, other than alpha."""

from collections.abc import Iterable

import numpy as np

from analysis.contents import F1, Estimate
from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.grouping import count_texts
from analysis.statistics.resampling import Resampler, estimates, terms_of
from analysis.statistics.tally import Entries, Tally

PAIRS = "pairs of answers"
NEVER_CHOSEN = "nobody chose it"


def mean_over_pairs(tally: Entries, scores: np.ndarray, resampler: Resampler) -> list[Estimate]:
    """The mean of a score given per entry, such as whether the answers match, for each group."""

    def statistic(sums: np.ndarray) -> np.ndarray:
        score, pairs = np.split(sums, 2)
        return score / pairs

    terms = terms_of(tally.text, tally.group, tally.groups, [tally.pairs * scores, tally.pairs])
    draws = resampler.draws(terms, 2 * tally.groups, statistic)
    return estimates(draws, tally.pair_counts, tally.text_counts, PAIRS, "")


def fleiss_kappa(tally: Tally, size: int, resampler: Resampler) -> Estimate:
    """Every unit weighs the same, so units may differ in their number of annotators."""

    def statistic(sums: np.ndarray) -> np.ndarray:
        margins, matches = sums[:size], sums[size:]
        units = margins.sum(axis=0)
        chance = ((margins / units) ** 2).sum(axis=0)
        return np.where(chance < 1 - 1e-12, (matches / units - chance) / (1 - chance), np.nan)

    share = tally.share_of_unit
    terms = [
        (tally.text, tally.a, share / 2),
        (tally.text, tally.b, share / 2),
        (tally.text, np.full_like(tally.a, size), share * (tally.a == tally.b)),
    ]
    draws = resampler.draws(terms, size + 1, statistic)
    return estimates(draws, tally.unit_counts, tally.text_counts, tally.unit, NO_VARIATION)[0]


def f1(
    tally: Tally,
    members: np.ndarray,
    classes: Iterable[str],
    resampler: Resampler,
    undefined: str = NEVER_CHOSEN,
) -> F1:
    """F1 of one annotator against another, which is the same both ways.

    Macro-F1 leaves out the classes that are undefined.
    """
    size = members.shape[1]
    entry, label = np.nonzero(members[tally.a] | members[tally.b])
    both = members[tally.a[entry], label] & members[tally.b[entry], label]
    text, pairs = tally.text[entry], tally.pairs[entry]

    def statistic(sums: np.ndarray) -> np.ndarray:
        chosen_by_one, chosen_by_both = np.split(sums, 2)
        matched = 2 * chosen_by_both
        given = matched + chosen_by_one
        scores = matched / given
        micro = matched.sum(axis=0) / given.sum(axis=0)
        macro = np.nansum(scores, axis=0) / (given > 0).sum(axis=0)
        return np.vstack([scores, micro, macro])

    draws = resampler.draws([(text, label + size * both, pairs)], 2 * size, statistic)
    n = np.append(np.bincount(label, pairs, size), tally.pair_counts.repeat(2))
    texts = np.append(count_texts(text, label, size), tally.text_counts.repeat(2))
    *by_class, micro, macro = estimates(draws, n, texts, PAIRS, undefined)
    for found in by_class:
        if not found["n"] and len(tally.pairs):
            found["reason"] = undefined
    return {"classes": dict(zip(classes, by_class, strict=True)), "micro": micro, "macro": macro}


def confusion(tally: Tally, members: np.ndarray) -> tuple[list[list[float]], list[float]]:
    """For each time that someone chose the row's class, what another annotator chose.

    Neither is the reference, so a pair of answers stands twice, once from each side. The diagonal's
    share of a row is then that class's F1, and its share of the whole is micro-F1, which for one
    choice is the share of equal answers.

    Of two label sets, a class that only one holds is divided among the classes that only the other
    holds. If there are none, it is unmatched. Those counts are returned beside the matrix.
    """
    own = members[np.concatenate([tally.a, tally.b])]
    other = members[np.concatenate([tally.b, tally.a])]
    pairs = np.tile(tally.pairs, 2).astype(float)
    only_other = other & ~own
    instead = only_other.sum(axis=1)
    size = members.shape[1]
    matrix, unmatched = np.zeros((size, size)), np.zeros(size)
    # A class at a time, since all pairs by all classes would take much memory as floats.
    for label, (is_own, is_others) in enumerate(zip(own.T, other.T, strict=True)):
        apart = is_own & ~is_others & (instead > 0)
        matrix[label] = np.einsum("i,ij->j", pairs[apart] / instead[apart], only_other[apart])
        matrix[label, label] = pairs[is_own & is_others].sum()
        unmatched[label] = pairs[is_own & ~is_others & (instead == 0)].sum()
    return [_counts(row) for row in matrix], _counts(unmatched)


def _counts(values: np.ndarray) -> list[float]:
    """Whole numbers stay whole."""
    return [int(value) if value.is_integer() else value for value in values.round(6).tolist()]
