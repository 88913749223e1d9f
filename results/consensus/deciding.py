"""From a fitted crowd to a label for each part, with how unsure it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from results.consensus.model import Crowd

# Labels are as varied as the majorities of this many people would be. The likeliest label alone
# would be the commonest one nearly everywhere.
PANEL = 7
# No option's odds are raised or lowered by more than this to get there.
MOST_TILT = 2.5
TILTING_ROUNDS, FIRST_STRIDE = 40, 0.3
# In a small study, counts this far from the expected ones are left alone.
SLACK = 5
# The model is linear, so it can give a share of 0 or less.
LEAST_SHARE = 1e-4
# With this factor, the logistic curve is within a hundredth of the normal one.
AS_NORMAL = 1.7
PAIRS_AT_ONCE = 2_000_000
TINY = 1e-12


class Verdict(NamedTuple):
    """One entry, or one row, for each unit."""

    # A rating, or for a choice whether each option is in the label.
    label: np.ndarray
    # For a choice, the share of people who would choose each option.
    shares: np.ndarray | None
    # A rating's standard error, or the chance that most people would give another label.
    uncertainty: np.ndarray


def rating(crowd: Crowd, low: float, high: float) -> Verdict:
    variance = crowd.in_columns(crowd.variance)[:, 0]
    return Verdict(crowd.means[:, 0].clip(low, high), None, np.sqrt(variance))


def shares_of_one(crowd: Crowd) -> np.ndarray:
    shares = crowd.means.clip(LEAST_SHARE, None)
    return shares / shares.sum(axis=1, keepdims=True)


def shares_of_each(crowd: Crowd) -> np.ndarray:
    return crowd.means.clip(LEAST_SHARE, 1 - LEAST_SHARE)


def one_choice(crowd: Crowd, chosen: np.ndarray) -> Verdict:
    """`chosen` says which options anyone chose for each unit. The label is one of those."""
    shares, doubt = shares_of_one(crowd), crowd.relative(crowd.variance)
    label = _as_varied_as(_chances_of_winning(shares, _of_a_panel(doubt)), chosen)
    units = np.arange(len(label))
    uncertainty = 1 - _chances_of_winning(shares, doubt)[units, label]
    return Verdict(np.eye(shares.shape[1], dtype=bool)[label], shares, uncertainty)


def many_choices(
    crowd: Crowd, chosen: np.ndarray, exclusive: Sequence[int], required: bool
) -> Verdict:
    """Each option is in the label or not. `exclusive` are the places of those that stand alone."""
    shares = shares_of_each(crowd)
    doubt = np.maximum(crowd.relative_by_column(crowd.variance), TINY)
    label = np.zeros(shares.shape, dtype=bool)
    for option, yes in enumerate(_chances_of_yes(shares, _of_a_panel(doubt)).T):
        possible = np.column_stack([np.ones(len(yes), dtype=bool), chosen[:, option]])
        label[:, option] = _as_varied_as(np.column_stack([1 - yes, yes]), possible) == 1

    likeliest = np.where(chosen, shares, -1).argmax(axis=1)
    best = np.eye(shares.shape[1], dtype=bool)[likeliest] & chosen
    if required:
        is_empty = ~label.any(axis=1)
        label[is_empty] = best[is_empty]
    _settle_exclusive(label, best, list(exclusive))

    yes = _chances_of_yes(shares, doubt)
    chance_of_label = np.where(label, yes, 1 - yes).prod(axis=1)
    return Verdict(label, shares, 1 - chance_of_label)


def _settle_exclusive(label: np.ndarray, best: np.ndarray, exclusive: list[int]) -> None:
    """Where an option that stands alone has company, the side with the `best` option stays."""
    is_torn = label[:, exclusive].any(axis=1) & (label.sum(axis=1) > 1)
    best_stands_alone = best[:, exclusive].any(axis=1)
    label[np.ix_(is_torn, exclusive)] = False
    label[is_torn & best_stands_alone] = False
    label[is_torn] |= best[is_torn]


def _of_a_panel(doubt: np.ndarray) -> np.ndarray:
    """Our doubt about the crowd, and the luck of which people are asked."""
    return doubt + (1 - doubt) / PANEL


def _chances_of_yes(shares: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """That most people tick each option. `variance` is relative to a single answer's."""
    return special.ndtr((shares - 0.5) / np.sqrt(shares * (1 - shares) * variance))


def _chances_of_winning(shares: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """That each option comes out on top, from its chances against each other one.

    `variance` is that of the shares, relative to a single answer's.
    """
    chances = np.zeros_like(shares)
    size = max(1, PAIRS_AT_ONCE // shares.shape[1] ** 2)
    for start in range(0, len(shares), size):
        some = slice(start, start + size)
        own, other = shares[some, :, None], shares[some, None, :]
        variance_of_gap = own + other - (own - other) ** 2
        deviation = np.sqrt(variance_of_gap * variance[some, None, None] + TINY)
        log_odds_against = AS_NORMAL * (other - own) / deviation
        chances[some] = 1 / np.exp(np.minimum(log_odds_against, 50)).sum(axis=2)
    return chances / chances.sum(axis=1, keepdims=True)


def _as_varied_as(chances: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """The likeliest labels, with the odds tilted until each is about as common as expected."""
    options = chances.shape[1]
    scores = np.where(possible, np.log(chances + 1e-300), -np.inf)
    is_open = possible.sum(axis=1) > 1
    settled = np.bincount(scores[~is_open].argmax(axis=1), minlength=options)
    open_scores, wanted = scores[is_open], chances.sum(axis=0)
    tilt = np.zeros(options)
    for done in range(TILTING_ROUNDS):
        counts = settled + np.bincount((open_scores + tilt).argmax(axis=1), minlength=options)
        # Counts move in jumps, so the tilt comes to rest only if the strides shrink.
        stride = FIRST_STRIDE * (1 - done / TILTING_ROUNDS)
        tilt += stride * np.log((wanted + SLACK) / (counts + SLACK))
        tilt = tilt.clip(-np.log(MOST_TILT), np.log(MOST_TILT))
    return (scores + tilt).argmax(axis=1)
