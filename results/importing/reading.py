"""A file's records as checked rows."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar, get_args

from annotation.models import Assignment
from annotation.people.redacting import without_ids
from annotation.protocols.questions import cells
from annotation.protocols.questions.base import RESERVED, Question, Shape, Value
from annotation.protocols.questions.cells import Cell
from annotation.protocols.schema import Protocol, Reveal
from annotation.review.standing import STANDINGS
from annotation.work.script import main_experiencer
from annotation.work.spans import parse_span
from corpora.cleaning import one_line
from corpora.parts import Part, part_text
from corpora.readers.fields import Fields, identifier, scalar
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from partwise.errors import Refused
from results.exports.columns import own_column
from results.importing.rows import ADJUDICATED, Origin, Row
from results.importing.texts import Known, KnownTexts

T = TypeVar("T")

REQUIRED = ("text_id", "annotator")
ORIGIN = ("annotator", "source", "status", "arm", "round", "batch", "assignment")
OPTIONAL = (
    *("experiencer", "experiencer_text", "text", "confidence", "prefilled", "changed", "seconds"),
    *("part", "reveal", "position", "partwise.reveal", "partwise.position"),
    *ORIGIN,
)
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
LARGEST = 2**31 - 1
# Python refuses to convert a number with thousands of digits.
LONGEST_SPAN = 29


class QuestionReader(NamedTuple):
    key: str
    column: str
    read: Callable[[Cell], Value]


def question_columns(protocol: Protocol) -> dict[str, str]:
    """Each question's column. Case matters only where nothing else tells two columns apart."""
    names = [*RESERVED, *map(column_name, protocol.by_key)]
    columns = {}
    for key in protocol.by_key:
        is_ambiguous = names.count(column_name(key)) > 1
        columns[key] = key if is_ambiguous else column_name(key)
    return columns


def question_readers(protocol: Protocol, *, combined: bool) -> list[QuestionReader]:
    columns = question_columns(protocol)
    return [
        QuestionReader(question.key, columns[question.key], cell_reader(question, combined))
        for question in protocol.questions
    ]


def cell_reader(question: Question, combined: bool) -> Callable[[Cell], Value]:
    def read(cell: Cell) -> Value:
        # People sign free text with their ID, which would carry it into exports.
        if question.shape is Shape.WORDS and isinstance(cell, str):
            cell = without_ids(cell)
        return question.read_cell(cell, combined=combined)

    return remembering(read)


def remembering(read: Callable[[Cell], T]) -> Callable[[Cell], T]:
    """Most columns have only a few different cells."""
    remembered = lru_cache(maxsize=1000, typed=True)(read)

    def recall(cell: Cell) -> T:
        try:
            return remembered(cell)  # type: ignore[arg-type]
        except TypeError:  # A list cannot be a cache's key.
            return read(cell)

    return recall


def read_confidence(cell: Cell, *, whole: bool) -> float | None:
    return cells.number(cell, "confidence", 0, 4, whole=whole)


own_confidence = remembering(partial(read_confidence, whole=True))
combined_confidence = remembering(partial(read_confidence, whole=False))


@remembering
def read_prefilled(cell: Cell) -> bool | None:
    return TRUTHS.get(cells.word(cell, "prefilled", TRUTHS))


@remembering
def read_position(cell: Cell) -> int | None:
    return cells.whole_number(cell, "position", 1, LARGEST)


