"""From a fitted crowd to a label for each part, with how unsure it is and what another opinion would be worth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from results.consensus.model import Crowd

# Labels are as varied as the majorities of this many people would be. The likeliest label alone would be the
# commonest one nearly everywhere.
PANEL = 7
# No option's odds are raised or lowered by more than this to get there.
MOST_TILT = 2.5
# In a small study, counts this far from the expected ones are left alone.
SLACK = 5
PAIRS_AT_ONCE = 2_000_000


class Verdict(NamedTuple):
    """One entry, or one row, for each unit."""

    # A rating, or for a choice whether each option is in the label.
    label: np.ndarray
    # For a choice, the share of people who would choose each option.
    shares: np.ndarray | None
    # A rating's standard error, or the chance that most people would give another label.
    uncertainty: np.ndarray
    # How much better one more opinion is expected to make the label: a share of the standard error that it
    # removes, or the added share of people who would agree with the label.
    gain: np.ndarray


def rating(crowd: Crowd, low: float, high: float) -> Verdict:
    variance = crowd.in_columns(crowd.variance)[:, 0]
    remaining = variance - crowd.in_columns(crowd.variance_removed)[:, 0]
    gain = (np.sqrt(variance) - np.sqrt(remaining)) / (high - low)
    return Verdict(crowd.means[:, 0].clip(low, high), None, np.sqrt(variance), gain)


def one_choice(crowd: Crowd, chosen: np.ndarray) -> Verdict:
    """`chosen` says which options anyone chose for each unit. The label is always one of those."""
    shares = crowd.means.clip(1e-4, None)
    shares /= shares.sum(axis=1, keepdims=True)
    # Disagreement is largest where the crowd is split, so variances are given as shares of a single answer's.
    total = max(crowd.in_columns(np.ones(len(crowd.back))).sum(), 1e-12)
    doubt = crowd.in_columns(crowd.variance).sum(axis=1) / total
    removed = crowd.in_columns(crowd.variance_removed).sum(axis=1) / total

    by_panel = _chances_of_winning(shares, doubt + (1 - doubt) / PANEL)
    label = _as_varied_as(by_panel, chosen)
    units = np.arange(len(label))
    uncertainty = 1 - _chances_of_winning(shares, doubt)[units, label]

    second, first = np.sort(shares, axis=1)[:, -2:].T
    gap = first - second
    gain = _expected_overtaking(gap, np.sqrt(removed * (first + second - gap**2)))
    return Verdict(np.eye(shares.shape[1], dtype=bool)[label], shares, uncertainty, gain)


def many_choices(
    crowd: Crowd, chosen: np.ndarray, exclusive: Sequence[int], required: bool
) -> Verdict:
    """Each option is in the label or not. `exclusive` are the places of those that go with no other."""
    shares = crowd.means.clip(1e-4, 1 - 1e-4)
    split = shares * (1 - shares)
    total = np.maximum(crowd.in_columns(np.ones(len(crowd.back))), 1e-12)
    doubt = np.maximum(crowd.in_columns(crowd.variance) / total, 1e-9)

    by_panel = special.ndtr((shares - 0.5) / np.sqrt(split * (doubt + (1 - doubt) / PANEL)))
    label = np.zeros(shares.shape, dtype=bool)
    for option, chance in enumerate(by_panel.T):
        possible = np.column_stack([np.ones(len(chance), dtype=bool), chosen[:, option]])
        label[:, option] = _as_varied_as(np.column_stack([1 - chance, chance]), possible) == 1

    best = np.eye(shares.shape[1], dtype=bool)[np.where(chosen, shares, -1).argmax(axis=1)] & chosen
    if required:
        is_empty = ~label.any(axis=1)
        label[is_empty] = best[is_empty]
    is_torn = label[:, list(exclusive)].any(axis=1) & (label.sum(axis=1) > 1)
    label[np.ix_(is_torn, exclusive)] = False
    label[is_torn & best[:, list(exclusive)].any(axis=1)] = False
    label[is_torn] |= best[is_torn]

    by_most = special.ndtr((shares - 0.5) / np.sqrt(split * doubt))
    uncertainty = 1 - np.where(label, by_most, 1 - by_most).prod(axis=1)
    movement = 2 * np.sqrt(split * crowd.in_columns(crowd.variance_removed) / total)
    return Verdict(
        label, shares, uncertainty, _expected_overtaking(abs(2 * shares - 1), movement).sum(axis=1)
    )


def _chances_of_winning(shares: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """That each option comes out on top, from its chances against each other one.

    `variance` is that of the shares, as a share of a single answer's.
    """
    chances, size = np.zeros_like(shares), max(1, PAIRS_AT_ONCE // shares.shape[1] ** 2)
    for start in range(0, len(shares), size):
        some = slice(start, start + size)
        own, other = shares[some, :, None], shares[some, None, :]
        deviation = np.sqrt((own + other - (own - other) ** 2) * variance[some, None, None] + 1e-12)
        # With the factor 1.7, the logistic curve is within a hundredth of the normal one.
        odds_against = np.exp(np.minimum(1.7 * (other - own) / deviation, 50))
        chances[some] = 1 / odds_against.sum(axis=2)
    return chances / chances.sum(axis=1, keepdims=True)


def _as_varied_as(chances: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """The likeliest labels, after tilting the odds so that each label is about as common as it is expected to be."""
    options, rounds = chances.shape[1], 40
    scores = np.where(possible, np.log(chances + 1e-300), -np.inf)
    is_open = possible.sum(axis=1) > 1
    settled = np.bincount(scores[~is_open].argmax(axis=1), minlength=options)
    open_scores, wanted, tilt = scores[is_open], chances.sum(axis=0), np.zeros(options)
    for done in range(rounds):
        counts = settled + np.bincount((open_scores + tilt).argmax(axis=1), minlength=options)
        tilt += 0.3 * (1 - done / rounds) * np.log((wanted + SLACK) / (counts + SLACK))
        tilt = tilt.clip(-np.log(MOST_TILT), np.log(MOST_TILT))
    return (scores + tilt).argmax(axis=1)


def _expected_overtaking(gap: np.ndarray, movement: np.ndarray) -> np.ndarray:
    """By how much something that is `gap` behind is expected to be ahead, after a move of this standard deviation."""
    z = gap / np.maximum(movement, 1e-12)
    return movement * (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) - z * special.ndtr(-z))
