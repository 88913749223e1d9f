"""Alpha, after Krippendorff (2011), "Computing Krippendorff's alpha-reliability".

It is 1 - (n - 1) * observed / expected, for n answers. `observed` adds up each answer's mean
distance to the others on its unit, and `expected` the distances between any two answers.
"""

from collections.abc import Callable

import numpy as np

from analysis.contents import Estimate
from analysis.question_types import Metric
from analysis.statistics import label_sets
from analysis.statistics.grouping import sum_by
from analysis.statistics.resampling import Resampler, estimates, terms_of
from analysis.statistics.tally import Entries, Moments, Tally

NO_VARIATION = "every answer is the same, so agreement by chance is already perfect"
FEW_SETS = 300


def alpha(tally: Tally, values: np.ndarray, metric: Metric, resampler: Resampler) -> list[Estimate]:
    """Alpha for each group of the tally. `values` are the distinct answers, from `frame.codes`."""
    if metric == "nominal":
        draws = _nominal(tally, len(values), resampler)
    elif metric == "ordinal":
        draws = _ordinal(tally, len(values), resampler)
    elif len(values) <= FEW_SETS:
        draws = _of_few_sets(tally, values, metric, resampler)
    else:
        draws = _of_many_sets(tally, values, metric, resampler)
    return _estimates(draws, tally)


def interval_alpha(units: Moments, resampler: Resampler) -> list[Estimate]:
    def statistic(sums: np.ndarray) -> np.ndarray:
        n, total, squares, observed = np.split(sums, 4)
        expected = 2 * (n * squares - total**2)
        # Rounding leaves a trace of spread where all ratings are equal.
        return _ratio(observed, np.where(expected > 1e-11 * n * squares, expected, 0), n)

    total = units.raters * units.mean
    observed = 2 * units.raters * units.squares / (units.raters - 1)
    amounts = [units.raters, total, units.squares + total * units.mean, observed]
    terms = terms_of(units.text, units.group, units.groups, amounts)
    return _estimates(resampler.draws(terms, 4 * units.groups, statistic), units)


def _estimates(draws: np.ndarray, entries: Entries) -> list[Estimate]:
    return estimates(draws, entries.unit_counts, entries.text_counts, entries.unit, NO_VARIATION)


def _ratio(observed: np.ndarray, expected: np.ndarray, n: np.ndarray) -> np.ndarray:
    return np.where(expected > 1e-9, 1 - (n - 1) * observed / expected, np.nan)


def _nominal(tally: Tally, size: int, resampler: Resampler) -> np.ndarray:
    def expected(margins: np.ndarray) -> np.ndarray:
        return margins.sum(axis=1) ** 2 - (margins**2).sum(axis=1)

    return _from_margins(tally, size, tally.a != tally.b, expected, resampler)


def _of_few_sets(
    tally: Tally, members: np.ndarray, metric: Metric, resampler: Resampler
) -> np.ndarray:
    table = label_sets.distances(members[:, None], members, metric)

    def expected(margins: np.ndarray) -> np.ndarray:
        return (margins * (table @ margins)).sum(axis=1)

    return _from_margins(tally, len(members), table[tally.a, tally.b], expected, resampler)


def _from_margins(
    tally: Tally,
    size: int,
    distances: np.ndarray,
    expected: Callable[[np.ndarray], np.ndarray],
    resampler: Resampler,
) -> np.ndarray:
    """`expected` takes how often each answer was given, as groups by answers by resamples."""

    def statistic(sums: np.ndarray) -> np.ndarray:
        sums = sums.reshape(tally.groups, size + 1, -1)
        margins, observed = sums[:, :size], sums[:, size]
        return _ratio(observed, expected(margins), margins.sum(axis=1))

    start, weight = tally.group * (size + 1), tally.coincidences
    terms = [
        (tally.text, start + tally.a, weight),
        (tally.text, start + tally.b, weight),
        (tally.text, start + size, 2 * weight * distances),
    ]
    return resampler.draws(terms, tally.groups * (size + 1), statistic)


def _of_many_sets(
    tally: Tally, members: np.ndarray, metric: Metric, resampler: Resampler
) -> np.ndarray:
    """The distances between any two answers are measured once, and not again in each resample.

    A resample's mean distance then follows to first order from each answer's own. For the data
    itself that is exact, and what it leaves out of a resample shrinks as 1 / n.
    """
    weight = tally.coincidences
    from_all, overall = np.zeros(len(weight)), np.zeros((tally.groups, 1))
    for group in np.unique(tally.group):
        within = tally.group == group
        answers = np.concatenate([tally.a[within], tally.b[within]])
        used, place = np.unique(answers, return_inverse=True)
        counts = np.bincount(place, np.tile(weight[within], 2))
        means = label_sets.mean_distances(members[used], counts, metric)
        from_all[within] = means[place].reshape(2, -1).mean(axis=0)
        overall[group] = means @ counts / counts.sum()

    def statistic(sums: np.ndarray) -> np.ndarray:
        n, observed, summed_from_all = np.split(sums, 3)
        return _ratio(observed, n**2 * (2 * summed_from_all / n - overall), n)

    apart = label_sets.distances(members[tally.a], members[tally.b], metric)
    amounts = [2 * weight, 2 * weight * apart, 2 * weight * from_all]
    terms = terms_of(tally.text, tally.group, tally.groups, amounts)
    return resampler.draws(terms, 3 * tally.groups, statistic)


def _ordinal(tally: Tally, size: int, resampler: Resampler) -> np.ndarray:
    """The distance is the squared difference of mid-ranks, so it changes with each resample."""
    # A cell is a pair of answers within a group, and a margin is one answer within a group.
    cell_of_entry = (tally.group * size + tally.a) * size + tally.b
    cells, cell = np.unique(cell_of_entry, return_inverse=True)
    group = cells // size**2
    a, b = cells // size, group * size + cells % size
    to_margins = sum_by(a, tally.groups * size) + sum_by(b, tally.groups * size)
    to_groups = sum_by(group, tally.groups)

    def statistic(coincidences: np.ndarray) -> np.ndarray:
        resamples = coincidences.shape[1]
        margins = (to_margins @ coincidences).reshape(tally.groups, size, resamples)
        n = margins.sum(axis=1)
        # Centred, so that their squares alone give the expected distance.
        ranks = margins.cumsum(axis=1) - margins / 2 - n[:, None] / 2
        flat = ranks.reshape(tally.groups * size, resamples)
        observed = 2 * (to_groups @ (coincidences * (flat[a] - flat[b]) ** 2))
        return _ratio(observed, 2 * n * (margins * ranks**2).sum(axis=1), n)

    return resampler.draws([(tally.text, cell, tally.coincidences)], len(cells), statistic)
