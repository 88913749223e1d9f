"""How near each person's answers are to their partners', as review counts it for one assignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from results.annotators.answered import Answered, group_sizes, ratio


class Agreement(NamedTuple):
    """By person, over every answer with every partner. NaN for someone who has none."""

    same_choice: np.ndarray
    scale_gap: np.ndarray


def agreement(questions: Sequence[Answered], people: int) -> Agreement:
    matches, choices, gaps, ratings = np.zeros((4, people))
    for answered in questions:
        comparisons = answered.by_person(answered.partners)
        if answered.is_rating:
            gaps += answered.by_person(gaps_to_partners(answered))
            ratings += comparisons
        else:
            alike = group_sizes(answered.with_code(answered.answers.unit)) - 1
            matches += answered.by_person(alike)
            choices += comparisons
    return Agreement(ratio(matches, choices), ratio(gaps, ratings))


def gaps_to_partners(answered: Answered) -> np.ndarray:
    """For each rating, the sum of its distances. Sorting saves going through all pairs."""
    order = np.lexsort((answered.values[:, 0], answered.answers.unit))
    unit, rating = answered.answers.unit[order], answered.values[order, 0].astype(float)
    place = np.arange(len(order))
    start, end = np.searchsorted(unit, unit), np.searchsorted(unit, unit, side="right")
    running = np.concatenate([[0], np.cumsum(rating)])
    to_lower = rating * (place - start) - (running[place] - running[start])
    to_higher = (running[end] - running[place]) - rating * (end - place)
    gaps = np.empty(len(order))
    gaps[order] = to_lower + to_higher
    return gaps
