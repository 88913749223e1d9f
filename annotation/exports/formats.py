"""A table as a stream of bytes."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import orjson

from annotation.exports.table import Table

# A spreadsheet would run a cell that starts like this, so it gets an apostrophe in front. Cells that already have
# apostrophes there get one more, which keeps the rule reversible.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def flat(cell: Any) -> Any:
    if isinstance(cell, list):
        cell = "|".join(cell)
    return guard(cell) if isinstance(cell, str) else cell


def as_csv(table: Table) -> Iterator[bytes]:
    yield csv_lines([table.columns])
    for chunk in table.chunks:
        yield csv_lines(map(flat, row) for row in chunk)


def csv_lines(rows: Any) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode()


def as_jsonl(table: Table) -> Iterator[bytes]:
    for chunk in table.chunks:
        yield b"".join(orjson.dumps(dict(zip(table.columns, row, strict=True))) + b"\n" for row in chunk)


FORMATS = {"csv": as_csv, "jsonl": as_jsonl}
