"""Answers arranged so that whole progressions can be worked on at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

# A longer progression is cut into stretches, since the work grows with the cube of the length.
LONGEST = 24


class Answers(NamedTuple):
    """Who answered where, one entry per answer. All codes count from 0.

    A case is one text and experiencer. A unit is one part of a case, and units are numbered case by case, part by part.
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
    """The stretches of one length, and the opinions on them."""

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
    place = answers.step % LONGEST
    starts = np.flatnonzero(place == 0)
    lengths = np.diff(starts, append=answers.units)
    stretch_of_unit = np.cumsum(place == 0) - 1
    stretch_of_answer = stretch_of_unit[answers.unit]
    blocks = []
    for length in np.unique(lengths):
        stretches = np.flatnonzero(lengths == length)
        mine = np.flatnonzero(lengths[stretch_of_answer] == length)
        local = np.searchsorted(stretches, stretch_of_answer[mine])
        opinions, opinion = np.unique(
            local * answers.annotators + answers.annotator[mine], return_inverse=True
        )
        rows = np.full((len(opinions), length), -1)
        rows[opinion, place[answers.unit[mine]]] = mine
        stretch, annotator = np.divmod(opinions, answers.annotators)
        places = stretch, np.arange(len(opinions))
        members = sparse.csr_array(
            (np.ones(len(opinions)), places), shape=(len(stretches), len(opinions))
        )
        if len(opinions):
            blocks.append(
                Block(
                    starts[stretches, None] + np.arange(length), rows, stretch, annotator, members
                )
            )
    return blocks


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Adds up the rows of a matrix by group."""
    sums = np.zeros((size, values.shape[1]))
    for column in range(values.shape[1]):
        sums[:, column] = np.bincount(groups, values[:, column], size)
    return sums


def sum_of_others(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row of a matrix, the sum of the other rows in its group."""
    return sum_by(groups, values, groups.max() + 1)[groups] - values
