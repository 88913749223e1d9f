"""Which answers met on the same unit, and how often: what pooled agreement is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.statistics.resampling import count_texts


@dataclass(frozen=True)
class Tally:
    """One entry per unit and unordered pair of answers `a` <= `b`, which `pairs` pairs of annotators gave.

    Counting answers instead of listing annotators keeps a unit with a hundred annotators as cheap as one with five.
    """

    row: np.ndarray
    """A row of the frame that belongs to the entry's unit."""
    text: np.ndarray
    a: np.ndarray
    b: np.ndarray
    pairs: np.ndarray
    raters: np.ndarray
    group: np.ndarray
    groups: int = 1

    def by(self, group_of_row: np.ndarray, groups: int) -> "Tally":
        """The same, to be reported in groups. A unit whose group is -1 is left out."""
        group = group_of_row[self.row]
        arrays = {name: getattr(self, name)[group >= 0] for name in ("row", "text", "a", "b", "pairs", "raters")}
        return replace(self, **arrays, group=group[group >= 0], groups=groups)

    @property
    def share_of_unit(self) -> np.ndarray:
        return self.pairs / (self.raters * (self.raters - 1) / 2)

    @cached_property
    def unit_counts(self) -> np.ndarray:
        return np.rint(np.bincount(self.group, self.share_of_unit, self.groups))

    @cached_property
    def pair_counts(self) -> np.ndarray:
        return np.bincount(self.group, self.pairs, self.groups)

    @cached_property
    def text_counts(self) -> np.ndarray:
        return count_texts(self.text, self.group, self.groups)


def tally(frame: pd.DataFrame, answers: np.ndarray) -> Tally:
    """`answers` holds a code per row of the frame, or -1 where there is none."""
    rows = np.flatnonzero(answers >= 0)
    size = answers.max(initial=0) + 1
    units = frame["_unit"].to_numpy()[rows]
    cells, first, counts = np.unique(units * size + answers[rows], return_index=True, return_counts=True)
    unit, answer = np.divmod(cells, size)
    left, right = pairs_within(unit, with_self=True)
    pairs = np.where(left == right, counts[left] * (counts[left] - 1) // 2, counts[left] * counts[right])
    left, right, pairs = left[pairs > 0], right[pairs > 0], pairs[pairs > 0]
    row = rows[first[left]]
    raters = np.bincount(units)[unit[left]]
    return Tally(row, frame["_text"].to_numpy()[row], answer[left], answer[right], pairs, raters, np.zeros_like(row))


def pairs_within(groups: np.ndarray, *, with_self: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Every two positions, the earlier first, that hold the same value of the sorted array `groups`."""
    first_partner = np.arange(len(groups)) + (0 if with_self else 1)
    partners = np.searchsorted(groups, groups, side="right") - first_partner
    left = np.repeat(np.arange(len(groups)), partners)
    return left, np.arange(len(left)) - np.repeat(np.cumsum(partners) - partners - first_partner, partners)


def compared(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the texts that have at least two annotators."""
    return frame[frame.groupby("_text")["_annotator"].transform("nunique") > 1]
