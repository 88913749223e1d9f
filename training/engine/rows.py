"""The rows of an export, as far as the engine reads them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from annotation.protocols.questions.base import Value

# A line of an export. Its keys depend on the protocol, so only `Row` can have a fixed type.
Record = Mapping[str, Any]


class Row(NamedTuple):
    """One annotator's answers for one experiencer at one part."""

    text_id: str
    # From 1.
    part: int
    text: str
    annotator: str
    experiencer: str
    confidence: float | None
    source: str
    # By question, without those that were left open.
    answers: dict[str, Value]

    @property
    def is_adjudicated(self) -> bool:
        return self.source == "adjudicated"


def counted_rows(records: Iterable[Record], keys: Sequence[str]) -> list[Row]:
    """An export can also hold the work of people who withdrew, were excluded or never finished."""
    return [_row(record, keys) for record in records if record.get("status") in (None, "finished")]


def _row(record: Record, keys: Sequence[str]) -> Row:
    # The record of a part that nobody rated has only its place and its text.
    return Row(
        record["text_id"],
        record["part"],
        record["text"],
        record.get("annotator") or "",
        record.get("experiencer") or "",
        record.get("confidence"),
        record.get("source") or "",
        {key: record[key] for key in keys if record.get(key) is not None},
    )
