"""The rows of a screening list, a lexicon or replacement rules, however they were typed."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from corpora.asking import Question
from corpora.cleaning import one_line
from corpora.readers.documents import read_document
from corpora.readers.fields import Json, scalar
from corpora.readers.files import Source, read_text
from corpora.readers.records import JSON, SHEETS, read_grid
from corpora.readers.tables import Columns
from partwise.errors import Refused

_BULLET = re.compile(
    r"^\s*(?:(?:[-–—*+>]|\(?\d{1,4}[.)]|\(?[a-z]\)|\[[ xX]?\])\s+|[•◦▪‣·●○■☐\uf0b7]\s*)+"
)
_QUOTED = re.compile(r"""["“”„«»'‘’‚`](.*)["“”«»'‘’`]""")
_COMMENT = re.compile(r"#(?:[\s#]|$)|//\s|```|sep=.$")


class Line(NamedTuple):
    # Such as "line 3".
    place: str
    cells: list[str]


def list_text(source: Source, encoding: str) -> str:
    try:
        return read_text(source)
    except Question:
        # The option is meant for the texts, so a list follows it only if it has to.
        return read_text(source, encoding)


def is_structured(source: Source) -> bool:
    return source.suffix in SHEETS + JSON


def structured_lines(source: Source) -> list[Line]:
    """The rows of a workbook or of JSON."""
    if source.suffix in SHEETS:
        grid = read_grid(source, Columns((), (), lambda name: 0), None)
        rows = [Line(f"row {number}", cells) for number, cells in enumerate(grid.rows, 1)]
        return [row for row in rows if any(row.cells)]
    lines, document, _ = read_document(source, None)
    if lines is not None:
        document = [value for _, value in lines]
    try:
        return [Line(f"entry {at}", cells) for at, cells in enumerate(_json_rows(document), 1)]
    except Refused as error:
        raise Refused(f"{source.name}: {error}") from error


def _json_rows(value: Json) -> Iterator[list[str]]:
    """An object is pairs, or lists under headings. A list of objects is a table."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, list | dict):
                yield from _json_rows(inner)
            else:
                yield [key, scalar(inner, "an entry")]
    elif isinstance(value, list):
        titles = list(value[0]) if value and isinstance(value[0], dict) else []
        if titles:
            yield titles
        for entry in value:
            if isinstance(entry, dict):
                entry = [entry.get(title) for title in titles]
            cells = entry if isinstance(entry, list) else [entry]
            yield [scalar(cell, "an entry") for cell in cells]


def typed_lines(text: str) -> list[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments, without their bullets."""
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(" \t,;|") and not _COMMENT.match(line.lstrip()):
            lines.append((number, _BULLET.sub("", line)))
    return lines


def cells_of(line: str, separator: str) -> list[str]:
    if len(separator) > 1 or '"' not in line:
        return line.split(separator)
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))


def entry_of(cell: str) -> str:
    """Without a bullet, a number, or quotation marks around it."""
    entry = _BULLET.sub("", one_line(cell))
    quoted = _QUOTED.fullmatch(entry)
    return (quoted[1] if quoted else entry).strip()
