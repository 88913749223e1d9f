"""The pre-fill experiment: annotators who saw their previous answer against those who started each part blank.

Annotators are the unit, since an arm is given to a person and not to an answer. Partners on a batch also share their
arm and their texts, so they are not independent either, and batches are tried as the unit too. Only the parts after a
progression's first count, since a first part has no pre-fill.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from analysis import frame as frames
from analysis.contents import Estimate, PrefillExperiment
from analysis.frame import Question
from analysis.statistics import alpha
from analysis.statistics.estimates import estimate
from analysis.statistics.grouping import pairs_within
from analysis.statistics.jackknife import Figure, Spread, difference, spread

ARMS = ("prefill", "blank")
MOST_PAIRS = 3_000_000

Clusters = dict[str, np.ndarray]
"""For each kind of cluster, the one that each row of the frame belongs to."""


def is_randomised(frame: pd.DataFrame) -> pd.Series:
    """The rows of the rounds that hold both arms. Rounds also differ in their texts, their people and their time."""
    rounds = pd.factorize(frame["round"])[0]
    return frame["arm"].groupby(rounds).transform("nunique") == len(ARMS)


def not_randomised(frame: pd.DataFrame) -> int:
    """In a study that has both arms, how many answers the experiment leaves out."""
    if frame["arm"].nunique() < len(ARMS):
        return 0
    return int((frame["arm"].notna() & ~is_randomised(frame)).sum())


def experiment(frame: pd.DataFrame, questions: Sequence[Question]) -> PrefillExperiment | None:
    """None unless a round has answers after a first part in both arms. Differences are pre-filled minus blank."""
    if frame["arm"].nunique() < len(ARMS):
        return None
    compared = frame["_follows"] & is_randomised(frame)
    arms = [np.flatnonzero(compared & (frame["arm"] == arm)) for arm in ARMS]
    if not all(map(len, arms)):
        return None
    annotator, batch = frame["_annotator"].to_numpy(), pd.factorize(frame["batch"])[0]
    clusters = {"annotators": annotator}
    if all((batch[rows] >= 0).all() for rows in arms):
        clusters["batches"] = batch

    def compare(figure: Callable[[np.ndarray], Figure], unit: str) -> dict[str, Estimate]:
        first, second = map(figure, arms)
        each = [
            estimate(f.value, f.n, unit, None if np.isfinite(f.value) else f.reason)
            for f in (first, second)
        ]
        return dict(zip(ARMS, each, strict=True)) | {"difference": difference(first, second, unit)}

    def change_rate(question: Question) -> dict[str, Estimate]:
        changes = frames.changes(frame, question)
        return compare(partial(_mean, np.where(changes >= 0, changes, np.nan), clusters), "steps")

    # Each assignment's median, on one of its rows, so that a coffee break does not count as work.
    later = (
        frame["seconds"]
        .where(frame["_follows"])
        .groupby([annotator, batch, frame["arm"]], dropna=False)
    )
    is_once = frame["_follows"] & (frame["_follows"].groupby(later.ngroup()).cumsum() == 1)
    medians = later.transform("median").where(is_once).to_numpy()
    return {
        "annotators": {
            arm: len(np.unique(annotator[rows])) for arm, rows in zip(ARMS, arms, strict=True)
        },
        "change_rate": {question.key: change_rate(question) for question in questions},
        "alpha": {q.key: compare(partial(_alpha, frame, q, clusters), "parts") for q in questions},
        "seconds": compare(partial(_mean, medians, clusters), "assignments"),
    }


def _mean(values: np.ndarray, clusters: Clusters, rows: np.ndarray) -> Figure:
    rows = rows[~np.isnan(values[rows])]
    known, spreads = pd.Series(values[rows]), {}
    for kind, cluster in clusters.items():
        each = known.groupby(cluster[rows])
        spreads[kind] = spread((known.sum() - each.sum()) / (len(known) - each.count()))
    return Figure(known.mean(), len(known), "there are no answers", spreads)


def _alpha(frame: pd.DataFrame, question: Question, clusters: Clusters, rows: np.ndarray) -> Figure:
    """Alpha among the annotators of one arm."""
    answers, values = frames.codes(frame, question)
    units = frame["_unit"].to_numpy()
    rows = rows[answers[rows] >= 0]
    rows = rows[np.argsort(units[rows], kind="stable")]
    raters = np.bincount(units[rows])
    n = int((raters > 1).sum())
    if not n:
        return Figure(np.nan, n, "no two annotators of one arm answered the same part")
    if raters @ (raters - 1) > 2 * MOST_PAIRS or len(values) > alpha.MOST_SETS:
        return Figure(np.nan, n, "there are too many pairs of answers to compare")

    left, right = (rows[side] for side in pairs_within(units[rows]))
    distance = alpha.distances(values, "interval" if question.is_rating else question.metrics[0])
    size, weight, a, b = len(values), 1 / (raters[units[left]] - 1), answers[left], answers[right]
    # One column per pair of answers: its weight at both answers, and its disagreement in the last row.
    pair = np.arange(len(a))
    places = np.concatenate([a, b, np.full_like(a, size)]), np.tile(pair, 3)
    sums = sparse.csr_array((np.concatenate([weight, weight, 2 * weight * distance[a, b]]), places))
    total = sums.sum(axis=1)[:, None]

    def of(sums: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return alpha.from_sums(sums[size], sums[:size], distance)

    def leaving_out(*owners: np.ndarray) -> Spread:
        owner, names = pd.factorize(np.concatenate(owners))
        owns = sparse.csr_array((np.ones(len(owner)), (np.tile(pair, len(owners)), owner)))
        return spread(pd.Series(of(total - (sums @ owns).toarray()), names))

    # A pair is left out twice, once with each member, so its own variance is counted twice (Aronow, Samii and Assenova
    # 2015). When nobody has a second partner, that is half of the whole.
    annotator = clusters["annotators"]
    people = leaving_out(annotator[left], annotator[right])
    twice = leaving_out(annotator[left] * (annotator.max() + 1) + annotator[right])
    kept = max(1 - twice.variance / people.variance, 0.5) if people.variance else 1
    spreads = {"annotators": Spread(people.shifts * np.sqrt(kept), len(people.shifts) // 2 - 1)}
    if "batches" in clusters:
        spreads["batches"] = leaving_out(clusters["batches"][left])
    return Figure(of(total)[0], n, alpha.NO_VARIATION, spreads)
