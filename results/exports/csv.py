"""CSV after RFC 4180.

It is written here for the benchmark of exports: the csv module looks at every character of every
cell, which takes several times as long.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import isfinite

import orjson

from results.exports.spelling import guard, spell_column
from results.exports.table import Cell, Chunk, Kind, Table, columns_of

# Excel splits at semicolons in many countries. There an unquoted "a;=b" would become a formula.
NEEDS_QUOTES = re.compile(r'[ ",;\t\r\n]')
# How a formula, or the guard before one, starts.
SUSPECT = "'=+-@\t\r"
# The cells that tell whether a column has fractions.
SAMPLE = 20


def as_csv(table: Table, *, bom: bool = False) -> Iterator[bytes]:
    header = csv_lines([table.columns])
    yield codecs.BOM_UTF8 + header if bom else header
    yield from table.encoded(partial(csv_chunk, table.kinds))


def csv_chunk(kinds: dict[str, Kind], chunk: Chunk) -> bytes:
    columns = map(csv_column, kinds.values(), columns_of(chunk))
    lines = map(",".join, zip(*columns, strict=True))
    return "\r\n".join([*lines, ""]).encode()


def csv_column(kind: Kind, values: Sequence[Cell]) -> Iterable[str]:
    if kind == "number" and any(type(value) is float for value in values[:SAMPLE]):
        # Hardly two are the same, so they are written in one go.
        return orjson.dumps(values)[1:-1].decode().replace("null", "").split(",")
    return spell_column(kind, values, csv_cell)


def csv_lines(rows: Iterable[Iterable[Cell]]) -> bytes:
    """For a small table whose columns mix kinds."""
    return "".join(",".join(map(csv_cell, row)) + "\r\n" for row in rows).encode()


def csv_cell(value: Cell) -> str:
    if value is None:
        return ""
    if type(value) is float and isfinite(value):
        return orjson.dumps(value).decode()  # The same digits as str, in a third of the time.
    if not isinstance(value, str):
        return str(value)
    # Both first tests only spare most cells a pattern.
    if value[:1] in SUSPECT:
        value = guard(value)
    if " " in value or NEEDS_QUOTES.search(value):
        return '"' + value.replace('"', '""') + '"'
    return value
