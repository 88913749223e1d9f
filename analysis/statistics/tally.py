"""Which answers met on the same unit, and how often: what pooled agreement is computed from."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.statistics.grouping import count_texts, pairs_within


@dataclass(frozen=True, kw_only=True)
class Entries:
    """Parallel arrays. An entry stands for `pairs` pairs of answers on one unit."""

    # What a unit is: "parts" or "texts".
    unit: str
    # A row of the frame that belongs to the entry's unit.
    row: np.ndarray
    text: np.ndarray
    pairs: np.ndarray
    # How many answered the entry's unit.
    raters: np.ndarray
    # Figures are computed for each group, such as a part's number.
    group: np.ndarray
    groups: int = 1

    def by(self, group_of_row: np.ndarray, groups: int) -> Self:
        """The same, to be reported in groups. A unit whose group is -1 is left out."""
        regrouped = replace(self, group=group_of_row[self.row], groups=groups)
        kept, arrays = regrouped.group >= 0, {}
        for field in fields(self):
            if field.type is np.ndarray:
                arrays[field.name] = getattr(regrouped, field.name)[kept]
        return replace(regrouped, **arrays)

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


@dataclass(frozen=True, kw_only=True)
class Tally(Entries):
    """An entry for each unit and pair of answers `a` <= `b`.

    Counting answers instead of listing annotators keeps a unit with a hundred annotators as cheap
    as one with five.
    """

    a: np.ndarray
    b: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Moments(Entries):
    """An entry for each unit that several rated. Its size does not depend on a slider's steps."""

    mean: np.ndarray
    # The sum of the squared deviations from that mean.
    squares: np.ndarray
    # How far apart two of the ratings are, on average.
    gap: np.ndarray


def tally(frame: pd.DataFrame, answers: np.ndarray, unit: str = "parts") -> Tally:
    """`answers` holds a code per row of the frame, or -1 where there is none."""
    rows = np.flatnonzero(answers >= 0)
    units = frames.units(frame, unit)[rows]
    size = answers.max(initial=0) + 1
    # A cell is one answer on one unit.
    cell_of_row = units * size + answers[rows]
    cells, first_row, counts = np.unique(cell_of_row, return_index=True, return_counts=True)
    unit_of_cell, answer = np.divmod(cells, size)

    left, right = pairs_within(unit_of_cell, with_self=True)
    among_equals = counts[left] * (counts[left] - 1) // 2
    pairs = np.where(left == right, among_equals, counts[left] * counts[right])
    has_met = pairs > 0
    left, right = left[has_met], right[has_met]
    row = rows[first_row[left]]
    return Tally(
        unit=unit,
        row=row,
        text=frame["_text"].to_numpy()[row],
        a=answer[left],
        b=answer[right],
        pairs=pairs[has_met],
        raters=np.bincount(units)[unit_of_cell[left]],
        group=np.zeros_like(row),
    )


def moments(frame: pd.DataFrame, answers: np.ndarray, values: np.ndarray, unit: str) -> Moments:
    """`answers` and `values` are a rating's, from `frame.codes`."""
    units = frames.units(frame, unit)
    rows = with_partners(np.flatnonzero(answers >= 0), units)
    rows = rows[np.argsort(units[rows] * len(values) + answers[rows], kind="stable")]
    _, first, entry, raters = np.unique(
        units[rows], return_index=True, return_inverse=True, return_counts=True
    )
    # Counted from the lowest, so that large ratings lose no digits when they are squared.
    ratings = (values - values[:1])[answers[rows]]
    mean = np.bincount(entry, ratings) / raters
    # In order, a rating is the higher one in a pair with each before it, and else the lower.
    before = np.arange(len(rows)) - first[entry]
    after = raters[entry] - 1 - before
    pairs = raters * (raters - 1) // 2
    return Moments(
        unit=unit,
        row=rows[first],
        text=frame["_text"].to_numpy()[rows[first]],
        pairs=pairs,
        raters=raters,
        group=np.zeros_like(first),
        mean=mean,
        squares=np.bincount(entry, (ratings - mean[entry]) ** 2),
        gap=np.bincount(entry, ratings * (before - after)) / pairs,
    )


def with_partners(rows: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Those of the rows that share their unit with another of them."""
    return rows[np.bincount(units[rows])[units[rows]] > 1]


def compared(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the texts that have at least two annotators."""
    return frame[frame.groupby("_text")["_annotator"].transform("nunique") > 1]
