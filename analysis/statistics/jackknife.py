"""Intervals for a difference between two arms, from leaving out one cluster at a time, and t.

Unlike resampling, this keeps its error rate with the handful of annotators that a pilot has.
Answers by one annotator are alike, and so are answers on one text. Which clusters respect both
depends on the design:

- In a crowd, each person takes one batch. The answers then fall into blocks that share neither
  annotators nor texts, and leaving out one block at a time covers both.
- A team, or many people on a few batches, makes too few blocks. The variances over annotators and
  over texts are then added, less what both hold (Cameron, Gelbach and Miller 2011).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from analysis.contents import Estimate
from analysis.statistics.estimates import LEVEL, estimate
from analysis.statistics.figures import Figure

MANY_BLOCKS = 10


@dataclass(frozen=True)
class Design:
    """The arrays hold the cluster of each row of the frame."""

    annotator: np.ndarray
    text: np.ndarray
    opinion: np.ndarray
    block: np.ndarray
    blocks: int
    # Whether most batches are a block of their own, as they are in a crowd.
    is_crowd: bool
    # Whether every block holds both arms, with enough annotators to compare them within it.
    is_crossed: bool


class Spread(NamedTuple):
    """One arm's figure over one kind of cluster. The squared shifts add up to its variance."""

    shifts: np.ndarray
    is_present: np.ndarray
    freedom: float


class Variance(NamedTuple):
    size: float
    freedom: float


class TooFew(Exception):
    """The argument names the kind of cluster."""


