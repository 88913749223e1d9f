"""Fitting the model of the annotators to one question:

    answer = their bias + their range × their sensitivity × what the crowd sees in the part + error

Someone's range is the variance of their errors, against the crowd's. Whoever nearly always gives
one answer has a small range, and says as much by leaving it as others do.

What the crowd sees is alike in neighbouring parts, and so are one person's errors. Everything is
Gaussian, so each step has a closed form. A choice has one column of 0 and 1 for each option.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from results.consensus import spreads as spreading
from results.consensus.blocks import LONGEST, Answers, Block, arrange, sum_by
from results.consensus.spreads import Spreads

ROUNDS = 5
# The standard deviation of sensitivities, around 1, before any answer is seen.
SENSITIVITY_DOUBT = 0.6
# Ranges are drawn toward the crowd's with the weight of this many answers.
RANGE_WEIGHT = 100
# The variance that a part's place in its text is expected to explain.
TREND = 0.015


@dataclass(frozen=True)
class Crowd:
    """The fitted model. `back` leads from its directions to the question's columns."""

    centre: np.ndarray
    back: np.ndarray
    spreads: Spreads
    # Units by directions: what the crowd sees, and how unsure we are of it.
    seen: np.ndarray
    variance: np.ndarray
    people: "People"

    @property
    def means(self) -> np.ndarray:
        """Units by columns: the mean answer of everyone who might be asked."""
        return self.centre + self.seen @ self.back

    def in_columns(self, variances: np.ndarray) -> np.ndarray:
        return variances @ self.back**2

    def relative(self, variances: np.ndarray) -> np.ndarray:
        """For each unit, as a share of the variance of single answers.

        A choice varies most where the crowd is split, which a linear model does not know. So its
        variances are taken as such shares, and applied to each unit's own split.
        """
        return self.in_columns(variances).sum(axis=1) / (self.back**2).sum()

    def relative_by_column(self, variances: np.ndarray) -> np.ndarray:
        of_answers = (self.back**2).sum(axis=0)
        return self.in_columns(variances) / np.maximum(of_answers, 1e-12)

    def variance_removed(self, opinions: np.ndarray) -> np.ndarray:
        """Units by directions: how much less unsure so many more ordinary opinions make us."""
        weight = opinions[:, None] * self.variance
        return self.variance * (weight / (weight + self.spreads.disagreement))


