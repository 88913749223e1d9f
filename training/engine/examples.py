"""Export rows as training examples."""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from partwise.errors import Refused
from training.engine.parts import messages
from training.engine.questions import Question, width
from training.engine.settings import Settings
from training.engine.targets import choose_questions

Row = Mapping[str, Any]


class Slot(NamedTuple):
    """One thing to predict: an experiencer's answers at a part (from 0). `row` is its place in the arrays."""

    row: int
    part: int
    experiencer: str


@dataclass(frozen=True)
class Example:
    """One annotator's reading of one text. Examples of identical texts share a `group`."""

    text_id: str
    parts: list[str]
    slots: list[Slot]
    group: int = 0


@dataclass(frozen=True)
class Data:
    questions: list[Question]
    examples: list[Example]
    gold: np.ndarray
    # Two people's answers to the same slot, shaped (pairs, 2, columns), with every pair in both orders.
    pairs: np.ndarray
    simulated: bool

    @property
    def kind(self) -> str:
        if all(messages(part) for example in self.examples for part in example.parts if part):
            return "dialogue"
        return "event" if all(len(example.parts) == 1 for example in self.examples) else "narrative"


def rows_of(examples: Iterable[Example]) -> np.ndarray:
    return np.array([slot.row for example in examples for slot in example.slots], dtype=np.int64)


def prepare(rows: Iterable[Row], codebook: Sequence[Row], settings: Settings) -> Data:
    # An export can also hold the work of people who withdrew, were excluded or never finished.
    rows = [row for row in rows if row.get("status") in (None, "finished")]
    if not rows:
        raise Refused("There are no answers to train on yet. Only finished work that counts is used.")
    questions = choose_questions(codebook, rows, settings)
    parts: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        parts[row["text_id"]][row["part"]] = row["text"]
    answered = [row for row in rows if any(row.get(question.key) is not None for question in questions)]
    readings: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in _about_experiencer(answered, settings):
        readings[row["text_id"]][row["annotator"]].append(row)

    examples, pairs = [], []
    gold: list[list[float]] = []
    groups: dict[str, int] = {}
    for text_id in sorted(readings):
        text = [parts[text_id].get(number, "") for number in range(1, max(parts[text_id]) + 1)]
        # Texts that differ in nothing but case or spacing count as one.
        wording = "".join(unicodedata.normalize("NFKC", "".join(text)).casefold().split())
        group = groups.setdefault(wording, len(groups))
        for reading in _pick(text_id, readings[text_id], settings):
            slots = []
            for row in sorted(reading, key=lambda row: (row["part"], row["experiencer"])):
                slots.append(Slot(len(gold), row["part"] - 1, row["experiencer"]))
                gold.append(_encode(questions, row))
            examples.append(Example(text_id, text, slots, group))
        pairs += _pairs(questions, readings[text_id])
    return Data(
        questions,
        examples,
        np.array(gold, dtype=np.float32),
        np.array(pairs, dtype=np.float32).reshape(-1, 2, width(questions)),
        simulated=any(row.get("source") == "simulated" for row in rows),
    )


def _encode(questions: Sequence[Question], row: Row) -> list[float]:
    return [value for question in questions for value in question.encode(row.get(question.key))]


def _about_experiencer(rows: list[Row], settings: Settings) -> list[Row]:
    """Recipes that follow one person take the protocol's subject or the writer, unless told otherwise."""
    named = sorted({row["experiencer"] for row in rows if ":" not in row["experiencer"]})
    wanted = settings.experiencer
    if not wanted and settings.follows_one_person:
        if not named:
            raise Refused(f"Every answer is about a marked span, which {settings.recipe} cannot follow. Use joint.")
        wanted = max(named, key=lambda name: sum(row["experiencer"] == name for row in rows))
    if wanted and wanted not in named:
        raise Refused(f"No answer is about the experiencer {wanted!r}. The data has: {', '.join(named) or 'spans'}.")
    return [row for row in rows if row["experiencer"] == wanted] if wanted else rows


def _pick(text_id: str, readings: Mapping[str, list[Row]], settings: Settings) -> list[list[Row]]:
    """A text's adjudicated reading if it has one; otherwise the readings that `pick` asks for."""
    everyone = [readings[annotator] for annotator in sorted(readings)]
    candidates = [reading for reading in everyone if reading[0].get("source") == "adjudicated"] or everyone
    if settings.pick == "all":
        return candidates
    random.Random(f"{settings.fold_seed}:{text_id}").shuffle(candidates)
    if settings.pick == "confidence":
        candidates.sort(key=lambda reading: -1 if (sure := reading[0].get("confidence")) is None else sure)
    return candidates[-1:]


def _pairs(questions: Sequence[Question], readings: Mapping[str, list[Row]]) -> list[tuple[list[float], ...]]:
    answers = defaultdict(list)
    if len(readings) > 1:
        for reading in readings.values():
            for row in reading:
                if row.get("source") != "adjudicated":
                    answers[row["part"], row["experiencer"]].append(_encode(questions, row))
    return [pair for given in answers.values() for pair in permutations(given, 2)]
