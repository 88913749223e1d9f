"""A data card's counts. They come from the content itself, so they stay true after an erasure."""

from collections import Counter
from operator import itemgetter
from typing import Any

from annotation.people.identities import NOT_PEOPLE
from annotation.protocols.questions.base import Answer, Shape
from results.datasets import content
from results.datasets.models import Dataset
from results.exports.columns import COMBINED

progression_of = itemgetter("assignment", "text_id", "experiencer")


class Counts:
    def __init__(self, dataset: Dataset) -> None:
        self.texts: set[str] = set()
        self.annotators: set[str] = set()
        self.progressions = 0
        self.tied = 0
        self.sources: Counter[str] = Counter()
        # For each question but free text, how often each answer was given.
        self.answers: dict[str, Counter[Answer | tuple[str, ...]]] = {
            question.key: Counter()
            for question in dataset.protocol.questions
            if question.shape is not Shape.WORDS
        }

        is_combined = dataset.labels in COMBINED
        for rows in map(content.parse, content.lines(dataset)):
            self.add_labels(rows)
            if is_combined:
                self.tied += sum(bool(row.get("ties")) for row in rows)
            else:
                self.add_people(rows)
        if is_combined:
            for votes in map(content.parse, content.unpacked(dataset, "votes")):
                self.add_people(votes)

    def add_labels(self, rows: list[dict[str, Any]]) -> None:
        self.texts.update(row["text_id"] for row in rows)
        # No progression is split between chunks.
        self.progressions += len(set(map(progression_of, rows)))
        for key, counts in self.answers.items():
            given = [row[key] for row in rows if row[key] is not None]
            counts.update(tuple(each) if isinstance(each, list) else each for each in given)

    def add_people(self, rows: list[dict[str, Any]]) -> None:
        self.annotators |= {row["annotator"] for row in rows}.difference(NOT_PEOPLE)
        self.sources.update(row["source"] for row in rows)
