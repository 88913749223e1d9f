"""What further opinions are expected to be worth, for each unit."""

from collections.abc import Callable

import numpy as np
from scipy import special

from annotation.protocols.questions.base import Shape
from results.consensus.deciding import TINY, shares_of_each, shares_of_one
from results.consensus.model import Crowd


def of_next_opinion(shape: Shape, crowd: Crowd, coming: np.ndarray) -> np.ndarray:
    """For each unit, the share of the question's error that one more opinion is expected to remove.

    The error is that of all units together, once the opinions that are `coming` have arrived.
    """
    worth = WORTH[shape]
    of_those_coming = worth(crowd, crowd.variance_removed(coming))
    with_one_more = worth(crowd, crowd.variance_removed(coming + 1))
    of_asking_everyone = worth(crowd, crowd.variance)
    error = (of_asking_everyone - of_those_coming).sum()
    return (with_one_more - of_those_coming) / max(error, TINY)


def to_a_rating(crowd: Crowd, removed: np.ndarray) -> np.ndarray:
    """By how much the standard error falls."""
    before = crowd.in_columns(crowd.variance)[:, 0]
    after = crowd.in_columns(crowd.variance - removed)[:, 0]
    return np.sqrt(before) - np.sqrt(after)


def to_one_choice(crowd: Crowd, removed: np.ndarray) -> np.ndarray:
    """The added share of people who would agree with the label."""
    second, first = np.sort(shares_of_one(crowd), axis=1)[:, -2:].T
    gap = first - second
    variance_of_gap = first + second - gap**2
    return expected_overtaking(gap, np.sqrt(variance_of_gap * crowd.relative(removed)))


def to_many_choices(crowd: Crowd, removed: np.ndarray) -> np.ndarray:
    """The same, added up over the options. Each is a choice between yes and no."""
    yes = shares_of_each(crowd)
    no = 1 - yes
    movement = 2 * np.sqrt(yes * no * crowd.relative_by_column(removed))
    return expected_overtaking(abs(yes - no), movement).sum(axis=1)


def expected_overtaking(gap: np.ndarray, movement: np.ndarray) -> np.ndarray:
    """The expected lead of what is now `gap` behind, after a move of this standard deviation."""
    z = gap / np.maximum(movement, TINY)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return movement * (density - z * special.ndtr(-z))


# What it is worth to be rid of so much of each unit's variance.
WORTH: dict[Shape, Callable[[Crowd, np.ndarray], np.ndarray]] = {
    Shape.NUMBER: to_a_rating,
    Shape.OPTION: to_one_choice,
    Shape.OPTIONS: to_many_choices,
}
