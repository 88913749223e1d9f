"""How closely each person follows the texts, and how they differ everywhere.

The model's own estimate of what the crowd sees includes the person's answers, so it would find
that someone without a partner agrees with themselves. Here they meet only what the others saw.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from results.annotators.answered import FEWEST_PEOPLE, Answered, group_sizes, ratio
from results.consensus.blocks import sum_by, sum_of_others
from results.consensus.model import Crowd
from results.consensus.opinions import Opinions

TINY = 1e-9
# Continuity is judged on this many steps at least, and where the median person's correlation of
# neighbouring answers is at least this.
FEWEST_STEPS, LEAST_LIKENESS = 8, 0.1
# The standard deviation of continuity among careful people, however much they do.
CONTINUITY_VARIES = 0.3


class Estimate(NamedTuple):
    """By person."""

    value: np.ndarray
    error: np.ndarray

    def drawn_toward(self, usual: float, doubt: float) -> "Estimate":
        weight = doubt**2 / (doubt**2 + self.error**2)
        return Estimate(usual + weight * (self.value - usual), self.error * np.sqrt(weight))


class Compared(NamedTuple):
    """The answers to one question that have a partner, in the model's directions.

    Each person's level is taken out of both sides, and their range out of their own.
    """

    who: np.ndarray
    rows: np.ndarray
    own: np.ndarray
    others: np.ndarray


def compared(answered: Answered, crowd: Crowd) -> Compared:
    who, people = answered.answers.annotator, crowd.people
    given = (answered.values - crowd.centre) @ np.linalg.pinv(crowd.back)
    signal, noise = crowd.spreads.signal[:, 0], crowd.spreads.noise[:, 0]
    weight = people.sensitivity[who, None] / noise
    pull = sum_of_others(answered.answers.unit, weight * (given - people.bias[who]))
    certainty = sum_of_others(answered.answers.unit, weight * people.slope[who, None])
    seen = pull / (1 / signal + certainty)

    shared = answered.partners > 0
    who = who[shared]
    # A direction in which people agree says more about who follows the texts.
    scale = 1 / np.sqrt(noise)
    own = scale * standardised(who, given[shared])
    others = scale * without_level(who, seen[shared])
    return Compared(who, answered.rows[shared], own, others)


def without_level(who: np.ndarray, values: np.ndarray) -> np.ndarray:
    counts = np.bincount(who)
    return values - sum_by(who, values, len(counts))[who] / counts[who, None]


def standardised(who: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each person's get a mean of 0, and a variance of 1 unless they are all the same."""
    centred = without_level(who, values)
    variance = np.bincount(who, (centred**2).mean(axis=1))[who] / np.bincount(who)[who]
    return centred / np.sqrt(np.maximum(variance, TINY))[:, None]


def following(opinions: Opinions, questions: Sequence[Compared]) -> Estimate:
    """The slope of their answers on the others': 1 is as the crowd, and 0 not at all.

    NaN for someone with nothing to compare.
    """
    answers = opinions.answers
    who, people = answers.annotator, answers.annotators
    products, squares = np.zeros((2, len(who)))
    for each in questions:
        products[each.rows] += (each.own * each.others).sum(axis=1)
        squares[each.rows] += (each.others**2).sum(axis=1)
    information = np.bincount(who, squares, people)
    information[information < TINY] = np.nan
    slope = np.bincount(who, products, people) / information

    # One misreading spoils all answers to a part, and may last through a text. So errors are added
    # up by part and by text before they are squared, and the largest of three variances is taken.
    errors = products - slope[who] * squares
    by_part = np.bincount(who, errors**2, people)
    text = opinions.text_of_unit[answers.unit]
    opinions_given, opinion = np.unique(text * people + who, return_inverse=True)
    by_text = np.bincount(opinions_given % people, np.bincount(opinion, errors) ** 2, people)
    if_independent = information
    variance = np.maximum.reduce([by_part, by_text, if_independent])
    return Estimate(slope, np.sqrt(variance) / information)