def design_of(frame: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> Design:
    """`first` and `second` are the rows of the two arms."""
    annotator, text = frame["_annotator"].to_numpy(), frame["_text"].to_numpy()
    rows = np.concatenate([first, second])
    # A graph of annotators and then texts, with a link wherever one answered the other.
    people = annotator.max() + 1
    nodes = people + text.max() + 1
    links = (annotator[rows], people + text[rows])
    graph = sparse.coo_array((np.ones(len(rows)), links), shape=(nodes, nodes))
    block = connected_components(graph, directed=False)[1][annotator]

    blocks = _count(block[rows])
    fewest_blocks = min(_count(block[arm]) for arm in (first, second))
    fewest_people = min(_count(annotator[arm]) for arm in (first, second))
    batch = frame["batch"].iloc[rows]
    batches = batch.nunique() if batch.notna().all() else _count(text[rows])
    return Design(
        annotator=annotator,
        text=text,
        opinion=frame["_opinion"].to_numpy(),
        block=block,
        blocks=blocks,
        is_crowd=2 * blocks > batches,
        is_crossed=fewest_blocks == blocks and fewest_people >= 2 * blocks,
    )


def difference(first: Figure, second: Figure, design: Design, unit: str) -> Estimate:
    """The first minus the second. Where the design gives several intervals, the widest counts."""
    value, n = first.value - second.value, first.n + second.n
    if not np.isfinite(value):
        return estimate(None, n, unit, first.reason or second.reason) | {"p": None}
    try:
        variances = _variances(first, second, design)
    except TooFew as clusters:
        return estimate(value, n, unit, f"no interval from so few {clusters}") | {"p": None}
    tests = [(np.sqrt(size), freedom) for size, freedom in variances if size > 1e-20]
    if not tests:
        return estimate(value, n, unit, "no interval, as the annotators do not vary") | {"p": None}
    margin = max(special.stdtrit(freedom, (1 + LEVEL) / 2) * error for error, freedom in tests)
    p = max(2 * special.stdtr(freedom, -abs(value) / error) for error, freedom in tests)
    return estimate(value, n, unit, None, (value - margin, value + margin)) | {"p": float(p)}


def _variances(first: Figure, second: Figure, design: Design) -> list[Variance]:
    arms = (first, second)
    fewest = min(_independent(arm, _count(design.annotator[arm.rows])) for arm in arms)
    if fewest < 2:
        raise TooFew("annotators")
    # A few blocks leave fewer degrees of freedom than the annotators within them.
    is_better_within = design.is_crossed and design.blocks < min(MANY_BLOCKS, (fewest + 1) / 2)
    if design.is_crowd and not is_better_within:
        return [_of_difference("batches", *(_spread(a.rows, a.pulls, design.block) for a in arms))]

    people = _of_difference("annotators", *(_by_person(a, design, design.annotator) for a in arms))
    texts = _of_difference("texts", *(_spread(a.rows, a.pulls, design.text) for a in arms))
    in_both = _of_difference("annotators", *(_by_person(a, design, design.opinion) for a in arms))
    # A pair of answers is left out twice, once with each member, so its own variance is counted
    # twice (Aronow, Samii and Assenova 2015). With one partner each, that can be half of the whole.
    least = people.size
    if partners := max(first.partners, second.partners):
        least *= 1 - 1 / (2 * partners)
    total = max(people.size + texts.size - in_both.size, least)
    of_people = Variance(min(people.size, total), people.freedom)
    both = Variance(total, _freedom(of_people, Variance(total - of_people.size, texts.freedom)))
    return [Variance(least, people.freedom), texts, both]


def _by_person(figure: Figure, design: Design, cluster: np.ndarray) -> Spread:
    """Over annotators, or over their opinions."""
    pulls = figure.pulls if figure.pulls_with_partners is None else figure.pulls_with_partners
    blocks = 1
    if design.is_crossed:
        # What a block's texts do to both arms alike cancels in the difference.
        block, found = pd.factorize(design.block[figure.rows])
        pulls = pulls - (np.bincount(block, pulls) / np.bincount(block))[block]
        blocks = len(found)
    shifts, is_present, freedom = _spread(figure.rows, pulls, cluster)
    clusters = np.count_nonzero(is_present)
    if clusters <= blocks:
        raise TooFew("annotators")
    # The blocks' means took some of the annotators' variance with them.
    kept = (clusters - blocks) / (clusters - 1)
    freedom = _independent(figure, freedom + 1) - blocks
    return Spread(shifts / np.sqrt(kept), is_present, max(freedom, 1))


def _independent(figure: Figure, annotators: float) -> float:
    """What so many annotators are worth. It takes two for one observation of agreement."""
    return annotators if figure.pulls_with_partners is None else annotators / 2


def _spread(rows: np.ndarray, pulls: np.ndarray, cluster: np.ndarray) -> Spread:
    size, of_row = cluster.max() + 1, cluster[rows]
    counts = np.bincount(of_row, minlength=size)
    is_present, shifts = counts > 0, np.zeros(size)
    clusters = np.count_nonzero(is_present)
    if clusters < 2:
        return Spread(shifts, is_present, 0)
    moves = (np.bincount(of_row, pulls, size) / (len(rows) - counts))[is_present]
    shifts[is_present] = (moves - moves.mean()) * np.sqrt(1 - 1 / clusters)
    # Clusters of unequal sizes are worth fewer of equal size (Kish 1965).
    worth = len(rows) ** 2 / float(counts @ counts)
    return Spread(shifts, is_present, max(worth - 1, 1))


def _of_difference(clusters: str, first: Spread, second: Spread) -> Variance:
    if not first.freedom or not second.freedom:
        raise TooFew(clusters)
    # A cluster that is in both arms moves both, and its two shifts partly cancel.
    size = ((first.shifts - second.shifts) ** 2).sum()
    # The degrees of freedom lie between Welch's, and those of a paired test.
    apart = _freedom(*(Variance(arm.shifts @ arm.shifts, arm.freedom) for arm in (first, second)))
    paired = min(first.freedom, second.freedom)
    in_both = np.count_nonzero(first.is_present & second.is_present)
    shared = float(in_both / np.count_nonzero(first.is_present | second.is_present))
    return Variance(size, shared * paired + (1 - shared) * apart)


def _freedom(first: Variance, second: Variance) -> float:
    """Of the sum of two variances, after Welch and Satterthwaite."""
    parts = first.size**2 / first.freedom + second.size**2 / second.freedom
    return (first.size + second.size) ** 2 / parts if parts else 1


def _count(clusters: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(clusters)))
