"""The consensus on one question, from its answers as a table gives them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from annotation.protocols.questions.base import Question, Shape, Value
from results.consensus import deciding
from results.consensus.blocks import Answers, sum_by
from results.consensus.model import Crowd, fit

# What a pre-filled answer that was left as it stood counts for, against one that was chosen.
KEPT_PREFILL = 0.5


class Judged(NamedTuple):
    """One entry, or one row, for each unit. Where nobody answered, there is NaN."""

    # A rating in one column, or a column for each option that is 1 if it is in the label.
    labels: np.ndarray
    shares: np.ndarray
    uncertainty: np.ndarray
    # None if there was nothing to learn from: nobody shares a part, or all answers are the same.
    crowd: Crowd | None

    def at(self, units: np.ndarray | slice) -> "Judged":
        return self._replace(
            labels=self.labels[units],
            shares=self.shares[units],
            uncertainty=self.uncertainty[units],
        )


def as_numbers(question: Question, answers: Sequence[Value]) -> np.ndarray:
    """A row for each answer, with NaN throughout where there is none."""
    if question.shape is Shape.NUMBER:
        return np.array(answers, dtype=np.float32)[:, None]
    # Most answers occur many times, so each distinct one is worked out once.
    hashable = [tuple(answer) if isinstance(answer, list) else answer for answer in answers]
    distinct = {answer: code for code, answer in enumerate(dict.fromkeys(hashable))}
    rows = np.full((len(distinct), len(question.options)), np.nan, dtype=np.float32)
    for answer, code in distinct.items():
        if answer is not None:
            chosen = answer if isinstance(answer, tuple) else (answer,)
            rows[code] = [option.key in chosen for option in question.options]
    return rows[list(map(distinct.__getitem__, hashable))]


def as_values(question: Question, labels: np.ndarray) -> list[Value]:
    """The inverse of `as_numbers`."""
    is_missing = np.isnan(labels[:, 0]).tolist()
    keys = np.array([option.key for option in question.options], dtype=object)
    values: list[Value]
    if question.shape is Shape.NUMBER:
        values = labels[:, 0].round(3).tolist()
    elif question.shape is Shape.OPTION:
        values = keys[labels.argmax(axis=1)].tolist()
    else:
        values = [keys[chosen].tolist() for chosen in labels == 1]
    return [None if missing else value for missing, value in zip(is_missing, values, strict=True)]


def judge(question: Question, answers: Answers, values: np.ndarray, kept: np.ndarray) -> Judged:
    """`kept` says which answers are pre-fills that were left unchanged."""
    given = ~np.isnan(values[:, 0])
    answers, values = answers.only(given), values[given].astype(float)
    opinions = np.bincount(answers.unit, minlength=answers.units)
    sums = sum_by(answers.unit, values, answers.units)
    unknown = np.full(sums.shape, np.nan)

    if opinions.max(initial=0) < 2 or not np.ptp(values, axis=0).any():
        labels = sums / np.maximum(opinions, 1)[:, None]
        judged = Judged(labels, unknown, unknown[:, 0].copy(), None)
    else:
        crowd = fit(answers, values, np.where(kept[given], KEPT_PREFILL, 1))
        verdict = DECIDERS[question.shape](question, crowd, sums > 0)
        labels = verdict.label.reshape(sums.shape).astype(float)
        shares = unknown if verdict.shares is None else verdict.shares
        judged = Judged(labels, shares, verdict.uncertainty, crowd)
    for figures in (judged.labels, judged.shares, judged.uncertainty):
        figures[opinions == 0] = np.nan
    return judged


def decide_rating(question: Question, crowd: Crowd, chosen: np.ndarray) -> deciding.Verdict:
    return deciding.rating(crowd, question.min, question.max)


def decide_option(question: Question, crowd: Crowd, chosen: np.ndarray) -> deciding.Verdict:
    return deciding.one_choice(crowd, chosen)


def decide_options(question: Question, crowd: Crowd, chosen: np.ndarray) -> deciding.Verdict:
    exclusive = list(map(list(question.choices).index, question.exclusive))
    return deciding.many_choices(crowd, chosen, exclusive, question.required)


DECIDERS: dict[Shape, Callable[[Question, Crowd, np.ndarray], deciding.Verdict]] = {
    Shape.NUMBER: decide_rating,
    Shape.OPTION: decide_option,
    Shape.OPTIONS: decide_options,
}
