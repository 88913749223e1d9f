"""Several annotators' answers to one slot: what to learn from them, and what to test against."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from annotation.protocols.questions.base import Option
from annotation.protocols.questions.types import TYPES
from training.engine.questions import Kind, Question, choices, encode
from training.engine.rows import Row


class Unit(NamedTuple):
    """What several people may have rated. They sort as the model of the annotators needs them."""

    text_id: str
    experiencer: str
    part: int


def unit_of(row: Row) -> Unit:
    return Unit(row.text_id, row.experiencer, row.part)


class Opinions:
    """Rows, grouped by what they are about. Options are merged before anything is counted."""

    def __init__(self, questions: Sequence[Question], rows: Sequence[Row]) -> None:
        self.questions, self.rows = questions, rows
        self.units = {unit: place for place, unit in enumerate(sorted(set(map(unit_of, rows))))}
        # For each row.
        self.unit = np.array([self.units[unit_of(row)] for row in rows], dtype=np.int64)
        self.values = encode(questions, [row.answers for row in rows])

    @cached_property
    def votes(self) -> np.ndarray:
        """For each unit and column, how many people answered."""
        return self._by_unit(~np.isnan(self.values))

    def _by_unit(self, values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(self.units), values.shape[1]), dtype=np.float32)
        np.add.at(sums, self.unit, np.nan_to_num(values))
        return sums

    def shares(self) -> np.ndarray:
        """For each unit, the share of its annotators who chose each class, and their mean rating.

        Unlike the consensus, these owe nothing to the answers on other texts, which may be tested.
        """
        values = self.values.copy()
        for row, own in zip(self.rows, values, strict=True):
            for question in self.questions if row.shares else ():
                if question.key in row.shares and question.key in row.answers:
                    own[question.columns] = question.encode_shares(row.shares[question.key])
        with np.errstate(invalid="ignore"):
            return self._by_unit(values) / self.votes

    def consensus(self) -> np.ndarray:
        """For each unit, the labels that `export --labels consensus` would draw."""
        labels = self._by_unit(self.values)
        labels[self.votes == 0] = np.nan
        if self.votes.max() < 2:
            return labels
        # It loads SciPy, which a study with one opinion on each text can do without.
        from results.consensus.blocks import Answers
        from results.consensus.questions import judge

        annotators, annotator = np.unique([row.annotator for row in self.rows], return_inverse=True)
        cases: dict[tuple[str, str], int] = {}
        case = [cases.setdefault(unit[:2], len(cases)) for unit in self.units]
        answers = Answers(self.unit, annotator, np.array(case), len(annotators))
        for question in self.questions:
            asked = TYPES[question.type].model_construct(
                options=tuple(Option.model_construct(key=name) for name in question.classes),
                required=question.required,
                exclusive=tuple(question.exclusive),
                min=-1,
                max=1,
            )
            kept = np.array([question.key in row.kept for row in self.rows])
            judged = judge(asked, answers, self.values[:, question.columns], kept)
            labels[:, question.columns] = judged.labels
        return labels

    def each_against_each(self) -> np.ndarray:
        """Every two people's answers to a unit, in both orders: shaped (pairs, 2, columns)."""
        order = np.argsort(self.unit, kind="stable")
        pairs: list[tuple[int, int]] = []
        for rows in np.split(order, np.flatnonzero(np.diff(self.unit[order])) + 1):
            pairs += permutations(rows.tolist(), 2)
        return self.values[np.array(pairs, dtype=np.int64).reshape(-1, 2)]

    def each_against_the_rest(self) -> np.ndarray:
        """The others' majority and mean, and then one person's answers, in the same shape."""
        is_shared = np.bincount(self.unit)[self.unit] > 1
        own, unit = self.values[is_shared], self.unit[is_shared]
        others = self.votes[unit] - ~np.isnan(own)
        sums = self._by_unit(self.values)[unit] - np.nan_to_num(own)
        rest = sums / np.maximum(others, 1)
        lots = np.random.default_rng(0)
        for question in choices(self.questions):
            rest[:, question.columns] = _majority(question, rest[:, question.columns], lots)
        rest[others == 0] = np.nan
        return np.stack([rest, own], axis=1)


def _majority(question: Question, shares: np.ndarray, lots: np.random.Generator) -> np.ndarray:
    """A tie goes by lot, since the first option would otherwise win every one."""
    nudged = shares + lots.uniform(-1e-4, 1e-4, shares.shape)
    commonest = np.arange(question.width) == nudged.argmax(axis=1)[:, None]
    if question.kind is Kind.ONE_CLASS:
        return commonest
    return (nudged > 0.5) | (commonest & question.required)
