"""Answers as numbers. Each question owns a range of columns in one row. NaN is no answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from annotation.protocols.questions.base import Answer, CodebookEntry, Value
from partwise.errors import Refused


class Kind(Enum):
    """What a question is to the engine."""

    # A column for each class, under one softmax.
    ONE_CLASS = auto()
    # A column for each class, each under its own sigmoid.
    SOME_CLASSES = auto()
    # One column, which runs from -1 at `min` to 1 at `max`.
    NUMBER = auto()
    NOT_LEARNT = auto()


# The only place in the engine that names a type of question.
KINDS = {
    "single": Kind.ONE_CLASS,
    "multiple": Kind.SOME_CLASSES,
    "scale": Kind.NUMBER,
    "slider": Kind.NUMBER,
    "text": Kind.NOT_LEARNT,
}


@dataclass(frozen=True)
class Question:
    key: str
    type: str
    label: str
    # Its first column.
    start: int
    classes: list[str] = field(default_factory=list)
    class_of: dict[str, str] = field(default_factory=dict)
    low: float = 0
    high: float = 1
    # Where a multiple choice is not required, no option at all is an answer.
    required: bool = True
    # The classes of a multiple choice that go with no other.
    exclusive: list[str] = field(default_factory=list)
    # A question about the whole text is answered only at its last part.
    per: str = "part"

    @property
    def kind(self) -> Kind:
        return KINDS[self.type]

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.width)

    def encode(self, answer: Value) -> list[float]:
        if answer is None:
            return [np.nan] * self.width
        if self.kind is Kind.NUMBER:
            return [self._encode_number(answer)]
        if self.kind is Kind.SOME_CLASSES and isinstance(answer, list):
            chosen = {self._class_of(option) for option in answer}
        else:
            chosen = {self._class_of(answer)}
        return [float(name in chosen) for name in self.classes]

    def encode_shares(self, by_option: Mapping[str, float]) -> list[float]:
        by_class = dict.fromkeys(self.classes, 0.0)
        for option, share in by_option.items():
            by_class[self._class_of(option)] += share
        # One person can tick two options of a class.
        return [min(share, 1) for share in by_class.values()]

    def _encode_number(self, answer: Answer) -> float:
        if not isinstance(answer, int | float) or not self.low <= answer <= self.high:
            ends = f"{self.low:g} to {self.high:g}"
            raise Refused(f"{answer!r:.80} is not on the scale of {self.key}, {ends}.")
        return 2 * (answer - self.low) / (self.high - self.low) - 1

    def _class_of(self, option: Answer) -> str:
        if not isinstance(option, str) or option not in self.class_of:
            raise Refused(f"{option!r:.80} is not an option of {self.key} in the codebook.")
        return self.class_of[option]

    def decode(self, decided: np.ndarray) -> Answer:
        """This question's answer, from a whole row."""
        values = decided[self.columns]
        if self.kind is Kind.NUMBER:
            share = (float(values[0]) + 1) / 2
            return round(self.low + share * (self.high - self.low), 2)
        chosen = [name for name, value in zip(self.classes, values, strict=True) if value]
        return chosen if self.kind is Kind.SOME_CLASSES else chosen[0]


def lay_out(
    entries: Iterable[CodebookEntry], merges: Mapping[str, Mapping[str, str]]
) -> list[Question]:
    """Codebook entries side by side. `merges` maps a question's options to their classes."""
    questions: list[Question] = []
    for entry in entries:
        question = Question(entry["key"], entry["type"], entry["label"], width(questions))
        question = replace(question, per=entry.get("per", "part"))
        if question.kind is Kind.NUMBER:
            questions.append(replace(question, low=entry["min"], high=entry["max"]))
        else:
            questions.append(_with_classes(question, entry, merges.get(question.key, {})))
    return questions


def encode(questions: Sequence[Question], answers: Sequence[Mapping[str, Value]]) -> np.ndarray:
    """A row for each set of answers."""
    rows = np.empty((len(answers), width(questions)), dtype=np.float32)
    for question in questions if answers else ():
        rows[:, question.columns] = [question.encode(own.get(question.key)) for own in answers]
    return rows


def _with_classes(question: Question, entry: CodebookEntry, merge: Mapping[str, str]) -> Question:
    options = [option["key"] for option in entry["options"]]
    class_of = {option: merge.get(option, option) for option in options}
    classes = list(dict.fromkeys(class_of.values()))
    sociable = {class_of[option] for option in options if option not in entry.get("exclusive", [])}
    return replace(
        question,
        classes=classes,
        class_of=class_of,
        required=entry.get("required", True),
        exclusive=[name for name in classes if name not in sociable],
    )


def choices(questions: Iterable[Question]) -> list[Question]:
    return [question for question in questions if question.kind is not Kind.NUMBER]


def numbers(questions: Iterable[Question]) -> list[Question]:
    return [question for question in questions if question.kind is Kind.NUMBER]


def width(questions: Sequence[Question]) -> int:
    return questions[-1].columns.stop if questions else 0


def column_means(gold: np.ndarray) -> np.ndarray:
    """Each column's mean over the rows that answer it, and 0 where none does."""
    answers = (~np.isnan(gold)).sum(axis=0)
    return np.nansum(gold, axis=0) / np.maximum(answers, 1)


def class_weights(questions: Sequence[Question], gold: np.ndarray, power: float) -> np.ndarray:
    """Weights that make up for rare classes: fully at power 1, not at all at 0."""
    weights = np.ones(width(questions), dtype=np.float32)
    means = column_means(gold)
    for question in choices(questions):
        shares = means[question.columns]
        varies = (shares > 0) & (shares < 1)
        shares = shares[varies]
        if question.kind is Kind.SOME_CLASSES:
            weights[question.columns][varies] = ((1 - shares) / shares) ** power
        elif varies.any():
            # Scaled so that the average answer weighs one.
            raw = shares**-power
            weights[question.columns][varies] = raw / (raw * shares).sum()
    return weights


def decide(
    questions: Sequence[Question], outputs: np.ndarray, threshold: float = 0.5
) -> np.ndarray:
    """A model's raw outputs as answers, encoded like the real ones."""
    decided = np.clip(outputs, -1, 1).astype(np.float32)
    for question in choices(questions):
        logits = outputs[:, question.columns]
        likeliest = np.arange(question.width) == logits.argmax(axis=1)[:, None]
        likely = logits > np.log(threshold / (1 - threshold))
        if question.kind is Kind.ONE_CLASS:
            decided[:, question.columns] = likeliest
        elif question.required:
            # Annotators had to tick at least one box, so the model does too.
            decided[:, question.columns] = likeliest | likely
        else:
            decided[:, question.columns] = likely
    return decided
