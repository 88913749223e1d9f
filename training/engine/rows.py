"""The rows of an export, as far as the engine reads them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from annotation.protocols.questions.base import CodebookEntry, Value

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
    # How much of the text was shown, or "" if that is not known.
    reveal: str
    # By question, without those that were left open.
    answers: dict[str, Value]
    # The questions whose answer came filled in, and was left as it stood.
    kept: tuple[str, ...]
    # Of a consensus: by question and option, the share of people who would choose it.
    shares: dict[str, dict[str, float]]

    @property
    def is_adjudicated(self) -> bool:
        return self.source == "adjudicated"


def counted_rows(records: Iterable[Record], codebook: Sequence[CodebookEntry]) -> list[Row]:
    """An export can also hold the work of people who withdrew, were excluded or never finished."""
    keys = [entry["key"] for entry in codebook]
    # A study from 0.1.0 may have a question of that name.
    reveal = "partwise.reveal" if "reveal" in keys else "reveal"
    rows = []
    for record in records:
        if record.get("status") not in (None, "finished"):
            continue
        answers = {key: record[key] for key in keys if record.get(key) is not None}
        # The record of a part that nobody rated has only its place and its text.
        row = Row(
            record["text_id"],
            record["part"],
            record["text"],
            record.get("annotator") or "",
            record.get("experiencer") or "",
            record.get("confidence"),
            record.get("source") or "",
            record.get(reveal) or "",
            answers,
            _kept(record, answers),
            _shares(record, codebook) if "votes" in record else {},
        )
        rows.append(row)
    return rows


def _kept(record: Record, answered: Iterable[str]) -> tuple[str, ...]:
    if not record.get("prefilled"):
        return ()
    changed = record.get("changed") or ()
    return tuple(key for key in answered if key not in changed)


def _shares(record: Record, codebook: Sequence[CodebookEntry]) -> dict[str, dict[str, float]]:
    shares: dict[str, dict[str, float]] = {}
    for entry in codebook:
        for option in entry.get("options", []):
            share = record.get(share_column(entry["key"], option["key"]))
            if share is not None:
                shares.setdefault(entry["key"], {})[option["key"]] = share
    return shares


def share_column(question: str, option: str) -> str:
    return f"{question}.share.{option}"
