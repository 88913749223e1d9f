"""Distances between sets of labels: Jaccard's, and Passonneau's MASI (2006).

A set is a row of `members`, which says for each class whether the set holds it. A choice among 28
options can have as many distinct sets as answers, so no table of all their distances is ever whole.
"""

import numpy as np

from analysis.question_types import Metric

CELLS_AT_ONCE = 2**15
MOST_EXACT = 20_000


def distances(first: np.ndarray, second: np.ndarray, metric: Metric) -> np.ndarray:
    """Between the sets that stand at the same place. The two arrays broadcast."""
    shared = (first & second).sum(axis=-1)
    return _from_sizes(first.sum(axis=-1), second.sum(axis=-1), shared, metric)


def mean_distances(members: np.ndarray, counts: np.ndarray, metric: Metric) -> np.ndarray:
    """How far each set is from an answer picked at random. `counts` says how often each was given.

    The work grows with the square of the sets. So beyond MOST_EXACT of them, it measures against
    evenly spaced answers instead. What that changes in the overall mean is then taken out, which
    leaves an error of about one part in MOST_EXACT.
    """
    shares = counts / counts.sum()
    if len(members) <= MOST_EXACT:
        return _against(members, members, shares, metric)
    marks = (np.arange(MOST_EXACT) + 0.5) / MOST_EXACT
    picked = np.searchsorted(np.cumsum(shares), marks)
    means = _against(members, members[picked], np.full(MOST_EXACT, 1 / MOST_EXACT), metric)
    return means + (means @ shares - means[picked].mean())


def _against(
    members: np.ndarray, others: np.ndarray, weights: np.ndarray, metric: Metric
) -> np.ndarray:
    """A distance depends only on the two sizes and the overlap, so it is looked up by those."""
    sizes, other_sizes = members.sum(axis=1), others.sum(axis=1)
    base = int(sizes.max(initial=0)) + 1
    own_size, other_size, shared = np.indices((base, base, base))
    table = _from_sizes(own_size, other_size, shared, metric).ravel()
    own_words, other_words = _as_words(members), _as_words(others)
    own_place, other_place = sizes * base**2, other_sizes * base
    found = np.empty(len(members))
    step = max(CELLS_AT_ONCE // len(others), 1)
    # Without matrix products, whose threads wait for each other in every block on a busy machine.
    for at in range(0, len(members), step):
        block = slice(at, at + step)
        places = np.add.outer(own_place[block], other_place)
        for own, other in zip(own_words[:, block], other_words, strict=True):
            places += np.bitwise_count(own[:, None] & other)
        found[block] = np.einsum("ij,j->i", table.take(places), weights)
    return found


def _as_words(members: np.ndarray) -> np.ndarray:
    """Words by sets, with a bit for each class."""
    padded = np.pad(members, [(0, 0), (0, -members.shape[1] % 32)])
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint32).T)


def _from_sizes(
    first: np.ndarray, second: np.ndarray, shared: np.ndarray, metric: Metric
) -> np.ndarray:
    union = first + second - shared
    # Two empty sets are equal.
    overlap = np.where(union > 0, shared / np.maximum(union, 1), 1)
    if metric == "jaccard":
        return 1 - overlap
    are_equal, is_subset = shared == union, shared == np.minimum(first, second)
    return 1 - overlap * np.select([are_equal, is_subset], [1, 2 / 3], 1 / 3)
