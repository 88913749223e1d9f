"""The cells of a workbook's sheet, as a spreadsheet shows them."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, TYPE_CHECKING

from corpora.asking import Question
from corpora.readers.fields import UNCALCULATED
from corpora.readers.files import Source, open_zip, seekable
from corpora.readers.tables import HEADER_ROWS, MAX_COLUMNS, Columns, Grid, find_header
from partwise.errors import Refused

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet as Sheet

MAX_SHEET_ROWS = 2**20
# A formula has up to 8,192 characters.
PIECE_BYTES, LONGEST_CELL_BYTES = 4_000_000, 100_000
# What openpyxl raises on a damaged file.
_DAMAGE = (LookupError, ValueError, TypeError, AttributeError, OverflowError, SyntaxError, OSError)
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
# openpyxl tells neither of these two unless it holds the whole workbook in memory.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_WITHOUT_RESULT = re.compile(
    rb"""c\ r="([A-Z]{1,3})(\d{1,7})" (?![^<>]*t="str") [^<>]*>
        <(?:\w+:)?f (?: [^<>]*/> | [^<>]*>[^<>]*</(?:\w+:)?f> )
        (?: <(?:\w+:)?v\ ?/> | <(?:\w+:)?v></(?:\w+:)?v> )? </""",
    re.VERBOSE,
)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Refused(f"{name} is damaged, or is not an xlsx workbook. Save it again.") from error


def sheet_names(source: Source) -> list[str]:
    with open_zip(source), _refusing_damage(source.name):
        return [sheet.title for sheet in _sheets(source)]


def sheet_grid(source: Source, columns: Columns, wanted: str | None) -> Grid:
    with open_zip(source), _refusing_damage(source.name):
        sheet, head = _choose(source.name, _sheets(source), columns, wanted)
    return Grid(head, _whole_rows(source, sheet), ragged=True)


def _sheets(source: Source) -> list["Sheet"]:
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and extensions, not values.
        book = openpyxl.load_workbook(seekable(source.content), read_only=True, data_only=True)
    return book.worksheets


def _choose(
    name: str,
    sheets: list["Sheet"],
    columns: Columns,
    wanted: str | None,
) -> tuple["Sheet", list[list[str]]]:
    titles = ", ".join(sheet.title for sheet in sheets)
    sheets = [sheet for sheet in sheets if not wanted or sheet.title.lower() == wanted.lower()]
    if not sheets:
        raise Question("sheet", f"{name} has no sheet named {wanted}. Found: {titles}.")
    heads = [list(islice(_rows(sheet), HEADER_ROWS)) for sheet in sheets]
    ranks = [_rank(head, columns) for head in heads]
    best = [sheet.title for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    is_named, *others = max(ranks)
    if len(best) > 1 and (is_named or (columns.weight and any(others))):
        cause = f"{name} has several sheets with such a table: {', '.join(best)}."
        raise Question("sheet", f"{cause} Name the one to read with --sheet.")
    chosen = ranks.index(max(ranks))
    return sheets[chosen], heads[chosen]


def _rank(head: list[list[str]], columns: Columns) -> tuple[bool, bool, bool]:
    fit = find_header(head, columns).fit
    return fit.complete, fit.several, any(map(any, head))


def _whole_rows(source: Source, sheet: "Sheet") -> Iterator[list[str]]:
    """A cell that is merged downwards counts for each of its rows."""
    with open_zip(source) as archive, _refusing_damage(source.name):
        merged: dict[int, list[tuple[int, int]]] = {}
        formulas: dict[int, list[int]] = {}
        with archive.open(sheet._worksheet_path) as stream:
            for xml in _overlapping(stream):
                _note_merged_cells(xml, merged)
                _note_formulas_without_result(xml, formulas)
        # By column: the value of a merged cell, and the last row that it covers.
        covering: dict[int, tuple[str, int]] = {}
        for number, cells in enumerate(_rows(sheet), 1):
            for column in formulas.get(number, ()):
                _put(cells, column, UNCALCULATED)
            if covering and any(cells):
                covering = {at: cover for at, cover in covering.items() if number <= cover[1]}
                for column, (value, _) in covering.items():
                    _put(cells, column, value)
            for column, last in merged.get(number, ()):
                if column < len(cells):
                    covering[column] = cells[column], last
            yield cells
    # The workbook's own references would keep all its texts until Python looks for cycles.
    sheet._shared_strings.clear()


def _put(cells: list[str], column: int, value: str) -> None:
    if column < MAX_COLUMNS:
        cells += [""] * (column + 1 - len(cells))
        cells[column] = cells[column] or value


def _column(letters: bytes) -> int:
    from openpyxl.utils import column_index_from_string

    return column_index_from_string(letters.decode()) - 1


def _overlapping(stream: IO[bytes]) -> Iterator[bytes]:
    """Pieces of a sheet, one of which holds each cell whole. Finding one twice does no harm."""
    xml = b""
    while more := stream.read(PIECE_BYTES):
        xml = xml[-LONGEST_CELL_BYTES:] + more
        yield xml


def _note_merged_cells(xml: bytes, merged: dict[int, list[tuple[int, int]]]) -> None:
    """By their first row: the column and the last row."""
    for letters, first, last in _MERGED.findall(xml):
        merged.setdefault(int(first), []).append((_column(letters), int(last)))


def _note_formulas_without_result(xml: bytes, formulas: dict[int, list[int]]) -> None:
    """Their columns, by row. A program that writes a workbook does not work them out."""
    if b"f>" in xml:
        for letters, row in _WITHOUT_RESULT.findall(xml):
            formulas.setdefault(int(row), []).append(_column(letters))


def _rows(sheet: "Sheet") -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state too small a size, and rows would be lost.
    for number, row in enumerate(sheet.iter_rows()):
        # openpyxl would make up every empty row before one that is numbered too high.
        if number > MAX_SHEET_ROWS:
            raise ValueError
        yield [_shown(cell) for cell in row]


def _shown(cell: "ReadOnlyCell") -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        unescaped = _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
        return unescaped.replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and value == int(value):
        # The format 000 is how a spreadsheet keeps an id such as 007.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return str(value)
