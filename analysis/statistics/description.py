"""What the answers look like: counts, means, and how they move from part to part."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import (
    Distribution,
    LabelCounts,
    Labels,
    ProgressionLabels,
    Ratings,
    Sample,
    Summary,
)
from analysis.frame import Question
from analysis.statistics.estimates import number, summary
from analysis.statistics.grouping import sum_by

CONFIDENCES = range(5)
BINS = 10


def nearest(values: np.ndarray) -> np.ndarray:
    """A mean or median over annotators counts at the nearest step, with halves going up."""
    return np.floor(values + 0.5)


def distribution(values: np.ndarray, steps: Sequence[int] | None = None) -> Distribution:
    """Without `steps`, it counts the values that occur."""
    found = pd.Series(nearest(values)).value_counts()
    counts = {str(int(step)): int(found.get(step, 0)) for step in steps or sorted(found.index)}
    return {**summary(values), "counts": counts}


def binned(values: np.ndarray, low: int, high: int) -> Distribution:
    """In about ten bins of equal width. The last may differ, so that 0 to 100 ends in 90 to 100."""
    starts = list(range(low, high, max(math.ceil((high - low) / BINS), 2)))
    ends = [start - 1 for start in starts[1:]] + [high]
    found, _ = np.histogram(nearest(values[~np.isnan(values)]), [*starts, high])
    names = [f"{start} to {end}" for start, end in zip(starts, ends, strict=True)]
    return {**summary(values), "counts": dict(zip(names, found.tolist(), strict=True))}


def sample(frame: pd.DataFrame) -> Sample:
    raters = frame["_unit"].value_counts()
    return {
        "answers": len(frame),
        "texts": frame["_text"].nunique(),
        "annotators": frame["_annotator"].nunique(),
        "progressions": frame["_progression"].nunique(),
        "parts": len(raters),
        "compared_parts": int((raters > 1).sum()),
        "compared_texts": frame["_text"][frame["_unit"].duplicated()].nunique(),
    }


def lengths(frame: pd.DataFrame) -> Distribution:
    """Texts by their number of parts, as far as anyone answered."""
    return distribution(frame.groupby("_text")["part"].max().to_numpy())


def opinions(frame: pd.DataFrame) -> Distribution:
    """Texts by their number of annotators."""
    return distribution(frame.groupby("_text")["_annotator"].nunique().to_numpy())


def median_seconds(frame: pd.DataFrame) -> float | None:
    return number(frame["seconds"].dropna().median())


def confidence(frame: pd.DataFrame) -> Distribution:
    once_for_each_text = frame.groupby("_opinion")["confidence"].first()
    return distribution(once_for_each_text.to_numpy(), CONFIDENCES)


def labels(frame: pd.DataFrame, question: Question) -> Labels:
    chosen, answered = frames.chosen(frame, question)

    texts = frame["_text"].to_numpy()
    to_texts = sum_by(texts, texts.max(initial=0) + 1)
    texts_with_label = (to_texts @ chosen > 0).sum(axis=0)
    texts_answered = (to_texts @ answered > 0).sum()

    parts, part_names = frames.part_groups(frame, question)
    to_parts = sum_by(parts, len(part_names))
    by_part = zip(part_names, to_parts @ chosen, to_parts @ answered, strict=True)

    changes = frames.changes(frame, question)
    steps = np.flatnonzero(changes >= 0)
    transitions = chosen[steps - 1].T.astype(float) @ chosen[steps]

    return {
        **_counted(chosen.sum(axis=0), answered.sum(), question),
        "none": int((answered & ~chosen.any(axis=1)).sum()),
        "texts": _counted(texts_with_label, texts_answered, question),
        "by_part": {name: _counted(counts, n, question) for name, counts, n in by_part},
        "change_rate": summary(changes[steps]),
        "transitions": transitions.astype(int).tolist(),
        **_of_progressions(frame[answered], chosen[answered], question),
    }


def ratings(frame: pd.DataFrame, question: Question) -> Ratings:
    values = frame[question.key].to_numpy()
    parts, part_names = frames.part_groups(frame, question)
    steps = abs(values - np.roll(values, 1))[frame["_follows"].to_numpy()]
    if question.is_fine:
        counted = binned(values, question.min, question.max)
    else:
        counted = distribution(values, range(question.min, question.max + 1))
    return {
        **counted,
        "by_part": {name: summary(values[parts == at]) for at, name in enumerate(part_names)},
        "absolute_change": summary(steps),
    }


def profiles(
    frame: pd.DataFrame, question: Question, scales: Sequence[Question]
) -> dict[str, dict[str, Summary]]:
    """For each class of a choice, the ratings given with it, for the same part or the same text."""
    chosen, _ = frames.chosen(frame, question)
    found: dict[str, dict[str, Summary]] = {name: {} for name in question.classes}
    for scale in scales:
        if scale.unit != question.unit:
            continue
        for name, given in _by_class(frame[scale.key].to_numpy(), chosen, question).items():
            found[name][scale.key] = given
    return found


def _counted(counts: np.ndarray, n: float, question: Question) -> LabelCounts:
    named = dict(zip(question.classes, counts.astype(int).tolist(), strict=True))
    shares = {name: count / int(n) if n else None for name, count in named.items()}
    return {"n": int(n), "counts": named, "shares": shares}


def _of_progressions(
    frame: pd.DataFrame, chosen: np.ndarray, question: Question
) -> ProgressionLabels:
    """A progression with several most frequent or final labels counts under each of them."""
    progression, found = pd.factorize(frame["_progression"])
    counts = sum_by(progression, len(found)) @ chosen
    most_frequent = (counts == counts.max(axis=1, keepdims=True)) & (counts > 0)
    last_rows = np.flatnonzero(np.diff(progression, append=-1))
    final = chosen[last_rows]
    length = frame["_step"].to_numpy()[last_rows]
    confidences = frame["confidence"].to_numpy()[last_rows]
    return {
        "distinct": distribution((counts > 0).sum(axis=1)),
        "length_by_final_label": _by_class(length, final, question),
        "confidence_by_final_label": _by_class(confidences, final, question),
        "confidence_by_most_frequent_label": _by_class(confidences, most_frequent, question),
    }


def _by_class(values: np.ndarray, chosen: np.ndarray, question: Question) -> dict[str, Summary]:
    rows_by_class = zip(question.classes, chosen.T, strict=True)
    return {name: summary(values[rows]) for name, rows in rows_by_class}
