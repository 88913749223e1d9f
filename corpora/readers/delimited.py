"""The cells of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import TextIO

from corpora.asking import Question
from corpora.readers.decoding import encoding_of, open_text
from corpora.readers.files import Source
from corpora.readers.tables import HEADER_ROWS, Columns, Grid, find_header
from partwise.errors import Refused

MAX_CELL = 1_000_000
# The tab is first, so a file of one column keeps its unquoted commas.
SEPARATORS = "\t,;|"
# What a quotation mark at the start of a cell means.
ENCLOSE, PLAIN = "enclose", "plain"

csv.field_size_limit(MAX_CELL)
_DIGITS = re.compile(r"\d+")


def delimited_grid(source: Source, columns: Columns, encoding: str | None, quotes: str) -> Grid:
    file = _File(source, encoding_of(source.name, source.content, encoding))
    heads = {separator: file.head(separator, quotes != PLAIN) for separator in SEPARATORS}
    # Of two that are as good, the first wins, whichever has its header further down.
    headers = {each: find_header(heads[each], columns)._replace(row=0) for each in SEPARATORS}
    separator = max(SEPARATORS, key=headers.__getitem__)
    if not quotes and separator == "\t" and file.is_bare_tsv():
        quotes = PLAIN
        heads[separator] = file.head(separator, quoted=False)
    rows = file.rows(separator, quoted=quotes != PLAIN, may_ask=not quotes)
    if source.partial:
        rows = (cells for cells, _ in pairwise(rows))  # The last may be cut short.
    return Grid(heads[separator], rows, ragged=False)


class _File:
    def __init__(self, source: Source, encoding: str) -> None:
        self.source, self.encoding = source, encoding

    def lines(self) -> TextIO:
        return open_text(self.source.content, self.encoding)

    def parsed(self, separator: str, quoted: bool, strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            self.lines(),
            delimiter=separator,
            skipinitialspace=True,
            strict=strict,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        )

    def head(self, separator: str, quoted: bool) -> list[list[str]]:
        head: list[list[str]] = []
        with suppress(csv.Error):  # The full reading reports it, with the row.
            head.extend(islice(self.parsed(separator, quoted, strict=False), HEADER_ROWS))
        return head

    def is_bare_tsv(self) -> bool:
        """Many programs write TSV with no quoting, so that a quotation mark belongs to the text."""
        if self.lines().read(1) == '"' or not any('"' in line for line in self.lines()):
            return False
        try:
            for _ in self.rows("\t", quoted=True, may_ask=True):
                pass
        except Refused:
            tabs = [line.count("\t") for line in self.lines() if line.strip()]
            return len(set(tabs[:-1] if self.source.partial else tabs)) == 1
        return False

    def rows(self, separator: str, quoted: bool, may_ask: bool) -> Iterator[list[str]]:
        number = 1
        try:
            for cells in self.parsed(separator, quoted, strict=True):
                if may_ask and "\n" in "".join(cells) and _swallows_rows(cells, separator):
                    raise self._question(number)
                yield cells
                number += 1
        except csv.Error as error:
            if self.source.partial and "end of data" in str(error):
                yield []
                return
            raise Refused(f"{self.source.name}, row {number}: {_cause(error)}") from error

    def _question(self, number: int) -> Question:
        return Question(
            "quotes",
            f"{self.source.name}, row {number}: a quotation mark opens a cell that takes in the "
            "next lines, which look like rows of their own. If it is only part of the text, write "
            f"it twice in a quoted cell, or give --quotes {PLAIN}. If those lines belong in the "
            f"cell, give --quotes {ENCLOSE}.",
        )


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        limit = f"the limit of {MAX_CELL:,} characters"
        return f"a cell is longer than {limit}, or its quotation mark is never closed."
    remedy = "Inside a quoted cell, write each one twice."
    return f"a quotation mark is not closed where the cell ends. {remedy}"


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether every line of a row has all the columns, and begins as the first does."""
    lines = [line for line in separator.join(cells).split("\n") if line.strip()]
    if len(cells) < 2 or len(lines) < 2:
        return False
    if any(line.count(separator) < len(cells) - 1 for line in lines):
        return False
    shapes = {_DIGITS.sub("0", line.partition(separator)[0]) for line in lines}
    if "0" in _DIGITS.sub("0", cells[0]) and "\n" not in cells[0]:
        return len(shapes) == 1
    return separator == "\t"  # Sentences have commas, but no tabs.
