"""How much of the answers' variance is about the texts, and how much is the annotators' own.

Products of two people's answers show the first, and products of one person's answers show both.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from results.consensus.blocks import LONGEST, Answers, Block, sum_of_others

LAGS = np.arange(LONGEST)
# How quickly likeness may fade from one part to the next.
FADINGS = (0.2, 0.35, 0.5, 0.65, 0.8)
# However alike its neighbours look, a part keeps this share of its variance to itself.
LEAST_OWN = 0.1
LEAST_SIGNAL, LEAST_NOISE, LEAST_BIAS = 0.01, 0.02, 0.005

# Estimates from little data are drawn toward these usual values. Each weighs as many observations.
USUAL_SIGNAL, USUAL_SIGNAL_WEIGHT = 0.4, 20
USUAL_BIAS, USUAL_BIAS_WEIGHT = 0.05, 10
# The correlation of parts that are 1, 2, … apart, and how far a study may be from that.
USUAL_LIKENESS, LIKENESS_DOUBT = 0.15 + 0.5 ** (LAGS[1:] + 1), 0.2


@dataclass(frozen=True)
class Spreads:
    """For each direction, the covariance of parts that are 0, 1, 2, … apart."""

    signal: np.ndarray
    noise: np.ndarray
    # For each direction, the variance of the annotators' biases.
    bias: np.ndarray

    @property
    def disagreement(self) -> np.ndarray:
        """The variance of different people's answers to one part."""
        return self.noise[:, 0] + self.bias

    def matrices(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        lags = abs(LAGS[:length, None] - LAGS[:length])
        return self.signal[:, lags], self.noise[:, lags]


def directions(answers: Answers, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mixes of the columns that are unrelated, in what annotators share and in what they do not.

    Each has a variance of 1, and can be modelled alone. Returns the matrices there and back.
    """
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    varies = variances > 1e-9 * max(variances.max(), 1e-9)
    deviations, axes = np.sqrt(variances[varies]), axes[:, varies]
    if not varies.any():
        return axes, axes.T
    white = centred @ (axes / deviations)
    shared = white.T @ _mean_of_others(answers.unit, white)
    _, turn = np.linalg.eigh(shared + shared.T)
    return (axes / deviations) @ turn, turn.T @ (axes * deviations).T


def estimate(blocks: list[Block], values: np.ndarray) -> Spreads:
    """`values` has a row for each answer and a column for each direction."""
    width = values.shape[1]
    own, between = np.zeros((2, LONGEST, width + 1))
    means = []
    # A last column of ones counts the pairs.
    counted = np.column_stack([values, np.ones(len(values))])
    for block in blocks:
        given = block.gather(counted)
        # Each opinion weighs the same, however many partners it has.
        partners = np.maximum(np.bincount(block.stretch)[block.stretch] - 1, 1)
        others = (block.by_stretch(given)[block.stretch] - given) / partners[:, None, None]
        for lag in range(block.length):
            earlier = given[:, : block.length - lag]
            own[lag] += np.einsum("opd,opd->d", earlier, given[:, lag:])
            between[lag] += np.einsum("opd,opd->d", earlier, others[:, lag:])
        sums = given.sum(axis=1)
        means.append(sums[:, :-1] / sums[:, -1:])

    bias = _bias(np.concatenate([block.annotator for block in blocks]), np.concatenate(means))
    signal, noise = np.zeros((2, width, LONGEST))
    for direction in range(width):
        signal[direction] = _signal(between[:, direction], between[:, -1])
        total = own[:, direction] / np.maximum(own[:, -1], 1)
        rest = total - signal[direction] - bias[direction]
        noise[direction] = _curve(max(rest[0], LEAST_NOISE), rest[1:], own[1:, -1])
    return Spreads(signal, noise, bias)


def _mean_of_others(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of the other rows in its group, or 0 if it is alone."""
    others = np.bincount(groups)[groups] - 1
    return sum_of_others(groups, values) / np.maximum(others, 1)[:, None]


def _bias(annotator: np.ndarray, means: np.ndarray) -> np.ndarray:
    """What one person's opinions on different texts have in common."""
    products = (means * _mean_of_others(annotator, means)).sum(axis=0)
    count = (np.bincount(annotator)[annotator] > 1).sum()
    found = (products + USUAL_BIAS * USUAL_BIAS_WEIGHT) / (count + USUAL_BIAS_WEIGHT)
    return np.maximum(found, LEAST_BIAS)


def _signal(products: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    size = (products[0] + USUAL_SIGNAL * USUAL_SIGNAL_WEIGHT) / (pairs[0] + USUAL_SIGNAL_WEIGHT)
    size = max(size, LEAST_SIGNAL)
    # The weaker the signal, the more pairs it takes to tell how it fades.
    weight = 1 / (LIKENESS_DOUBT * size) ** 2
    apart = (products[1:] + weight * size * USUAL_LIKENESS) / (pairs[1:] + weight)
    return _curve(size, apart, pairs[1:])


def _curve(variance: float, apart: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The closest sum of three covariances: a part's own, one that fades, and one that lasts."""
    weights, curves = np.sqrt(pairs + 1e-6), []
    for fading in FADINGS:
        shapes = np.column_stack([fading**LAGS, np.ones(LONGEST)])
        sizes, _ = optimize.nnls(shapes[1:] * weights[:, None], apart * weights)
        room = (1 - LEAST_OWN) * variance
        curves.append(shapes @ sizes * room / max(sizes.sum(), room))
    best = min(curves, key=lambda curve: np.linalg.norm((curve[1:] - apart) * weights))
    best[0] = variance
    return best
