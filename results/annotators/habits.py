"""How much each person's answers vary, beside how much the others' do."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from results.annotators.answered import FEWEST_PEOPLE, Answered, group_sizes, ratio


class Variation(NamedTuple):
    """By person, over all questions: how often they varied, out of how many chances."""

    times: np.ndarray
    chances: np.ndarray
    # How often the median person would have.
    usual: np.ndarray


# For each answer: 1 if it varies, 0 if it does not, and NaN if it could not.
Varies = Callable[[Answered], np.ndarray]


def from_the_part_before(answered: Answered) -> np.ndarray:
    earlier, later = answered.steps
    varies = np.full(len(answered.rows), np.nan)
    varies[later] = answered.code[earlier] != answered.code[later]
    return varies


def from_their_favourite(answered: Answered) -> np.ndarray:
    who = answered.answers.annotator
    group = answered.with_code(who)
    # Of two answers that they gave equally often, only one may be the favourite.
    rank = group_sizes(group) * len(group) + group
    highest = np.zeros(answered.answers.annotators, dtype=rank.dtype)
    np.maximum.at(highest, who, rank)
    return (rank != highest[who]).astype(float)


def variation(questions: Sequence[Answered], people: int, varies: Varies) -> Variation:
    times, chances, usual = np.zeros((3, people))
    for answered in questions:
        varied = varies(answered)
        own_times = answered.by_person(np.nan_to_num(varied))
        own_chances = answered.by_person(~np.isnan(varied))
        if np.count_nonzero(own_chances) >= FEWEST_PEOPLE:
            times += own_times
            chances += own_chances
            usual += own_chances * np.nanmedian(ratio(own_times, own_chances))
    return Variation(times, chances, usual)
