"""CSV after RFC 4180.

It is written here for the benchmark of exports: the csv module looks at every character of every
cell, which takes several times as long.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from math import isfinite

import orjson

from results.exports.spelling import guard, spell
from results.exports.table import Cell, Table

# Excel splits at semicolons in many countries. There an unquoted "a;=b" would become a formula.
NEEDS_QUOTES = re.compile(r'[ ",;\t\r\n]')
# How a formula, or the guard before one, starts.
SUSPECT = "'=+-@\t\r"


def as_csv(table: Table, *, bom: bool = False) -> Iterator[bytes]:
    header = csv_lines([table.columns])
    yield codecs.BOM_UTF8 + header if bom else header
    for chunk in table.chunks:
        lines = map(",".join, spell(chunk, table.kinds, csv_cell))
        yield "\r\n".join([*lines, ""]).encode()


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
