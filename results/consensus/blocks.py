"""Answers arranged so that whole progressions can be worked on at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

# A longer progression is cut into stretches, since the work grows with the cube of the length.
LONGEST = 24
# In one block. Larger arrays take longer for each answer, since their memory is not used again.
MOST_STRETCHES = 1000


class Answers(NamedTuple):
    """Who answered where, one entry per answer. All codes count from 0.

    A case is one text and experiencer. A unit is one part of a case, and units are numbered
    case by case, part by part.
    """

    unit: np.ndarray
    annotator: np.ndarray
    # For each unit.
    case: np.ndarray
    annotators: int

    @property
    def units(self) -> int:
        return len(self.case)

    @property
    def step(self) -> np.ndarray:
        """Each unit's place in its case."""
        return np.arange(self.units) - np.searchsorted(self.case, self.case)

    def only(self, rows: np.ndarray) -> "Answers":
        return self._replace(unit=self.unit[rows], annotator=self.annotator[rows])


@dataclass(frozen=True)
class Block:
    """Some stretches of one length, and the opinions on them."""

    # Stretches by parts.
    units: np.ndarray
    # Opinions by parts: an index into the answers, or -1 where the annotator gave none.
    rows: np.ndarray
    # For each opinion.
    stretch: np.ndarray
    annotator: np.ndarray
    # Stretches by opinions, to add up the opinions on each stretch.
    members: sparse.csr_array

    @property
    def length(self) -> int:
        return self.units.shape[1]

    def by_stretch(self, values: np.ndarray) -> np.ndarray:
        sums = self.members @ values.reshape(len(values), values[0].size)
        return sums.reshape(len(self.units), *values.shape[1:])

    def gather(self, values: np.ndarray) -> np.ndarray:
        """Values per answer as opinions by parts, with 0 where there is no answer."""
        gathered = values[self.rows]
        gathered[self.rows < 0] = 0
        return gathered


def arrange(answers: Answers) -> list[Block]:
    is_start = answers.step % LONGEST == 0
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=answers.units)
    stretch_of_answer = np.cumsum(is_start)[answers.unit] - 1
    by_stretch = np.argsort(stretch_of_answer, kind="stable")
    blocks = []
    for length in np.unique(lengths):
        of_length = by_stretch[lengths[stretch_of_answer[by_stretch]] == length]
        stretches, first_rows = np.unique(stretch_of_answer[of_length], return_index=True)
        if len(stretches):
            for rows in np.split(of_length, first_rows[MOST_STRETCHES::MOST_STRETCHES]):
                blocks.append(_block(answers, rows, starts[stretch_of_answer[rows]], length))
    return blocks


def _block(answers: Answers, rows: np.ndarray, start_of_row: np.ndarray, length: int) -> Block:
    """`start_of_row` is the first unit of each row's stretch."""
    starts, stretch_of_row = np.unique(start_of_row, return_inverse=True)
    pairs = stretch_of_row * answers.annotators + answers.annotator[rows]
    opinions, opinion_of_row = np.unique(pairs, return_inverse=True)
    grid = np.full((len(opinions), length), -1)
    grid[opinion_of_row, answers.unit[rows] - start_of_row] = rows
    stretch, annotator = np.divmod(opinions, answers.annotators)
    members = sparse.csr_array((np.ones(len(opinions)), (stretch, np.arange(len(opinions)))))
    return Block(starts[:, None] + np.arange(length), grid, stretch, annotator, members)


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Adds up the rows of a matrix by group."""
    sums = np.zeros((size, values.shape[1]))
    for column in range(values.shape[1]):
        sums[:, column] = np.bincount(groups, values[:, column], size)
    return sums


def sum_of_others(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row of a matrix, the sum of the other rows in its group."""
    return sum_by(groups, values, groups.max() + 1)[groups] - values
