"""The parts on which reliable people disagree most."""

from typing import NamedTuple

import numpy as np

from annotation.protocols.questions.base import Value
from results.annotators.answered import Answered
from results.consensus.blocks import sum_by
from results.consensus.questions import as_values

LISTED = 20
# Each part's variance is drawn toward the usual one with the weight of this many people, so that
# a split among six stands above a split between two.
USUAL_WEIGHT = 2


class Split(NamedTuple):
    # One of its rows, among those of all questions.
    row: int
    disagreement: float
    answers: list[tuple[Value, int]]


def splits(answered: Answered, is_reliable: np.ndarray) -> list[Split]:
    """The widest first. A strict and a lenient rater do not disagree, so biases are taken out."""
    theirs = np.flatnonzero(is_reliable[answered.answers.annotator])
    answers, given = answered.answers.only(theirs), answered.values[theirs]
    values = given.astype(float)
    if answered.is_rating and answered.crowd:
        values -= (answered.crowd.people.bias @ answered.crowd.back)[answers.annotator]
    counts = np.bincount(answers.unit, minlength=answers.units)
    freedom = np.maximum(counts - 1, 0)
    kinds_of_answer = np.unique(np.column_stack([answers.unit, answered.code[theirs]]), axis=0)
    differ = np.flatnonzero(np.bincount(kinds_of_answer[:, 0]) > 1)
    if not len(differ):
        return []

    means = sum_by(answers.unit, values, answers.units) / np.maximum(counts, 1)[:, None]
    deviations = ((values - means[answers.unit]) ** 2).sum(axis=1)
    squares = np.bincount(answers.unit, deviations, answers.units)
    usual = squares.sum() / freedom.sum()
    drawn = (squares + USUAL_WEIGHT * usual) / (freedom + USUAL_WEIGHT)
    found = []
    for unit in differ[np.argsort(-drawn[differ], kind="stable")[:LISTED]]:
        here = answers.unit == unit
        row = answered.rows[theirs[here][0]]
        disagreement = squares[unit] / freedom[unit] / usual
        found.append(Split(int(row), float(disagreement), tally(answered, given[here])))
    return found


def tally(answered: Answered, given: np.ndarray) -> list[tuple[Value, int]]:
    """Ratings from the lowest, and choices from the commonest."""
    distinct, counts = np.unique(given, axis=0, return_counts=True)
    tallied = list(zip(as_values(answered.question, distinct), counts.tolist(), strict=True))
    return tallied if answered.is_rating else sorted(tallied, key=lambda each: -each[1])
