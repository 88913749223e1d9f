"""Export rows as training examples."""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.protocols.questions.base import CodebookEntry
from partwise.errors import Refused
from training.engine import selecting
from training.engine.families import Settings
from training.engine.opinions import Opinions, Unit
from training.engine.questions import Question, encode
from training.engine.rows import Record, Row, counted_rows
from training.engine.targets import choose_questions
from training.engine.texts import Example, Slot

# One annotator's rows for one text.
Reading = list[Row]
NO_ANSWERS = "There are no answers to train on yet. Only finished work that counts is used."


@dataclass(frozen=True)
class Data:
    questions: list[Question]
    examples: list[Example]
    # A row for each slot: the labels that a model is scored against,
    gold: np.ndarray
    # and what it learns, which for a consensus is the share of people behind each class.
    targets: np.ndarray
    # What the annotators' agreement is scored on: a reference and one person's answers to the
    # same slot, shaped (pairs, 2, columns).
    pairs: np.ndarray
    simulated: bool
    # The corpus's kind, which says how to split a new text.
    kind: str
    # Whether each part's answers are about whoever speaks in it.
    by_turns: bool
    notices: list[str]


def rows_of(examples: Iterable[Example]) -> np.ndarray:
    return np.array([slot.row for example in examples for slot in example.slots], dtype=np.int64)


def prepare(
    records: Iterable[Record],
    codebook: Sequence[CodebookEntry],
    settings: Settings,
    kind: str | None = None,
) -> Data:
    rows = counted_rows(records, codebook)
    if not rows:
        raise Refused(NO_ANSWERS)
    texts = selecting.texts_of(rows)
    kind = kind or selecting.guess_kind(rows)
    rows = [row for row in rows if row.answers]
    by_turns = kind == "conversation" and selecting.are_about_speakers(rows)
    rows = selecting.in_arms(rows, settings.reveal)
    rows = selecting.about_experiencer(rows, settings, by_turns)
    rows = selecting.once_for_each_text(rows, codebook, texts)
    questions = choose_questions(codebook, rows, settings)
    rows = _answering(rows, questions)

    readings: Sequence[Sequence[Row | Unit]]
    if settings.pick == "consensus":
        readings, gold, targets = _consensus(questions, rows)
    else:
        readings, gold = _picked(questions, rows, settings)
        targets = gold
    return Data(
        questions,
        _examples(readings, texts),
        gold,
        targets,
        _pairs(questions, rows, settings),
        simulated=any(row.source == "simulated" for row in rows),
        kind=kind,
        by_turns=by_turns,
        notices=selecting.other_views(rows),
    )


def pairs_for(
    data: Data, records: Iterable[Record], codebook: Sequence[CodebookEntry], settings: Settings
) -> np.ndarray:
    """`Data.pairs` from raw answers, for data that holds only what was settled or combined."""
    texts = {example.text_id: example.parts for example in data.examples}
    everyone = {slot.experiencer for example in data.examples for slot in example.slots}
    rows = [row for row in counted_rows(records, codebook) if row.text_id in texts]
    if settings.experiencer or settings.follows_one_person:
        rows = [row for row in rows if row.experiencer in everyone]
    if settings.reveal:
        rows = [row for row in rows if row.reveal in settings.reveal]
    rows = selecting.once_for_each_text(rows, codebook, texts)
    return _pairs(data.questions, _answering(rows, data.questions), settings)


def _answering(rows: Sequence[Row], questions: Sequence[Question]) -> list[Row]:
    keys = {question.key for question in questions}
    return [row for row in rows if not keys.isdisjoint(row.answers)]


def _pairs(questions: Sequence[Question], rows: Sequence[Row], settings: Settings) -> np.ndarray:
    """An annotator faces what the model does: one other person, or all the others together."""
    opinions = Opinions(questions, [row for row in rows if not row.is_adjudicated])
    if settings.pick == "consensus":
        return opinions.each_against_the_rest()
    return opinions.each_against_each()


def _consensus(
    questions: Sequence[Question], rows: Sequence[Row]
) -> tuple[list[list[Unit]], np.ndarray, np.ndarray]:
    """One reading of each text, with all that anyone rated in it. Then its labels and shares."""
    opinions = Opinions(questions, _settled_first(rows))
    by_text = defaultdict(list)
    for unit in opinions.units:
        by_text[unit.text_id].append(unit)
    readings = [sorted(units, key=_in_reading_order) for units in by_text.values()]
    order = [opinions.units[unit] for reading in readings for unit in reading]
    return readings, opinions.consensus()[order], opinions.shares()[order]


def _picked(
    questions: Sequence[Question], rows: Sequence[Row], settings: Settings
) -> tuple[list[Reading], np.ndarray]:
    """The single annotators' readings that `pick` asks for, and their answers."""
    by_text: dict[str, dict[str, Reading]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(_settled_first(rows), key=_in_reading_order):
        by_text[row.text_id][row.annotator].append(row)
    picked = []
    for text_id, by_annotator in sorted(by_text.items()):
        readings = [by_annotator[name] for name in sorted(by_annotator)]
        if settings.pick == "all":
            picked += readings
            continue
        random.Random(f"{settings.fold_seed}:{text_id}").shuffle(readings)
        if settings.pick == "confidence":
            readings.sort(key=_confidence)
        picked.append(readings[-1])
    return picked, encode(questions, [row.answers for reading in picked for row in reading])


def _settled_first(rows: Sequence[Row]) -> list[Row]:
    """Where a text is adjudicated, that takes the place of its annotators' answers."""
    settled = {row.text_id for row in rows if row.is_adjudicated}
    return [row for row in rows if row.is_adjudicated or row.text_id not in settled]


def _in_reading_order(place: Row | Unit) -> tuple[int, str]:
    return place.part, place.experiencer


def _confidence(reading: Reading) -> float:
    confidence = reading[0].confidence
    return -1 if confidence is None else confidence


def _examples(
    readings: Sequence[Sequence[Row | Unit]], texts: dict[str, list[str]]
) -> list[Example]:
    examples, first_row = [], 0
    groups: dict[str, int] = {}
    for reading in readings:
        text_id = reading[0].text_id
        group = groups.setdefault(_wording(texts[text_id]), len(groups))
        slots = [
            Slot(row, place.part - 1, place.experiencer)
            for row, place in enumerate(reading, first_row)
        ]
        examples.append(Example(text_id, texts[text_id], slots, group))
        first_row += len(slots)
    return examples


def _wording(parts: list[str]) -> str:
    """The same for texts that differ in nothing but case or spacing."""
    text = unicodedata.normalize("NFKC", "".join(parts))
    return "".join(text.casefold().split())
