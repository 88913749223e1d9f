"""One question's answers, in the forms that the figures about annotators start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.protocols.questions.base import Question, Shape
from results.consensus.blocks import Answers
from results.consensus.model import Crowd
from results.consensus.opinions import Opinions

# With fewer people, nobody's way is the usual one.
FEWEST_PEOPLE = 3


@dataclass
class Answered:
    """Arrays have an entry for each answer that was given."""

    question: Question
    answers: Answers
    values: np.ndarray
    # Where each stands among the rows of all questions.
    rows: np.ndarray
    crowd: Crowd | None

    @classmethod
    def of(cls, opinions: Opinions, question: Question) -> "Answered":
        asked = opinions.asked(question)
        given = ~np.isnan(asked.values[:, 0])
        crowd = opinions.judged[question.key].crowd
        return cls(
            question, asked.answers.only(given), asked.values[given], asked.rows[given], crowd
        )

    @property
    def is_rating(self) -> bool:
        return self.question.shape is Shape.NUMBER

    @cached_property
    def code(self) -> np.ndarray:
        """Equal for equal answers."""
        if self.is_rating:
            return np.unique(self.values[:, 0], return_inverse=True)[1]
        ticks = np.packbits(self.values == 1, axis=1)
        return np.unique(ticks.view(f"S{ticks.shape[1]}")[:, 0], return_inverse=True)[1]

    @cached_property
    def partners(self) -> np.ndarray:
        """How many others answered for the same unit."""
        return group_sizes(self.answers.unit) - 1

    @cached_property
    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The earlier and the later of every two answers that follow in someone's progression."""
        who, case = self.answers.annotator, self.answers.case[self.answers.unit]
        order = np.lexsort((self.answers.unit, who))
        earlier, later = order[:-1], order[1:]
        follows = (who[earlier] == who[later]) & (case[earlier] == case[later])
        return earlier[follows], later[follows]

    def by_person(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.answers.annotator, amounts, self.answers.annotators)

    def with_code(self, groups: np.ndarray) -> np.ndarray:
        """Smaller groups, of those in each group who gave the same answer."""
        return np.unique(groups * (self.code.max() + 1) + self.code, return_inverse=True)[1]


def group_sizes(groups: np.ndarray) -> np.ndarray:
    """For each entry, the size of its group."""
    return np.bincount(groups)[groups]


def ratio(amounts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """NaN where the count is 0."""
    return np.divide(amounts, counts, out=np.full(amounts.shape, np.nan), where=counts > 0)
