"""A table as a stream of bytes."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import isfinite
from typing import Any

import orjson

from annotation.protocols.questions.cells import NO_CHOICE
from partwise.errors import Refused
from results.exports.table import Chunk, Kind, Table, columns_of

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# A spreadsheet would run a cell that starts like this, so it gets an apostrophe in front. Cells that already have
# apostrophes there get one more, which keeps the rule reversible.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Excel splits at semicolons in many countries. There an unquoted "a;=b" would become a formula.
NEEDS_QUOTES = re.compile(r'[ ",;\t\r\n]')
# Padded, because servers and proxies drop what is left in their buffers when a response is cut off.
BROKEN_OFF = b'"This export broke off here, and is not complete.'.ljust(2**16)


def stream(table: Table, format: str, *, bom: bool = False) -> Iterator[bytes]:
    """The first piece is made at once, so that a refusal comes before any output."""
    if format != "jsonl" and "records" in table.kinds.values():
        raise Refused("Progressions are nested, so they come only as JSON Lines. Choose jsonl, or the table 'answers'.")
    if format == "csv":
        pieces = marking_failure(as_csv(table, bom=bom))
    elif format == "jsonl":
        pieces = marking_failure(as_jsonl(table))
    elif format == "xlsx":
        from results.exports.xlsx import as_xlsx

        pieces = as_xlsx(table)
    else:
        from results.exports.parquet import as_parquet

        pieces = as_parquet(table)
    return chain([next(pieces, b"")], pieces)


def marking_failure(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Whole lines would pass for a whole file once saved, so a failure first adds a line that no parser accepts."""
    yield next(pieces, b"")
    try:
        yield from pieces
    except Exception:
        yield BROKEN_OFF
        raise


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


class Spellings(dict[Any, str]):
    """Applies `cell` once to each distinct value. Most columns have only a few."""

    def __init__(self, cell: Callable[[Any], str]) -> None:
        self.cell = cell

    def __missing__(self, value: Any) -> str:
        spelt = self[value] = self.cell(value)
        return spelt


def spell(chunk: Chunk, kinds: dict[str, Kind], cell: Callable[[Any], str]) -> Iterator[Sequence[str]]:
    """The rows, with `cell` applied to each value and lists joined."""
    columns = []
    for kind, values in zip(kinds.values(), columns_of(chunk), strict=False):
        if kind == "list":
            values = ["|".join(value) if value else None for value in values]
        elif kind == "choices":
            values = [None if value is None else "|".join(value) or NO_CHOICE for value in values]
        columns.append(map(Spellings(cell).__getitem__, values))
    return zip(*columns, strict=True)


def as_csv(table: Table, *, bom: bool = False) -> Iterator[bytes]:
    """RFC 4180. The csv module looks at every character of every cell, which takes several times as long."""
    yield codecs.BOM_UTF8 * bom + csv_lines([table.columns])
    for chunk in table.chunks:
        yield "\r\n".join([*map(",".join, spell(chunk, table.kinds, csv_cell)), ""]).encode()


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """For a small table whose columns mix kinds."""
    return "".join(",".join(map(csv_cell, row)) + "\r\n" for row in rows).encode()


def csv_cell(value: Any) -> str:
    if type(value) is float and isfinite(value):
        return orjson.dumps(value).decode()  # The same digits as str gives a finite number, in a third of the time.
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if value[:1] in "'=+-@\t\r":
        value = guard(value)
    return '"' + value.replace('"', '""') + '"' if " " in value or NEEDS_QUOTES.search(value) else value


def as_jsonl(table: Table) -> Iterator[bytes]:
    columns = table.columns
    return (json_lines(columns, chunk) for chunk in table.chunks)


def json_lines(columns: list[str], rows: Chunk) -> bytes:
    lines = b"\n".join([*(orjson.dumps(dict(zip(columns, row))) for row in rows), b""])  # noqa: B905
    if not lines.isascii():
        # JSON allows these inside a string, but str.splitlines would break the line at them.
        for separator in "\x85\u2028\u2029":
            lines = lines.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return lines
