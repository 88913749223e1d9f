"""Rows of CSV, TSV and xlsx files, found under their header wherever it stands."""

import csv
import datetime
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from corpora.readers.files import Source, encoding_of, open_text, open_zip
from partwise.errors import Refused

HEADER_ROWS = 30
MAX_CELL = 1_000_000
MAX_COLUMNS = 2_000
MAX_SHEET_ROWS = 2**20
# The tab is first, so a file of one column keeps its unquoted commas.
SEPARATORS = "\t,;|"

csv.field_size_limit(MAX_CELL)

Row = tuple[int, dict[str, Any]]


@lru_cache(maxsize=4096)
def column_name(title: str) -> str:
    """The name under which a column is read: " Participant ID" is participant_id."""
    return "_".join(title.replace("\ufeff", "").replace("-", " ").lower().split())


class Columns(NamedTuple):
    """The names that mark a header: one from each group in `required`, and any in `optional`."""

    required: Sequence[Collection[str]]
    optional: Collection[str] = ()

    def name(self, title: str) -> str:
        """An optional column that is named with its case keeps it."""
        return title if title in self.optional else column_name(title)

    def missing(self, names: Collection[str]) -> Collection[str] | None:
        return next((group for group in self.required if not any(name in names for name in group)), None)

    def knows(self, name: str) -> bool:
        return name in self.optional or any(name in group for group in self.required)

    def fit(self, cells: list[str]) -> tuple[bool, int, bool]:
        """How much a row looks like the header. A title can be a column's name, but seldom two."""
        names = {column_name(cell) for cell in cells if 0 < len(cell) < 200}
        return bool(names) and self.missing(names) is None, sum(map(self.knows, names)), len(names) > 1

    def refusal(self, where: str, found: Iterable[str]) -> Refused:
        titles = [title.strip() for title in found if title.strip()]
        wanted, *others = self.missing([column_name(title) for title in titles]) or ["id"]
        shown = ", ".join(title[:40] for title in titles[:30]) or "nothing"
        also = f" These names work too: {', '.join(others)}." if others else ""
        return Refused(f"{where} has no column or field named {wanted}. Found: {shown}.{also}")


