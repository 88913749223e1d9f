"""What the experiments on pre-filling and on hindsight share: comparing two arms."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import Contrast, Experiment
from analysis.frame import Question
from analysis.statistics import figures, jackknife
from analysis.statistics.estimates import estimate
from analysis.statistics.figures import Figure

# Each experiment's column of the frame.
COLUMNS = {"prefill": "arm", "reveal": "_reveal"}


class Arms:
    """The rows of two arms, by their names."""

    def __init__(self, frame: pd.DataFrame, rows: dict[str, np.ndarray]) -> None:
        self.frame, self.rows = frame, rows
        self.design = jackknife.design_of(frame, *rows.values())

    def compare(self, figure: Callable[[np.ndarray], Figure], unit: str) -> Contrast:
        found = {arm: figure(rows) for arm, rows in self.rows.items()}
        contrast = {
            arm: estimate(each.value, each.n, unit, each.reason or None)
            for arm, each in found.items()
        }
        first, second = found.values()
        return contrast | {"difference": jackknife.difference(first, second, self.design, unit)}

    def compare_means(self, values: np.ndarray, unit: str) -> Contrast:
        return self.compare(partial(figures.mean, values), unit)


def randomised(
    frame: pd.DataFrame, column: str, names: tuple[str, str], among: pd.Series | bool = True
) -> Arms | None:
    """The two arms, in the rounds that hold both. None if there are no such rows `among` those.

    Rounds also differ in their texts, their people and their time, so arms that ran in different
    rounds say nothing about each other.
    """
    round = pd.factorize(frame["round"])[0]
    in_arm = [(frame[column] == name).to_numpy() for name in names]
    with_both = np.intersect1d(*(pd.unique(round[is_in]) for is_in in in_arm))
    is_compared = np.isin(round, with_both) & np.asarray(among)
    rows = [np.flatnonzero(is_in & is_compared) for is_in in in_arm]
    if not all(map(len, rows)):
        return None
    return Arms(frame, dict(zip(names, rows, strict=True)))


def not_randomised(frame: pd.DataFrame, column: str) -> int:
    """In a study with several arms, how many answers come from rounds that have only one."""
    arms = frame[column]
    if arms.nunique() < 2:
        return 0
    arms_in_round = arms.groupby(pd.factorize(frame["round"])[0]).transform("nunique")
    return int((arms.notna() & (arms_in_round < 2)).sum())


def answers_by_arm(frame: pd.DataFrame) -> dict[str, dict[str, int]]:
    return {
        name: frame[column].value_counts().sort_index().to_dict()
        for name, column in COLUMNS.items()
    }


def how_they_work(arms: Arms, questions: Sequence[Question]) -> Experiment:
    """How often answers change, how well annotators agree, and how long they take."""
    frame = arms.frame
    change_rate, alpha = {}, {}
    for question in questions:
        key = question.key
        alpha[key] = arms.compare(partial(figures.alpha, frame, question), question.unit)
        if not question.per_text:
            changes = frames.changes(frame, question)
            change_rate[key] = arms.compare_means(np.where(changes >= 0, changes, np.nan), "steps")
    annotators = frame["_annotator"]
    return {
        "annotators": {arm: annotators.iloc[rows].nunique() for arm, rows in arms.rows.items()},
        "change_rate": change_rate,
        "alpha": alpha,
        "seconds": arms.compare(partial(_seconds, frame), "assignments"),
    }


def _seconds(frame: pd.DataFrame, rows: np.ndarray) -> Figure:
    """The mean of each assignment's median, so that a coffee break does not count as work."""
    if np.isnan(frame["seconds"].to_numpy()[rows]).all():
        return figures.undefined("no times were recorded")
    own = frame[["_annotator", "batch", "seconds"]].iloc[rows].assign(row=rows)
    by_assignment = own.groupby(["_annotator", "batch"], dropna=False, sort=False)
    first_rows = by_assignment["row"].first().to_numpy()
    medians = np.full(len(frame), np.nan)
    medians[first_rows] = by_assignment["seconds"].median()
    return figures.mean(medians, first_rows)