class Evidence:
    """A block's answers, for each round. Arrays are by opinion or stretch, direction and part."""

    def __init__(
        self,
        block: Block,
        values: np.ndarray,
        weights: np.ndarray,
        trend: np.ndarray,
        spreads: Spreads,
    ):
        self.block = block
        self.given = block.gather(values).transpose(0, 2, 1)
        self.expected = trend[block.units].transpose(0, 2, 1)
        signal, noise = spreads.matrices(block.length)
        self.prior_precision, self.noise_precision = np.linalg.inv(signal), np.linalg.inv(noise)
        # A weight below 1 widens that answer's error, and a missing answer has the weight 0.
        self.scales = block.gather(np.sqrt(weights))
        self.products = self.scales[:, :, None] * self.scales[:, None, :]
        self.weighed_ones = self.weighed(np.ones_like(self.given))

    def weighed(self, values: np.ndarray) -> np.ndarray:
        """Each opinion's values times the precision of its errors."""
        scales = self.scales[:, None, :]
        by_direction = (scales * values).transpose(1, 0, 2) @ self.noise_precision
        return scales * by_direction.transpose(1, 0, 2)

    def parts_given(self, people: "People") -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of what the crowd sees in each stretch, given these people."""
        block, who = self.block, self.block.annotator
        sensitivity, slope = people.sensitivity[who, None, None], people.slope[who, None, None]
        weights = block.by_stretch(self.products * sensitivity * slope)
        covariance = np.linalg.inv(self.prior_precision + weights[:, None] * self.noise_precision)
        surprise = self.given - people.bias[who, :, None] - slope * self.expected[block.stretch]
        pull = block.by_stretch(sensitivity * self.weighed(surprise))
        return self.expected + np.einsum("tdpq,tdq->tdp", covariance, pull), covariance


class People:
    """Each annotator's estimates: a sum over a precision, both starting from the crowd's.

    They are worked out once, so read them only when all has been learnt.
    """

    def __init__(self, count: int, spreads: Spreads) -> None:
        self.bias_sum = np.zeros((count, len(spreads.bias)))
        self.bias_precision = np.tile(1 / spreads.bias, (count, 1))
        self.sensitivity_precision = np.full(count, 1 / SENSITIVITY_DOUBT**2)
        self.sensitivity_sum = self.sensitivity_precision.copy()
        self.range_precision = np.full(count, float(RANGE_WEIGHT))
        self.range_sum = self.range_precision.copy()

    @cached_property
    def bias(self) -> np.ndarray:
        return self.bias_sum / self.bias_precision

    @cached_property
    def sensitivity(self) -> np.ndarray:
        """1 follows the texts as the crowd does, and 0 not at all."""
        return np.maximum(self.sensitivity_sum / self.sensitivity_precision, 0)

    @cached_property
    def range(self) -> np.ndarray:
        return self.range_sum / self.range_precision

    @cached_property
    def slope(self) -> np.ndarray:
        return self.sensitivity * self.range

    def learn(
        self, evidence: Evidence, mean: np.ndarray, covariance: np.ndarray, before: "People"
    ) -> None:
        """Add what a block says, given its parts and the estimates of the round `before`."""
        block, who, count = evidence.block, evidence.block.annotator, len(self.range_sum)
        bias, slope, own_range = before.bias[who, :, None], before.slope[who], before.range[who]
        shown = mean[block.stretch]
        weighed = evidence.weighed(shown)
        doubts = np.einsum("tdpq,dpq->tpq", covariance, evidence.noise_precision)
        doubt = np.einsum("opq,opq->o", doubts[block.stretch], evidence.products)
        self.sensitivity_sum += np.bincount(who, _dot(evidence.given - bias, weighed), count)
        expected = (_dot(shown, weighed) + doubt) * own_range
        self.sensitivity_precision += np.bincount(who, expected, count)

        left_over = evidence.given - slope[:, None, None] * shown
        level = evidence.weighed_ones / own_range[:, None, None]
        self.bias_sum += sum_by(who, np.einsum("odp,odp->od", left_over, level), count)
        self.bias_precision += sum_by(who, level.sum(axis=2), count)

        errors = left_over - bias
        squares = _dot(errors, evidence.weighed(errors)) + slope**2 * doubt
        observations = (evidence.scales > 0).sum(axis=1) * mean.shape[1]
        self.range_sum += np.bincount(who, squares, count)
        self.range_precision += np.bincount(who, observations, count)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("odp,odp->o", first, second)


def fit(answers: Answers, values: np.ndarray, weights: np.ndarray) -> Crowd:
    """`values` has a row for each answer. The rounds alternate between parts and annotators."""
    centre = values.mean(axis=0)
    there, back = spreading.directions(answers, values - centre)
    values = (values - centre) @ there
    blocks, trend = arrange(answers), _trend(answers, values)
    spreads = spreading.estimate(blocks, values - trend[answers.unit])
    evidence = [Evidence(block, values, weights, trend, spreads) for block in blocks]

    # At first, each person's mean answer stands for their bias.
    people = People(answers.annotators, spreads)
    people.bias_sum += sum_by(answers.annotator, values, answers.annotators) / spreads.noise[:, 0]
    answered = np.bincount(answers.annotator, minlength=answers.annotators)
    people.bias_precision += answered[:, None] / spreads.noise[:, 0]
    seen, variance = trend.copy(), np.tile(spreads.signal[:, 0], (answers.units, 1))
    for _ in range(ROUNDS):
        before, people = people, People(answers.annotators, spreads)
        for each in evidence:
            mean, covariance = each.parts_given(before)
            seen[each.block.units] = mean.transpose(0, 2, 1)
            variance[each.block.units] = np.einsum("tdpp->tpd", covariance)
            people.learn(each, mean, covariance, before)
    return Crowd(centre, back, spreads, seen, variance, people)


def _trend(answers: Answers, values: np.ndarray) -> np.ndarray:
    """What is usual at each unit's place in its text: a smooth curve through the places' means."""
    place = np.minimum(answers.step, LONGEST - 1)
    opinions = np.bincount(answers.unit, minlength=answers.units)
    means = sum_by(answers.unit, values, answers.units) / np.maximum(opinions, 1)[:, None]
    counts, sums = np.bincount(place, opinions > 0, LONGEST), sum_by(place, means, LONGEST)
    # The first parts differ more from each other than late ones do.
    positions = np.log(np.arange(1, LONGEST + 1))
    distances = abs(np.subtract.outer(positions, positions))
    prior_precision = np.linalg.inv(TREND * np.exp(-distances / 3))
    curves = np.zeros_like(sums)
    for direction, scatter in enumerate(means[opinions > 0].var(axis=0)):
        precision = max(scatter, 1e-6) * prior_precision + np.diag(counts)
        curves[:, direction] = np.linalg.solve(precision, sums[:, direction])
    return curves[place]
