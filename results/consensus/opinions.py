"""A study's answers, gathered chunk by chunk into the arrays that the model takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from annotation.protocols.questions.base import Question
from results.consensus import gains
from results.consensus.blocks import Answers
from results.consensus.questions import DECIDERS, Judged, as_numbers, judge

# An export's rows, column by column.
Columns = Mapping[str, Sequence[Any]]
# What a unit takes over from any one of its rows.
OF_UNIT = ("text_id", "part", "experiencer", "text", "experiencer_text", "source")


class Asked(NamedTuple):
    """The answers to one question. For one about whole texts, a unit is a text."""

    answers: Answers
    values: np.ndarray
    kept: np.ndarray
    # Which of the study's rows each answer comes from.
    rows: np.ndarray
    # For each part that was rated, its unit among these.
    unit_of_part: np.ndarray


class Opinions:
    """Add every chunk first. A chunk must hold all rows of the texts that it is about."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = [question for question in questions if question.shape in DECIDERS]
        # Codes, in the order of appearance.
        self.annotators: dict[str, int] = {}
        self.texts: dict[str, int] = {}
        self.units: dict[str, list[Any]] = {name: [] for name in OF_UNIT}
        # Which units each chunk has.
        self.chunks: list[slice] = []
        self._cases: dict[tuple[str, str], int] = {}
        self._pieces: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)

    def add(self, columns: Columns) -> None:
        cases = list(zip(columns["text_id"], columns["experiencer"], strict=True))
        case = codes(self._cases, cases)
        part = np.array(columns["part"], dtype=np.int64)
        order = case * (part.max(initial=0) + 1) + part
        _, first_rows, unit = np.unique(order, return_index=True, return_inverse=True)
        start = len(self.units["part"])
        self.chunks.append(slice(start, start + len(first_rows)))
        for name in OF_UNIT:
            self.units[name] += map(columns[name].__getitem__, first_rows.tolist())

        pieces = {
            ("unit", ""): start + unit,
            ("case", ""): case[first_rows],
            ("text", ""): codes(self.texts, columns["text_id"])[first_rows],
            ("annotator", ""): codes(self.annotators, columns["annotator"]),
            ("confidence", ""): np.array(columns["confidence"], dtype=float),
            ("seconds", ""): np.array(columns["seconds"], dtype=float),
        }
        prefilled = np.array(columns["prefilled"], dtype=bool)
        changes: dict[tuple[str, ...], int] = {}
        change = codes(changes, [tuple(keys or ()) for keys in columns["changed"]])
        for question in self.questions:
            is_unchanged = np.array([question.key not in keys for keys in changes], dtype=bool)
            pieces["kept", question.key] = prefilled & is_unchanged[change]
            pieces["values", question.key] = as_numbers(question, columns[question.key])
        for key, piece in pieces.items():
            self._pieces[key].append(piece)

    def _whole(self, what: str, question: str = "") -> np.ndarray:
        return np.concatenate(self._pieces[what, question])

    @cached_property
    def answers(self) -> Answers:
        unit, annotator, case = map(self._whole, ("unit", "annotator", "case"))
        return Answers(unit, annotator, case, len(self.annotators))

    @cached_property
    def text_of_unit(self) -> np.ndarray:
        return self._whole("text")

    @property
    def seconds(self) -> np.ndarray:
        """For each row, or NaN."""
        return self._whole("seconds")

    @cached_property
    def votes(self) -> np.ndarray:
        return np.bincount(self.answers.unit)

    @cached_property
    def confidence(self) -> np.ndarray:
        """For each unit, the mean of those who gave one."""
        given, unit = self._whole("confidence"), self.answers.unit
        with np.errstate(invalid="ignore"):
            return np.bincount(unit, np.nan_to_num(given)) / np.bincount(unit, ~np.isnan(given))

    def asked(self, question: Question) -> Asked:
        answers, values = self.answers, self._whole("values", question.key)
        if question.per == "part":
            kept = self._whole("kept", question.key)
            return Asked(answers, values, kept, np.arange(len(values)), np.arange(answers.units))
        # The same answer stands on each of a text's rows, and counts once.
        text = self.text_of_unit[answers.unit]
        _, rows = np.unique(text * answers.annotators + answers.annotator, return_index=True)
        texts = np.arange(len(self.texts))
        once = Answers(text[rows], answers.annotator[rows], texts, answers.annotators)
        return Asked(once, values[rows], np.zeros(len(rows), dtype=bool), rows, self.text_of_unit)

    @cached_property
    def judged(self) -> dict[str, Judged]:
        """By question, with an entry for each part that was rated."""
        found = {}
        for question in self.questions:
            asked = self.asked(question)
            judged = judge(question, asked.answers, asked.values, asked.kept)
            found[question.key] = judged.at(asked.unit_of_part)
        return found

    def gains(self, coming: Mapping[str, int]) -> dict[str, float]:
        """By text, the share of the labels' error that one more opinion is expected to remove.

        That opinion comes after those that are `coming`. All questions weigh the same. There are
        no gains if the model has nothing to learn from.
        """
        if not self.texts:
            return {}
        texts = np.arange(len(self.texts))
        coming_to_text = np.array([coming.get(text, 0) for text in self.texts])
        by_question = []
        for question in self.questions:
            if crowd := self.judged[question.key].crowd:
                text = self.text_of_unit if question.per == "part" else texts
                gain = gains.of_next_opinion(question.shape, crowd, coming_to_text[text])
                by_question.append(np.bincount(text, gain))
        if not by_question:
            return {}
        return dict(zip(self.texts, np.mean(by_question, axis=0).tolist(), strict=True))


def codes(known: dict[Any, int], names: Sequence[Any]) -> np.ndarray:
    """Names that are new get the next codes."""
    for name in dict.fromkeys(names):
        known.setdefault(name, len(known))
    return np.fromiter(map(known.__getitem__, names), dtype=np.int64, count=len(names))
