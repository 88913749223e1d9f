"""Answers as numbers. Each question owns a range of columns in one row; NaN stands for no answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from partwise.errors import Refused


@dataclass(frozen=True)
class Question:
    key: str
    type: str
    label: str
    start: int
    classes: list[str] = field(default_factory=list)
    class_of: dict[str, str] = field(default_factory=dict)
    low: float = 0
    high: float = 1
    # Where a multiple choice is not required, no option at all is an answer.
    required: bool = True

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + (len(self.classes) or 1))

    def encode(self, answer: Any) -> list[float]:
        """A choice becomes one 0 or 1 per class, and a scale runs from -1 to 1."""
        if answer is None:
            return [np.nan] * (len(self.classes) or 1)
        if self.type == "scale":
            if not isinstance(answer, int | float) or not self.low <= answer <= self.high:
                raise Refused(f"{answer!r:.80} is not on the scale of {self.key}, {self.low:g} to {self.high:g}.")
            return [2 * (answer - self.low) / (self.high - self.low) - 1]
        options = answer if self.type == "multiple" and isinstance(answer, list) else [answer]
        for option in options:
            if not isinstance(option, str) or option not in self.class_of:
                raise Refused(f"{option!r:.80} is not an option of {self.key} in the codebook.")
        chosen = {self.class_of[option] for option in options}
        return [float(name in chosen) for name in self.classes]

    def decode(self, decided: np.ndarray) -> Any:
        values = decided[self.columns]
        if self.type == "scale":
            return round(self.low + (float(values[0]) + 1) / 2 * (self.high - self.low), 2)
        chosen = [name for name, value in zip(self.classes, values, strict=True) if value]
        return chosen if self.type == "multiple" else chosen[0]


def lay_out(entries: Iterable[Mapping[str, Any]], merges: Mapping[str, Mapping[str, str]]) -> list[Question]:
    """Codebook entries side by side in one row. `merges` maps a question's options to the classes they join."""
    questions: list[Question] = []
    for entry in entries:
        common = (entry["key"], entry["type"], entry["label"], width(questions))
        if entry["type"] == "scale":
            questions.append(Question(*common, low=entry["min"], high=entry["max"]))
        else:
            merge = merges.get(entry["key"], {})
            class_of = {option["key"]: merge.get(option["key"], option["key"]) for option in entry["options"]}
            classes = list(dict.fromkeys(class_of.values()))
            questions.append(Question(*common, classes, class_of, required=entry.get("required", True)))
    return questions


def width(questions: Sequence[Question]) -> int:
    return questions[-1].columns.stop if questions else 0


def column_means(gold: np.ndarray) -> np.ndarray:
    """Each column's mean over the rows that answer it, and 0 where none does."""
    return np.nansum(gold, axis=0) / np.maximum((~np.isnan(gold)).sum(axis=0), 1)


def class_weights(questions: Sequence[Question], gold: np.ndarray, power: float) -> np.ndarray:
    """Weights that make up for rare classes: fully at power 1, not at all at 0."""
    weights = np.ones(width(questions), dtype=np.float32)
    shares = column_means(gold)
    for question in questions:
        share = shares[question.columns]
        seen = (share > 0) & (share < 1)
        if question.type == "single" and seen.any():
            raw = share[seen] ** -power
            weights[question.columns][seen] = raw / (raw * share[seen]).sum()
        elif question.type == "multiple":
            weights[question.columns][seen] = ((1 - share[seen]) / share[seen]) ** power
    return weights


def decide(questions: Sequence[Question], outputs: np.ndarray, threshold: float = 0.5) -> np.ndarray:
    """A model's raw outputs as answers, encoded like the real ones."""
    decided = np.clip(outputs, -1, 1).astype(np.float32)
    for question in questions:
        if question.type == "scale":
            continue
        logits = outputs[:, question.columns]
        chosen = np.arange(len(question.classes)) == logits.argmax(axis=1)[:, None]
        if question.type == "multiple":
            likely = logits > np.log(threshold / (1 - threshold))
            # Where annotators must tick at least one box, the likeliest class always counts.
            chosen = chosen | likely if question.required else likely
        decided[:, question.columns] = chosen
    return decided