def delimited_rows(source: Source, columns: Columns, encoding: str | None) -> Iterator[Row]:
    codec = encoding_of(source, encoding)
    heads = {separator: _head(source, codec, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda each: max(map(columns.fit, heads[each]), default=(False, 0, False)))
    quoted = separator != "\t" or not _is_bare_tsv(source, codec)
    rows = _parse(source, codec, separator, quoted)
    yield from _under_header(source.name, heads[separator], rows, columns, ragged=False)


def _head(source: Source, codec: str, separator: str) -> list[list[str]]:
    head: list[list[str]] = []
    with suppress(csv.Error):  # The full reading reports it, with the row.
        head.extend(
            islice(csv.reader(open_text(source, codec), delimiter=separator, skipinitialspace=True), HEADER_ROWS)
        )
    return head


def _is_bare_tsv(source: Source, codec: str) -> bool:
    """Many programs write TSV with no quoting, so that a quotation mark at a cell's start belongs to the text."""
    if open_text(source, codec).read(1) == '"':
        return False
    try:
        for _ in _parse(source, codec, "\t", quoted=True):
            pass
    except Refused:
        return len({line.count("\t") for line in open_text(source, codec) if line.strip()}) == 1
    return False


def _parse(source: Source, codec: str, separator: str, quoted: bool) -> Iterator[list[str]]:
    reader = csv.reader(
        open_text(source, codec),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = 1
    try:
        for cells in reader:
            yield cells
            number += 1
    except csv.Error as error:
        cause = (
            f"a cell is longer than the limit of {MAX_CELL:,} characters, or its quotation mark is never closed."
            if "field limit" in str(error)
            else "a quotation mark is not closed where the cell ends. Inside a quoted cell, write each one twice."
        )
        raise Refused(f"{source.name}, row {number}: {cause}") from error


def _under_header(
    name: str, head: list[list[str]], rows: Iterator[list[str]], columns: Columns, ragged: bool
) -> Iterator[Row]:
    """`ragged` is for sheets, where a row's length means nothing. In a text file it shows a lost quotation mark."""
    if not any(cell.strip() for cells in head for cell in cells):
        for _ in islice(rows, HEADER_ROWS):  # The head is also empty when its first row cannot be parsed.
            pass
        return
    index = max(range(len(head)), key=lambda each: columns.fit(head[each]))
    if not columns.fit(head[index])[0]:
        raise columns.refusal(name, head[index])
    header = [cell.strip() for cell in next(islice(rows, index, None))]
    while not header[-1]:
        header.pop()
    names = _names(f"{name}, row {index + 1}", header, columns)
    width = len(names)
    needed = max((min(names.index(n) for n in group if n in names) for group in columns.required), default=0)
    for number, cells in enumerate(rows, index + 2):
        cells = [cell.strip("\0").strip() for cell in cells]
        if not any(cells) or cells[:width] == header:
            continue
        if not ragged and (len(cells) <= needed or any(cells[width:])):
            raise Refused(
                f"{name}, row {number}: the row has {len(cells)} cell(s), but the header has {width}. "
                "Put quotation marks around any cell that holds the separator or a line break."
            )
        if "\0" in "".join(cells):
            raise Refused(f"{name}, row {number}: a cell holds a NUL character, which cannot be stored. Remove it.")
        fields = dict(zip(names, cells, strict=False))
        if len(cells) != width:
            fields |= dict.fromkeys(names[len(cells) :], "")
            fields |= {f"column_{at}": cell for at, cell in enumerate(cells[width:], width + 1) if cell}
        yield number, fields


def _names(where: str, header: list[str], columns: Columns) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise Refused(f"{where}: the header has more than the limit of {MAX_COLUMNS:,} columns.")
    names: list[str] = []
    for position, title in enumerate(header, 1):
        name = columns.name(title.replace("\0", "")) or f"column_{position}"
        if name in names and columns.knows(name):
            raise Refused(f"{where}: two columns are named {title}. Rename or remove one.")
        names.append(f"{name}_{position}" if name in names else name)
    return names


def sheet_rows(source: Source, columns: Columns, sheet: str | None) -> Iterator[Row]:
    import openpyxl

    with open_zip(source):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # They are about styles and extensions, not values.
                book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            with closing(book):
                chosen, head = _choose_sheet(source.name, book.worksheets, columns, sheet)
                yield from _under_header(source.name, head, _cells(chosen), columns, ragged=True)
        except (LookupError, ValueError, TypeError, AttributeError, OverflowError, SyntaxError, OSError) as error:
            raise Refused(f"{source.name} is damaged, or is not an xlsx workbook. Save it again.") from error


def _choose_sheet(name: str, sheets: list[Any], columns: Columns, wanted: str | None) -> tuple[Any, list[list[str]]]:
    titles = ", ".join(sheet.title for sheet in sheets)
    sheets = [sheet for sheet in sheets if not wanted or sheet.title.lower() == wanted.lower()]
    if not sheets:
        raise Refused(f"{name} has no sheet named {wanted}. Found: {titles}.")
    heads = [(sheet, list(islice(_cells(sheet), HEADER_ROWS))) for sheet in sheets]
    fits = [max(map(columns.fit, head), default=(False, 0, False)) for _, head in heads]
    tables = [sheet.title for sheet, fit in zip(sheets, fits, strict=True) if fit[0] and fit[2] == max(fits)[2]]
    if len(tables) > 1:
        raise Refused(f"{name} has several sheets with such a table: {', '.join(tables)}. Name the sheet to read.")
    return heads[fits.index(max(fits))]


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a size that is too small, and rows past it would be lost.
    for number, row in enumerate(sheet.iter_rows()):
        if number > MAX_SHEET_ROWS:  # openpyxl would make up every empty row before one that is numbered too high.
            raise ValueError
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    """A cell's value as a spreadsheet shows it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and value == int(value):
        # The format 000 is how a spreadsheet keeps an id such as 007.
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return str(value)
