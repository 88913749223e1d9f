"""A file's records as checked rows. Nothing here touches the database."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from annotation.models import Assignment
from annotation.people.identities import MAJORITY
from annotation.people.redacting import without_ids
from annotation.protocols.questions import cells
from annotation.protocols.questions.base import RESERVED, Question, Shape, Value
from annotation.protocols.questions.cells import Cell
from annotation.protocols.schema import Protocol
from annotation.review.standing import STANDINGS
from annotation.work.spans import parse_span
from corpora.cleaning import one_line
from corpora.parts import Part, part_text
from corpora.readers.fields import identifier, scalar
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.errors import Refused

REQUIRED = ("text_id", "part", "annotator")
ORIGIN = ("annotator", "source", "status", "arm", "round", "batch", "assignment")
OPTIONAL = ("experiencer", "experiencer_text", "text", "confidence", "prefilled", "changed", "seconds", *ORIGIN)
ADJUDICATED = Assignment.Source.ADJUDICATED.value
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
LARGEST = 2**31 - 1


class Origin(NamedTuple):
    """What the rows of one assignment share."""

    annotator: str
    source: str
    standing: str
    arm: str
    round: int | None
    batch: int | None
    assignment: int | None

    @property
    def is_combined(self) -> bool:
        """Whether the answers sum up several people's, so that a rating or a confidence may be a fraction."""
        return self.source == ADJUDICATED or self.annotator == MAJORITY


class Known(NamedTuple):
    """A text of the study's corpus."""

    pk: int
    parts: list[Part]
    version: int


@dataclass(slots=True)
class Row:
    number: int
    origin: Origin
    text: int
    part: int
    experiencer: str
    values: dict[str, Any]
    confidence: float | None
    prefilled: bool | None
    changed: list[str] | None
    """None if the file does not say."""
    seconds: float | None


def question_columns(protocol: Protocol) -> dict[str, str]:
    """Each question's column. Case does not matter, unless a key differs from another column in nothing else."""
    names = [*RESERVED, *map(column_name, protocol.by_key)]
    return {key: column_name(key) if names.count(column_name(key)) == 1 else key for key in protocol.by_key}


def cell_reader(question: Question, combined: bool) -> Callable[[Cell], Value]:
    def read(cell: Cell) -> Value:
        # People sign free text with their ID, which would carry it into exports.
        if question.shape is Shape.WORDS and isinstance(cell, str):
            cell = without_ids(cell)
        return question.read_cell(cell, combined=combined)

    # Most columns have only a few different cells. A list cannot be a cache's key.
    remembered = lru_cache(maxsize=1000, typed=True)(read)
    return lambda cell: read(cell) if isinstance(cell, list | dict) else remembered(cell)


