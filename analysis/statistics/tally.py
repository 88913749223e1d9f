"""Which answers met on the same unit, and how often: what pooled agreement is computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.statistics.grouping import count_texts, pairs_within


@dataclass(frozen=True)
class Tally:
    """An entry for each unit and pair of answers `a` <= `b`, which `pairs` pairs of people gave.

    Counting answers instead of listing annotators keeps a unit with a hundred annotators as cheap
    as one with five.
    """

    # A row of the frame that belongs to the entry's unit.
    row: np.ndarray
    text: np.ndarray
    a: np.ndarray
    b: np.ndarray
    pairs: np.ndarray
    # How many answered the entry's unit.
    raters: np.ndarray
    # Figures are computed for each group, such as a part's number.
    group: np.ndarray
    groups: int = 1

    def by(self, group_of_row: np.ndarray, groups: int) -> "Tally":
        """The same, to be reported in groups. A unit whose group is -1 is left out."""
        group = group_of_row[self.row]
        kept = group >= 0
        return Tally(
            row=self.row[kept],
            text=self.text[kept],
            a=self.a[kept],
            b=self.b[kept],
            pairs=self.pairs[kept],
            raters=self.raters[kept],
            group=group[kept],
            groups=groups,
        )

    @property
    def share_of_unit(self) -> np.ndarray:
        return self.pairs / (self.raters * (self.raters - 1) / 2)

    @property
    def coincidences(self) -> np.ndarray:
        """Krippendorff's weight, under which each answer counts once in all its pairs together."""
        return self.pairs / (self.raters - 1)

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
    units = frame["_unit"].to_numpy()[rows]
    size = answers.max(initial=0) + 1
    # A cell is one answer on one unit.
    cell_of_row = units * size + answers[rows]
    cells, first_row, counts = np.unique(cell_of_row, return_index=True, return_counts=True)
    unit, answer = np.divmod(cells, size)

    left, right = pairs_within(unit, with_self=True)
    among_equals = counts[left] * (counts[left] - 1) // 2
    pairs = np.where(left == right, among_equals, counts[left] * counts[right])
    has_met = pairs > 0
    left, right = left[has_met], right[has_met]
    row = rows[first_row[left]]
    return Tally(
        row=row,
        text=frame["_text"].to_numpy()[row],
        a=answer[left],
        b=answer[right],
        pairs=pairs[has_met],
        raters=np.bincount(units)[unit[left]],
        group=np.zeros_like(row),
    )


def compared(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the texts that have at least two annotators."""
    return frame[frame.groupby("_text")["_annotator"].transform("nunique") > 1]
