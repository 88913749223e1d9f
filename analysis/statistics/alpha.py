"""Alpha, after Krippendorff (2011), "Computing Krippendorff's alpha-reliability"."""

import numpy as np

from analysis.contents import Estimate
from analysis.question_types import Metric
from analysis.statistics.grouping import sum_by
from analysis.statistics.resampling import Resampler, estimates
from analysis.statistics.tally import Tally

NO_VARIATION = "every answer is the same, so agreement by chance is already perfect"
MOST_SETS = 4000


def alpha(tally: Tally, values: np.ndarray, metric: Metric, resampler: Resampler) -> list[Estimate]:
    """Alpha for each group of the tally. `values` are the distinct answers, from `frame.codes`."""
    reason = NO_VARIATION
    if metric == "ordinal":
        draws = _ordinal(tally, len(values), resampler)
    elif len(values) > MOST_SETS:
        draws, reason = (
            np.full((tally.groups, 1), np.nan),
            f"there are over {MOST_SETS:,} different answers",
        )
    else:
        draws = _with_distances(tally, distances(values, metric), resampler)
    return estimates(draws, tally.unit_counts, tally.text_counts, "parts", reason)


def distances(values: np.ndarray, metric: Metric) -> np.ndarray:
    """How far apart every two answers are. MASI is Passonneau's (2006)."""
    if metric == "nominal":
        return 1 - np.eye(len(values))
    if metric == "interval":
        return np.subtract.outer(values, values) ** 2
    sizes = values.sum(axis=1)
    shared = values.astype(float) @ values.T
    union = np.add.outer(sizes, sizes) - shared
    jaccard = np.divide(shared, union, out=np.ones_like(shared), where=union > 0)
    if metric == "jaccard":
        return 1 - jaccard
    return 1 - jaccard * np.select(
        [shared == union, shared == np.minimum.outer(sizes, sizes)], [1, 2 / 3], 1 / 3
    )


def from_sums(disagreement: np.ndarray, margins: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Alpha from the summed distance and the margins, whose last axes are answers by cases."""
    expected = (margins * (distance @ margins)).sum(axis=-2)
    return _ratio(disagreement, expected, margins.sum(axis=-2))


def _ratio(observed: np.ndarray, expected: np.ndarray, total: np.ndarray) -> np.ndarray:
    return np.where(expected > 1e-9, 1 - (total - 1) * observed / expected, np.nan)


def _with_distances(tally: Tally, distance: np.ndarray, resampler: Resampler) -> np.ndarray:
    size = len(distance)
    start, weight = tally.group * (size + 1), tally.coincidences

    def statistic(sums: np.ndarray) -> np.ndarray:
        sums = sums.reshape(tally.groups, size + 1, -1)
        return from_sums(sums[:, size], sums[:, :size], distance)

    terms = [
        (tally.text, start + tally.a, weight),
        (tally.text, start + tally.b, weight),
        (tally.text, start + size, 2 * weight * distance[tally.a, tally.b]),
    ]
    return resampler.draws(terms, tally.groups * (size + 1), statistic)


def _ordinal(tally: Tally, size: int, resampler: Resampler) -> np.ndarray:
    """The distance is the squared difference of mid-ranks, so it changes with each resample."""
    cells, cell = np.unique((tally.group * size + tally.a) * size + tally.b, return_inverse=True)
    group, a = cells // size**2, cells // size
    b = group * size + cells % size
    to_margins = sum_by(a, tally.groups * size) + sum_by(b, tally.groups * size)
    to_groups = sum_by(group, tally.groups)

    def statistic(coincidences: np.ndarray) -> np.ndarray:
        cases = coincidences.shape[1]
        margins = (to_margins @ coincidences).reshape(tally.groups, size, cases)
        total = margins.sum(axis=1)
        ranks = margins.cumsum(axis=1) - margins / 2 - total[:, None] / 2
        flat = ranks.reshape(tally.groups * size, cases)
        observed = 2 * (to_groups @ (coincidences * (flat[a] - flat[b]) ** 2))
        return _ratio(observed, 2 * total * (margins * ranks**2).sum(axis=1), total)

    return resampler.draws([(tally.text, cell, tally.coincidences)], len(cells), statistic)