class RowReader:
    """Notes the sources and the columns that it has met."""

    def __init__(self, protocol: Protocol, texts: Mapping[str, Known], *, adjudicated: bool) -> None:
        self.protocol, self.texts, self.adjudicated = protocol, texts, adjudicated
        column = question_columns(protocol)
        self.readers = {
            combined: [(q.key, column[q.key], cell_reader(q, combined)) for q in protocol.questions]
            for combined in (False, True)
        }
        self.origin = lru_cache(maxsize=1000, typed=True)(self._origin)
        self.sources: set[str] = set()
        self.columns: dict[str, None] = {}

    def __call__(self, record: Record) -> Row:
        fields = record.fields
        if not fields.keys() <= self.columns.keys():
            self.columns |= dict.fromkeys(fields)
        try:
            return self._row(record.row, fields)
        except Refused as error:
            raise record.refusal(str(error)) from None

    def _row(self, number: int, fields: dict[str, Any]) -> Row:
        get = fields.get
        try:
            origin = self.origin(*map(get, ORIGIN))
        except TypeError:
            raise Refused(f"each of {', '.join(ORIGIN)} must be a single value.") from None
        key = identifier(fields["text_id"])
        text = self.texts.get(key)
        if text is None:
            some = ", ".join(list(self.texts)[:3]) or "none"
            raise Refused(f"the study's corpus has no text with the id '{key:.60}'. Its ids are like: {some}.")
        part = cells.whole_number(fields["part"], f"the part of text {key}", 1, len(text.parts))
        if part is None:
            raise Refused("the part is missing. Parts count from 1.")
        _check_words(get("text"), part_text(text.parts[part - 1]), f"part {part} of text {key}")

        combined = origin.is_combined
        values = {
            key: value for key, column, read in self.readers[combined] if (value := read(get(column))) is not None
        }
        return Row(
            number,
            origin,
            text.pk,
            part,
            self._experiencer(get("experiencer"), get("experiencer_text"), text.parts, part),
            values,
            cells.number(get("confidence"), "confidence", 0, 4, whole=not combined),
            TRUTHS.get(cells.word(get("prefilled"), "prefilled", TRUTHS)),
            self._changed(get("changed")),
            cells.number(get("seconds"), "seconds", 0, LARGEST),
        )

    def _origin(self, annotator: Any, source: Any, status: Any, arm: Any, *numbers: Any) -> Origin:
        name = identifier(annotator)
        if not 0 < len(name) <= 100:
            raise Refused("the annotator needs a name of 1 to 100 characters.")
        source = cells.word(source, "source", Assignment.Source.values) or Assignment.Source.IMPORTED.value
        self.sources.add(source)
        return Origin(
            name,
            ADJUDICATED if self.adjudicated else source,
            cells.word(status, "status", STANDINGS) or "finished",
            cells.word(arm, "arm", Assignment.Arm.values),
            *(cells.whole_number(cell, what, 0, LARGEST) for cell, what in zip(numbers, ORIGIN[4:], strict=True)),
        )

    def _experiencer(self, cell: Any, words: Any, parts: list[Part], part: int) -> str:
        subject = self.protocol.subject
        if cell == subject or cells.is_missing(cell) or (name := identifier(cell).lower()) == subject.lower():
            return subject
        if self.protocol.experiencers == "subject":
            raise Refused(f"the experiencer is '{name:.60}', but this study asks only about the {subject}.")
        span = parse_span(name) if len(name) < 30 else None
        if span is None:
            raise Refused(f"the experiencer is '{name:.60}', but must be {subject} or a span such as p1:10-19.")
        if not 1 <= span.part <= part:
            raise Refused(f"the experiencer {name} cannot be rated at part {part}, before it is revealed.")
        whole = part_text(parts[span.part - 1])
        if not span.start < span.end <= len(whole):
            raise Refused(f"the experiencer {name} is not inside its part, which has {len(whole)} characters.")
        _check_words(words, whole[span.start : span.end], f"the experiencer {name}")
        return span.key

    def _changed(self, cell: Any) -> list[str] | None:
        if cell is None:
            return None
        keys = [] if cells.is_missing(cell) else [identifier(key) for key in cells.several(cell)]
        if unknown := [key for key in keys if key not in self.protocol.by_key]:
            raise Refused(f"changed names '{unknown[0]:.60}', which is not a question of this study.")
        return keys


def _check_words(cell: Any, stored: str, what: str) -> None:
    """Labels must not end up on other words than those they were given for, as after a different split."""
    if cell == stored or cells.is_missing(cell):
        return
    given = scalar(cell, "the text")
    if _letters(given) != _letters(stored):
        raise Refused(
            f"{what} is '{one_line(stored):.80}' in this study, but '{one_line(given):.80}' in the file. "
            "Import the texts that these answers were given for, split in the same way."
        )


def _letters(text: str) -> str:
    """What survives a spreadsheet, which drops some characters and cuts very long cells."""
    return re.sub(r"[\W_]+", "", one_line(text)).lower()[:10_000]
