"""What the answers look like: counts, means, and how they move from part to part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.frame import Question
from analysis.statistics.resampling import number, sum_by

Summary = dict[str, Any]


def summary(values: np.ndarray) -> Summary:
    """The mean and the sample standard deviation of the values that are present."""
    values = values[~np.isnan(values)].astype(float)
    n = len(values)
    reason = ["there are no answers", "no deviation from one answer", None][min(n, 2)]
    sd = number(values.std(ddof=1)) if n > 1 else None
    return {"mean": number(values.mean()) if n else None, "sd": sd, "n": n, "reason": reason}


def frequencies(values: np.ndarray, steps: Sequence[int] | None = None) -> dict[str, int]:
    counts = pd.Series(values).value_counts()
    return {str(int(step)): int(counts.get(step, 0)) for step in steps or sorted(counts.index)}


def nearest(values: np.ndarray) -> np.ndarray:
    """A fraction, which is a mean or median over annotators, is counted at the nearest step, halves going up."""
    return np.floor(values + 0.5)


def sample(frame: pd.DataFrame) -> dict[str, int]:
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


def lengths(frame: pd.DataFrame) -> dict[str, Any]:
    """Texts by their number of parts, as far as anyone answered."""
    parts = frame.groupby("_text")["part"].max().to_numpy()
    return summary(parts) | {"counts": frequencies(parts)}


def confidence(frame: pd.DataFrame) -> dict[str, Any]:
    values = frame.groupby(["_text", "_annotator"])["confidence"].first().to_numpy()
    return summary(values) | {"counts": frequencies(nearest(values), range(5))}


def labels(frame: pd.DataFrame, question: Question) -> dict[str, Any]:
    chosen, answered = frames.chosen(frame, question)
    parts, part_names = frames.part_groups(frame)
    by_part = sum_by(parts, len(part_names))
    by_text = sum_by(frame["_text"].to_numpy(), frame["_text"].to_numpy().max(initial=0) + 1)
    changes = frames.changes(frame, question)
    steps = np.flatnonzero(changes >= 0)

    def tallied(counts: np.ndarray, n: float) -> dict[str, Any]:
        named = dict(zip(question.classes, counts.astype(int).tolist(), strict=True))
        return {"n": int(n), "counts": named, "shares": {name: c / n if n else None for name, c in named.items()}}

    return tallied(chosen.sum(axis=0), int(answered.sum())) | {
        "none": int((answered & ~chosen.any(axis=1)).sum()),
        "texts": tallied((by_text @ chosen > 0).sum(axis=0), int((by_text @ answered > 0).sum())),
        "by_part": {
            name: tallied(counts, int(n))
            for name, counts, n in zip(part_names, by_part @ chosen, by_part @ answered, strict=True)
        },
        "change_rate": summary(changes[steps]),
        "transitions": (chosen[steps - 1].T.astype(float) @ chosen[steps]).astype(int).tolist(),
        **_of_progressions(frame[answered], chosen[answered], question),
    }


def _of_progressions(frame: pd.DataFrame, chosen: np.ndarray, question: Question) -> dict[str, Any]:
    """A progression with several most frequent or final labels counts under each of them."""
    progression, found = pd.factorize(frame["_progression"])
    counts = sum_by(progression, len(found)) @ chosen
    last = np.flatnonzero(np.diff(progression, append=-1))
    most_frequent = (counts == counts.max(axis=1, keepdims=True)) & (counts > 0)
    distinct = (counts > 0).sum(axis=1)
    length, confidences = frame["part"].to_numpy()[last], frame["confidence"].to_numpy()[last]
    return {
        "distinct": summary(distinct) | {"counts": frequencies(distinct)},
        "length_by_final_label": _by_class(length, chosen[last], question),
        "confidence_by_final_label": _by_class(confidences, chosen[last], question),
        "confidence_by_most_frequent_label": _by_class(confidences, most_frequent, question),
    }


def scale(frame: pd.DataFrame, question: Question) -> dict[str, Any]:
    values = frame[question.key].to_numpy()
    parts, part_names = frames.part_groups(frame)
    steps = abs(values - np.roll(values, 1))[frame["_follows"].to_numpy()]
    return summary(values) | {
        "counts": frequencies(nearest(values), range(question.min, question.max + 1)),
        "by_part": {name: summary(values[parts == place]) for place, name in enumerate(part_names)},
        "absolute_change": summary(steps),
    }


def profiles(frame: pd.DataFrame, question: Question, scales: Sequence[Question]) -> dict[str, dict[str, Summary]]:
    """For each class of a choice, the ratings given with it."""
    chosen, _ = frames.chosen(frame, question)
    by_scale = {other.key: _by_class(frame[other.key].to_numpy(), chosen, question) for other in scales}
    return {name: {key: found[name] for key, found in by_scale.items()} for name in question.classes}


def _by_class(values: np.ndarray, chosen: np.ndarray, question: Question) -> dict[str, Summary]:
    return {name: summary(values[rows]) for name, rows in zip(question.classes, chosen.T, strict=True)}
