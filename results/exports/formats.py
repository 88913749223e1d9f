"""A table as a stream of bytes, in the chosen format."""

from collections.abc import Iterator

from partwise.errors import Refused
from results.exports.csv import as_csv
from results.exports.jsonl import as_jsonl
from results.exports.parquet import as_parquet
from results.exports.table import Table
from results.exports.xlsx import as_xlsx

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# Padded, because servers and proxies drop what is in their buffers when a response is cut off.
BROKEN_OFF = b'"This export broke off here, and is not complete.'.ljust(2**16)


def stream(table: Table, format: str, *, bom: bool = False) -> Iterator[bytes]:
    """The first piece is made at once, so that a refusal comes before any output."""
    if format != "jsonl" and "records" in table.kinds.values():
        raise Refused(
            "Progressions are nested, so they come only as JSON Lines. "
            "Choose jsonl, or the table 'answers'."
        )
    if format == "csv":
        pieces = marking_failure(as_csv(table, bom=bom))
    elif format == "jsonl":
        pieces = marking_failure(as_jsonl(table))
    elif format == "xlsx":
        pieces = as_xlsx(table)
    else:
        pieces = as_parquet(table)
    return resumed(next(pieces, b""), pieces)


def resumed(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike `chain` it can be closed, which frees what a cancelled download holds."""
    yield first
    yield from rest


def marking_failure(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Whole lines would pass for a whole file, so a failure adds one that no parser accepts."""
    yield next(pieces, b"")
    try:
        yield from pieces
    except Exception:
        yield BROKEN_OFF
        raise