def continuity(opinions: Opinions, questions: Sequence[Answered]) -> Estimate:
    """How alike their answers to neighbouring parts are: 1 is as the median person's.

    Random answers have none, which shows without any partner.
    """
    who, people = opinions.answers.annotator, opinions.answers.annotators
    products, pairs = np.zeros((2, len(who)))
    for answered in questions:
        own = standardised(answered.answers.annotator, answered.values)
        earlier, later = answered.steps
        likeness = (own[earlier] * own[later]).mean(axis=1)
        # Taking out someone's mean makes even random answers a little unlike one another.
        by_chance = -1 / (group_sizes(answered.answers.annotator)[later] - 1)
        varies = own[later].any(axis=1)
        products[answered.rows[later]] += varies * (likeness - by_chance)
        pairs[answered.rows[later]] += varies
    counts = np.bincount(who, pairs, people)
    found = ratio(np.bincount(who, products, people), counts)
    errors = np.nan_to_num(products - pairs * found[who])
    error = ratio(np.sqrt(np.bincount(who, errors**2, people)), counts)
    is_telling = np.bincount(who, pairs > 0, people) >= FEWEST_STEPS
    usual = np.median(found[is_telling]) if is_telling.sum() >= FEWEST_PEOPLE else 0
    if usual < LEAST_LIKENESS:
        return Estimate(*np.full((2, people), np.nan))
    found[~is_telling] = np.nan
    return Estimate(found / usual, np.hypot(error / usual, CONTINUITY_VARIES))


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """NaN for someone who has none of them."""
    values = np.array([each.value for each in estimates])
    weights = np.array([1 / each.error**2 for each in estimates])
    weights[np.isnan(values)] = 0
    total = weights.sum(axis=0)
    value = ratio(np.nansum(weights * values, axis=0), total)
    return Estimate(value, np.sqrt(ratio(np.ones(len(total)), total)))


def chance_if_unrelated(questions: Sequence[Compared], people: np.ndarray) -> np.ndarray:
    """For each of `people`, how likely chance is to tie their answers so closely to the others'.

    Any tie counts: also that of someone who reads a scale backwards, or swaps two labels. This is
    the RV test, with a chi-squared curve fitted to its mean and variance.
    """
    found, mean, variance = np.zeros((3, len(people)))
    for each in questions:
        order = np.argsort(each.who, kind="stable")
        starts = np.searchsorted(each.who[order], people)
        ends = np.searchsorted(each.who[order], people, side="right")
        for place in np.flatnonzero(ends - starts > 1):
            rows = order[starts[place] : ends[place]]
            own, others, freedom = each.own[rows], each.others[rows], len(rows) - 1
            of_own, of_others = own.T @ own, others.T @ others
            found[place] += ((own.T @ others) ** 2).sum()
            mean[place] += of_own.trace() * of_others.trace() / freedom
            variance[place] += 2 * (of_own**2).sum() * (of_others**2).sum() / freedom**2
    scale = ratio(variance, 2 * mean)
    return np.nan_to_num(special.chdtrc(ratio(mean, scale), ratio(found, scale)), nan=1)


def bias(answered: Answered, crowd: Crowd) -> Estimate:
    """People by columns, in the question's own units: points, or shares of answers."""
    answers, people = answered.answers, crowd.people
    of_prior = 1 / crowd.spreads.bias
    of_answers = np.maximum(people.bias_precision - of_prior, TINY)
    # The model's precision takes the texts as known. What is unsure about them does not average
    # out within a text, only between texts.
    who, (_, later) = answers.annotator, answered.steps
    counts = np.bincount(who, minlength=answers.annotators)
    progressions = counts - np.bincount(who[later], minlength=answers.annotators)
    unsure = sum_by(who, crowd.variance[answers.unit], answers.annotators)
    of_texts = unsure / np.maximum(counts * progressions, 1)[:, None]
    variance = 1 / (of_prior + 1 / (1 / of_answers + of_texts))
    value = people.bias @ crowd.back
    value[counts == 0] = np.nan
    return Estimate(value, np.sqrt(crowd.in_columns(variance)))
