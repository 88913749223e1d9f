"""One arm's figures, each with how far every answer pulls it. Their intervals follow from that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.frame import Question
from analysis.statistics import label_sets
from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.grouping import pairs_within
from analysis.statistics.tally import with_partners


@dataclass(frozen=True)
class Figure:
    # NaN if it is undefined, and then `reason` says why.
    value: float
    n: int
    reason: str
    # Leaving out some of the rows moves the value by about their pulls, over the number left.
    rows: np.ndarray
    pulls: np.ndarray
    # Of a figure over pairs of answers. Where an annotator is left out and their partners stay,
    # the partners' side of each pair goes too.
    pulls_with_partners: np.ndarray | None = None
    # How many of those an answer has, on average.
    partners: float = 0


def undefined(reason: str, n: int = 0) -> Figure:
    return Figure(np.nan, n, reason, np.zeros(0, dtype=int), np.zeros(0))


def mean(values: np.ndarray, rows: np.ndarray) -> Figure:
    """`values` has an entry for each row of the frame, which is NaN where there is none."""
    rows = rows[~np.isnan(values[rows])]
    if not len(rows):
        return undefined("there are no answers")
    value = values[rows].mean()
    return Figure(value, len(rows), "", rows, values[rows] - value)


def alpha(frame: pd.DataFrame, question: Question, rows: np.ndarray) -> Figure:
    """Among these rows alone. A rating has the interval distance, whatever its type."""
    answers, values = frames.codes(frame, question)
    units = frames.units(frame, question.unit)
    rows = with_partners(rows[answers[rows] >= 0], units)
    if not len(rows):
        place = question.unit.removesuffix("s")
        return undefined(f"no two annotators of one arm answered the same {place}")
    unit, names = pd.factorize(units[rows])
    if question.is_rating:
        from_partners, from_all = _distances_of_ratings(values[answers[rows]], unit)
    else:
        from_partners, from_all = _distances_of_choices(question, values, answers[rows], unit)

    observed, expected = from_partners.mean(), from_all.mean()
    if expected < 1e-12:
        return undefined(NO_VARIATION, len(names))
    value = 1 - (1 - 1 / len(rows)) * observed / expected
    by_partners = (observed - from_partners) / expected
    # An answer stands on both sides of the pairs that chance is measured by.
    by_chance = 2 * observed * (from_all - expected) / expected**2
    pulls, partners = by_partners + by_chance, len(rows) / len(names) - 1
    return Figure(value, len(names), "", rows, pulls, pulls + by_partners, partners)


def _distances_of_ratings(ratings: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's mean distance from the others on its unit, and from all answers."""
    raters = np.bincount(unit)
    squares = (ratings - (np.bincount(unit, ratings) / raters)[unit]) ** 2
    from_partners = (raters[unit] * squares + np.bincount(unit, squares)[unit]) / (raters[unit] - 1)
    return from_partners, (ratings - ratings.mean()) ** 2 + ratings.var()


def _distances_of_choices(
    question: Question, members: np.ndarray, answers: np.ndarray, unit: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    used, answer, given = np.unique(answers, return_inverse=True, return_counts=True)
    # A cell is one answer on one unit.
    cells, cell, counts = np.unique(
        unit * len(used) + answer, return_inverse=True, return_counts=True
    )
    raters = np.bincount(unit)[unit]
    metric = question.metrics[0]
    if metric == "nominal":
        return (raters - counts[cell]) / (raters - 1), 1 - given[answer] / len(answers)

    unit_of_cell, answer_of_cell = np.divmod(cells, len(used))
    left, right = pairs_within(unit_of_cell)
    sets = members[used]
    apart = label_sets.distances(sets[answer_of_cell[left]], sets[answer_of_cell[right]], metric)
    summed = np.bincount(left, apart * counts[right], len(cells))
    summed = summed + np.bincount(right, apart * counts[left], len(cells))
    return summed[cell] / (raters - 1), label_sets.mean_distances(sets, given, metric)[answer]
