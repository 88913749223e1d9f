"""Intraclass correlations, under the names of Shrout and Fleiss (1979).

The one-way forms, "1,1" and "1,k", suit a crowd, where each unit has annotators of its own. The
two-way forms need the same annotators on every unit: "2" counts it against them if one rates higher
than another throughout, and "3" does not.
"""

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import Intraclass
from analysis.frame import Question
from analysis.statistics.estimates import number
from analysis.statistics.resampling import Resampler, Term, estimates, terms_of
from analysis.statistics.tally import Moments, with_partners

FORMS = ("1,1", "1,k", "2,1", "2,k", "3,1", "3,k")
UNDEFINED = "it needs two units that differ in their mean rating"
SUMS = 6


def intraclass(
    frame: pd.DataFrame, question: Question, units: Moments, resampler: Resampler
) -> Intraclass:
    total = units.raters * units.mean
    ones = np.ones(len(total))
    amounts = [ones, units.raters, units.raters**2, total, total * units.mean, units.squares]
    terms = terms_of(units.text, units.group, 1, amounts)
    sums = SUMS
    if by_annotator := _by_annotator(frame, question):
        terms.append(by_annotator)
        sums += int(units.raters[0])

    draws = resampler.draws(terms, sums, _statistic)
    forms = len(draws) - 1
    n, texts = units.unit_counts.repeat(forms), units.text_counts.repeat(forms)
    figures = estimates(draws[1:], n, texts, units.unit, UNDEFINED)
    return {"raters": number(draws[0, 0]), "forms": dict(zip(FORMS, figures, strict=False))}


def _by_annotator(frame: pd.DataFrame, question: Question) -> Term | None:
    """A sum of ratings for each annotator, if all of them rated every compared unit."""
    ratings, units = frame[question.key].to_numpy(), frames.units(frame, question.unit)
    rows = with_partners(np.flatnonzero(~np.isnan(ratings)), units)
    annotator, everyone = pd.factorize(frame["_annotator"].to_numpy()[rows])
    if not len(rows) or len(rows) != len(everyone) * len(pd.unique(units[rows])):
        return None
    return frame["_text"].to_numpy()[rows], SUMS + annotator, ratings[rows] - question.min


def _statistic(sums: np.ndarray) -> np.ndarray:
    """k, and then the forms, from the mean squares of an analysis of variance."""
    units, n, raters_squared, total, mean_squares, squares = sums[:SUMS]
    k = (n - raters_squared / n) / (units - 1)
    spread = mean_squares - total**2 / n
    # Rounding leaves a trace of spread where all units have the same mean.
    between = np.where(spread > 1e-11 * mean_squares, spread, 0) / (units - 1)
    within = squares / (n - units)
    found = [k, (between - within) / (between + (k - 1) * within), 1 - within / between]

    by_annotator = sums[SUMS:]
    if len(by_annotator):
        of_annotators = ((by_annotator - by_annotator.mean(axis=0)) ** 2).sum(axis=0) / units
        error = (squares - of_annotators) / ((units - 1) * (k - 1))
        bias = (of_annotators / (k - 1) - error) / units
        signal = between - error
        found += [signal / (between + (k - 1) * error + k * bias), signal / (between + bias)]
        found += [signal / (between + (k - 1) * error), signal / between]
    return np.vstack(found)
