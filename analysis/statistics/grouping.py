"""Sums and counts by group, without a loop over the rows."""

import numpy as np
from scipy import sparse


def sum_by(group: np.ndarray, groups: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each group. A row of group -1 is left out."""
    rows = np.flatnonzero(group >= 0)
    return sparse.csr_array((np.ones(len(rows)), (group[rows], rows)), shape=(groups, len(group)))


def count_texts(text: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """How many different texts each group has."""
    shape = (groups, text.max(initial=0) + 1)
    # The matrix adds up repeats, so it keeps one entry for each group and text.
    return np.diff(sparse.csr_array((np.ones(len(text)), (group, text)), shape=shape).indptr)


def pairs_within(groups: np.ndarray, *, with_self: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Every two positions, the earlier first, that hold the same value of a sorted array."""
    first_partner = np.arange(len(groups)) + (0 if with_self else 1)
    partners = np.searchsorted(groups, groups, side="right") - first_partner
    left = np.repeat(np.arange(len(groups)), partners)
    first_pair = np.cumsum(partners) - partners
    return left, first_partner[left] + np.arange(len(left)) - first_pair[left]