class RowReader:
    """Notes the sources and the columns that it has met."""

    def __init__(self, protocol: Protocol, texts: KnownTexts, *, adjudicated: bool):
        self.protocol = protocol
        self.texts = texts
        self.adjudicated = adjudicated
        self.origin_columns = (*ORIGIN, own_column(protocol, "reveal"))
        self.position_column = own_column(protocol, "position")
        self.own_readers = question_readers(protocol, combined=False)
        self.combined_readers = question_readers(protocol, combined=True)
        # Thousands of rows share one origin.
        self.remembered_origin = lru_cache(maxsize=1000, typed=True)(self._origin)
        self.remembered_changes = remembering(self._changed)
        self.remembered_key = remembering(identifier)
        # As the file gives them, even if its rows are stored as adjudicated.
        self.sources: set[str] = set()
        # A set that keeps its order.
        self.columns: dict[str, None] = {}

    def __call__(self, record: Record) -> Row:
        if not record.fields.keys() <= self.columns.keys():
            self.columns |= dict.fromkeys(record.fields)
        try:
            return self._row(record.row, record.fields)
        except Refused as error:
            raise record.refusal(str(error)) from None

    def _row(self, number: int, fields: Fields) -> Row:
        cell = fields.get
        try:
            origin = self.remembered_origin(*map(cell, self.origin_columns))  # type: ignore[arg-type]
        except TypeError:  # A list cannot be a cache's key.
            raise Refused(f"each of {', '.join(ORIGIN)} must be a single value.") from None
        text, part = self._place(fields)

        is_combined = origin.is_combined
        confidence_in = combined_confidence if is_combined else own_confidence
        values: dict[str, Value] = {}
        for key, column, read in self.combined_readers if is_combined else self.own_readers:
            value = read(cell(column))
            if value is not None:
                values[key] = value
        return Row(
            origin,
            text.pk,
            part,
            self._experiencer(fields, text.parts, part),
            values,
            confidence=confidence_in(cell("confidence")),
            prefilled=read_prefilled(cell("prefilled")),
            changed=self.remembered_changes(cell("changed")),
            seconds=cells.number(cell("seconds"), "seconds", 0, LARGEST),
            position=read_position(cell(self.position_column)),
            number=number,
        )

    def _origin(self, *given: Cell) -> Origin:
        fields = dict(zip((*ORIGIN, "reveal"), given, strict=True))
        name = identifier(fields["annotator"])
        if not 0 < len(name) <= 100:
            raise Refused("the annotator needs a name of 1 to 100 characters.")
        source = cells.word(fields["source"], "source", Assignment.Source.values) or "imported"
        self.sources.add(source)
        return Origin(
            annotator=name,
            source=ADJUDICATED if self.adjudicated else source,
            standing=standing_in(fields["status"]),
            arm=cells.word(fields["arm"], "arm", Assignment.Arm.values),
            round=cells.whole_number(fields["round"], "round", 0, LARGEST),
            batch=cells.whole_number(fields["batch"], "batch", 0, LARGEST),
            assignment=cells.whole_number(fields["assignment"], "assignment", 0, LARGEST),
            reveal=cells.word(fields["reveal"], "reveal", get_args(Reveal)),
        )

    def _place(self, fields: Fields) -> tuple[Known, int]:
        """The text and the part that a record is about."""
        key = self.remembered_key(fields["text_id"])
        text = self.texts.by_key.get(key)
        if text is None:
            some = ", ".join(self.texts.examples()) or "none"
            raise Refused(
                f"the study's corpus has no text with the id '{key:.60}'. Its ids are like: {some}."
            )
        part = cells.whole_number(fields.get("part"), f"the part of text {key}", 1, len(text.parts))
        if part is None and len(text.parts) > 1:
            raise Refused(
                f"the part is missing, and text {key} has {len(text.parts)}. "
                "Give it in a column named part, counting from 1."
            )
        part = part or 1
        stored = part_text(text.parts[part - 1])
        check_words(fields.get("text"), stored, f"part {part} of text {key}")
        return text, part

    def _experiencer(self, fields: Fields, parts: list[Part], part: int) -> str:
        subject = main_experiencer(self.protocol, parts[part - 1])
        cell = fields.get("experiencer")
        if cell == subject or cells.is_missing(cell):
            return subject
        name = identifier(cell).lower()
        if name == subject.lower():
            return subject
        given = f"the experiencer is '{name:.60}'"
        if self.protocol.is_by_turns:
            raise Refused(f"{given}, but this turn is spoken by {subject}.")
        if self.protocol.experiencers == "subject":
            raise Refused(f"{given}, but this study asks only about the {subject}.")

        span = parse_span(name) if len(name) <= LONGEST_SPAN else None
        if span is None:
            raise Refused(f"{given}, but must be {subject} or a span such as p1:10-19.")
        who = f"the experiencer {name}"
        if not 1 <= span.part <= part:
            raise Refused(f"{who} cannot be rated at part {part}, before it is revealed.")
        whole = part_text(parts[span.part - 1])
        if not span.start < span.end <= len(whole):
            raise Refused(f"{who} is not inside its part, which has {len(whole)} characters.")
        check_words(fields.get("experiencer_text"), whole[span.start : span.end], who)
        return span.key

    def _changed(self, cell: Cell) -> list[str] | None:
        if cell is None:
            return None
        if cells.is_missing(cell):
            return []
        keys = [identifier(key) for key in cells.several(cell)]
        for key in keys:
            if key not in self.protocol.by_key:
                raise Refused(f"changed names '{key:.60}', which is not a question of this study.")
        return keys


def standing_in(cell: Cell) -> str:
    try:
        return cells.word(cell, "status", STANDINGS) or "finished"
    except Refused as error:
        remedy = "It says whether the work counts. If it means something else, rename the column."
        raise Refused(f"{error} {remedy}") from None


def check_words(cell: Cell, stored: str, what: str) -> None:
    """Labels must not end up on other words than they were given for, as after another split."""
    if cell == stored or cells.is_missing(cell):
        return
    given = scalar(cell, "the text")
    if letters(given) != letters(stored):
        raise Refused(
            f"{what} is '{one_line(stored):.80}' in this study, "
            f"but '{one_line(given):.80}' in the file. "
            "Import the texts that these answers were given for, split in the same way."
        )


def letters(text: str) -> str:
    """What survives a spreadsheet, which drops some characters and cuts very long cells."""
    return re.sub(r"[\W_]+", "", one_line(text)).lower()[:10_000]
