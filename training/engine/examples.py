"""Export rows as training examples."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from annotation.protocols.questions.base import CodebookEntry
from partwise.errors import Refused

from training.engine.families import Settings
from training.engine.questions import Question, width
from training.engine.rows import Record, Row, counted_rows
from training.engine.targets import choose_questions
from training.engine.texts import Example, Slot, messages, span_of

# One annotator's rows for one text.
Reading = list[Row]


@dataclass(frozen=True)
class Data:
    questions: list[Question]
    examples: list[Example]
    gold: np.ndarray
    # Two people's answers to the same slot, shaped (pairs, 2, columns), in both orders.
    pairs: np.ndarray
    simulated: bool

    @property
    def kind(self) -> str:
        """How a new text must be split to look like these."""
        parts = (part for example in self.examples for part in example.parts if part)
        if all(map(messages, parts)):
            return "dialogue"
        if all(len(example.parts) == 1 for example in self.examples):
            return "event"
        return "narrative"


def rows_of(examples: Iterable[Example]) -> np.ndarray:
    return np.array([slot.row for example in examples for slot in example.slots], dtype=np.int64)


def prepare(
    records: Iterable[Record], codebook: Sequence[CodebookEntry], settings: Settings
) -> Data:
    rows = counted_rows(records, [entry["key"] for entry in codebook])
    if not rows:
        raise Refused(
            "There are no answers to train on yet. Only finished work that counts is used."
        )
    questions = choose_questions(codebook, rows, settings)
    keys = {question.key for question in questions}
    answered = [row for row in rows if not keys.isdisjoint(row.answers)]
    readings = _readings(_about_experiencer(answered, settings))
    texts = _texts(rows)

    examples, pairs = [], []
    gold: list[list[float]] = []
    groups: dict[str, int] = {}
    for text_id in sorted(readings):
        group = groups.setdefault(_wording(texts[text_id]), len(groups))
        for reading in _pick(text_id, readings[text_id], settings):
            slots = []
            for row in sorted(reading, key=lambda row: (row.part, row.experiencer)):
                slots.append(Slot(len(gold), row.part - 1, row.experiencer))
                gold.append(_encode(questions, row))
            examples.append(Example(text_id, texts[text_id], slots, group))
        pairs += _pairs(questions, readings[text_id])
    return Data(
        questions,
        examples,
        np.array(gold, dtype=np.float32),
        np.array(pairs, dtype=np.float32).reshape(-1, 2, width(questions)),
        simulated=any(row.source == "simulated" for row in rows),
    )


def _texts(rows: Iterable[Row]) -> dict[str, list[str]]:
    """Each text's parts. One that no row holds is empty."""
    texts: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        parts = texts[row.text_id]
        while len(parts) < row.part:
            parts.append("")
        parts[row.part - 1] = row.text
    return texts


def _wording(parts: list[str]) -> str:
    """The same for texts that differ in nothing but case or spacing."""
    text = unicodedata.normalize("NFKC", "".join(parts))
    return "".join(text.casefold().split())


def _readings(rows: Iterable[Row]) -> dict[str, list[Reading]]:
    """Each text's readings, in the order of their annotators' names."""
    by_annotator = defaultdict(list)
    for row in rows:
        by_annotator[row.text_id, row.annotator].append(row)
    readings = defaultdict(list)
    for text_id, annotator in sorted(by_annotator):
        readings[text_id].append(by_annotator[text_id, annotator])
    return readings


def _encode(questions: Sequence[Question], row: Row) -> list[float]:
    values = []
    for question in questions:
        values += question.encode(row.answers.get(question.key))
    return values


def named_experiencers(experiencers: Iterable[str]) -> list[str]:
    """Those that are no marked span, the commonest first."""
    counts = Counter(experiencers)
    named = [name for name in counts if span_of(name) is None]
    return sorted(named, key=lambda name: (-counts[name], name))


def _about_experiencer(rows: list[Row], settings: Settings) -> list[Row]:
    """Recipes that follow one person take the subject or the writer, unless told otherwise."""
    if not settings.experiencer and not settings.follows_one_person:
        return rows
    named = named_experiencers(row.experiencer for row in rows)
    if not settings.experiencer and not named:
        raise Refused(
            f"Every answer is about a marked span, which {settings.recipe} cannot follow. "
            "Use joint."
        )
    wanted = settings.experiencer or named[0]
    if wanted not in named:
        known = ", ".join(sorted(named)) or "spans"
        raise Refused(f"No answer is about the experiencer {wanted!r}. The data has: {known}.")
    return [row for row in rows if row.experiencer == wanted]


def _pick(text_id: str, readings: list[Reading], settings: Settings) -> list[Reading]:
    """A text's adjudicated reading if it has one, and otherwise those that `pick` asks for."""
    adjudicated = [reading for reading in readings if reading[0].is_adjudicated]
    candidates = adjudicated or list(readings)
    if settings.pick == "all":
        return candidates
    random.Random(f"{settings.fold_seed}:{text_id}").shuffle(candidates)
    if settings.pick == "confidence":
        candidates.sort(key=_confidence)
    return candidates[-1:]


def _confidence(reading: Reading) -> float:
    confidence = reading[0].confidence
    return -1 if confidence is None else confidence


def _pairs(questions: Sequence[Question], readings: list[Reading]) -> list[tuple[list[float], ...]]:
    if len(readings) == 1:
        return []
    by_slot = defaultdict(list)
    for reading in readings:
        for row in reading:
            if not row.is_adjudicated:
                by_slot[row.part, row.experiencer].append(_encode(questions, row))
    return [pair for answers in by_slot.values() for pair in permutations(answers, 2)]
