"""A grid of cells as rows under a header, wherever that stands."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from corpora.asking import listing
from corpora.readers.fields import Fields
from partwise.errors import Refused

HEADER_ROWS = 30
MAX_COLUMNS = 2_000
# What `Columns.weight` says of a name.
UNKNOWN, FAMILIAR, TEXT = 0, 1, 2

Row = tuple[int, Fields]
_SENTENCE_END = re.compile(r"\w[.!?]$")


class Grid(NamedTuple):
    # The first rows, in which the header is looked for. `rows` begins with them again.
    head: list[list[str]]
    rows: Iterator[list[str]]
    # In a sheet a row's length means nothing. In a text file it shows a lost quotation mark.
    ragged: bool


class Table(NamedTuple):
    # Each column's name, with its title as the file spells it.
    titles: dict[str, str]
    rows: Iterator[Row]


class Fit(NamedTuple):
    """How much a row looks like the header. A title can be a column's name, but seldom two."""

    complete: bool = False
    known: int = 0
    several: bool = False


@lru_cache(maxsize=4096)
def column_name(title: str) -> str:
    """The name under which a column is read: " Participant ID" is participant_id."""
    return "_".join(title.replace("\ufeff", "").replace("-", " ").lower().split())


class Columns(NamedTuple):
    """The names that mark a header: one from each group in `required`, and any in `optional`.

    A table of texts requires no name. There `weight` says how much a name tells, and the header
    is found by its shape if none is that of a text.
    """

    required: Sequence[Collection[str]]
    optional: Collection[str] = ()
    weight: Callable[[str], int] | None = None

    def name(self, title: str) -> str:
        """An optional column that is named with its case keeps it."""
        return title if title in self.optional else column_name(title)

    def missing(self, names: Collection[str]) -> Collection[str] | None:
        for group in self.required:
            if not any(name in names for name in group):
                return group
        return None

    def needs(self, name: str) -> bool:
        if self.weight:
            return self.weight(name) == TEXT
        return any(name in group for group in self.required)

    def knows(self, name: str) -> bool:
        return name in self.optional or self.needs(name)

    def fit(self, cells: list[str]) -> Fit:
        names = {column_name(cell) for cell in cells if 0 < len(cell) < 500} - {""}
        if self.weight:
            weights = list(map(self.weight, names))
            return Fit(TEXT in weights, len(weights) - weights.count(UNKNOWN), len(names) > 1)
        complete = bool(names) and self.missing(names) is None
        return Fit(complete, sum(map(self.knows, names)), len(names) > 1)

    def refusal(self, where: str, found: Iterable[str]) -> Refused:
        titles = [title.strip() for title in found if title.strip()]
        wanted, *others = self.missing([column_name(title) for title in titles]) or ["id"]
        message = f"{where} has no column or field named {wanted}."
        message += f" Found: {listing(titles) or 'nothing'}."
        if others:
            message += f" These names work too: {', '.join(others)}."
        return Refused(message)


class Header(NamedTuple):
    """A row that may be the header. The better of two compares as the greater."""

    fit: Fit
    # How many of the rows below have as many cells, where there are several columns.
    agreeing: int
    width: int
    row: int


def find_header(head: list[list[str]], columns: Columns) -> Header:
    named = _by_names(head, columns)
    shaped = _by_shape(head)
    if named is None:
        return shaped._replace(fit=columns.fit(head[shaped.row]) if head else Fit())
    # "Report", an empty row, and then a table with names of its own.
    is_title = not named.fit.several and _is_above_gap(head, named.row)
    if columns.weight and is_title and shaped.agreeing and shaped.row > named.row:
        return shaped
    return named


def _by_names(head: list[list[str]], columns: Columns) -> Header | None:
    found = None
    for index, cells in enumerate(head):
        fit = columns.fit(cells)
        is_better = fit.complete and (found is None or fit > found.fit)
        if is_better and not (columns.weight and _is_data(head, index, columns)):
            found = Header(fit, 0, 0, index)
    return found


def _is_data(head: list[list[str]], index: int, columns: Columns) -> bool:
    """A value such as "text" or "comment" is no title, if its row is under another or recurs."""
    cells = head[index]
    if index and any(cell.isdigit() for cell in cells[:1]):
        return True
    for at, cell in enumerate(cells):
        if len(cell) < 500 and columns.needs(column_name(cell)):
            alike = [row for row in head if len(row) > 1 and row[at : at + 1] == [cell]]
            if index == 0 or all(row == cells for row in alike):
                return False
    return True


def _by_shape(head: list[list[str]]) -> Header:
    """The first row that is as full as most, and is not set off from them by an empty one."""
    widths = [_filled(cells) for cells in head]
    usual = median_high([width for width in widths if width] or [0])
    full = [index for index, width in enumerate(widths) if width >= max(usual, 1)]
    if not full:
        return Header(Fit(), 0, 0, 0)
    index = next((index for index in full[:-1] if not _is_above_gap(head, index)), full[0])
    cells = head[index]
    # One column of sentences, which their commas seem to divide.
    is_prose = index and widths[index - 1] == 1 and _SENTENCE_END.search(cells[-1].strip())
    if usual < 2 or is_prose:
        return Header(Fit(), 0, 0, index - 1 if is_prose else index)
    agreeing = sum(len(row) == len(cells) for row in head[index:])
    return Header(Fit(), agreeing, widths[index], index)


def _filled(cells: list[str]) -> int:
    count = sum(bool(cell.strip()) for cell in cells)
    # pandas and R leave the title of their row numbers empty.
    return count + 1 if count and not cells[0].strip() else count


def _is_above_gap(head: list[list[str]], index: int) -> bool:
    filled = [bool(_filled(cells)) for cells in head[index + 1 : index + 4]]
    is_double_spaced = filled == [False, True, False]
    return bool(filled) and not filled[0] and not is_double_spaced


def under_header(name: str, grid: Grid, columns: Columns, has_header: bool = True) -> Table:
    if not any(map(_filled, grid.head)):
        # The head is also empty when its first row cannot be parsed, which this then reports.
        for _ in islice(grid.rows, HEADER_ROWS):
            pass
        return Table({}, iter([]))
    if not has_header:
        numbered = [f"column_{at}" for at in range(1, max(map(len, grid.head)) + 1)]
        titles = _titles(name, numbered, columns)
        return Table(titles, _rows(name, grid, 1, numbered, list(titles), columns))
    found = find_header(grid.head, columns)
    if not found.fit.complete and not columns.weight:
        best = max(grid.head, key=lambda cells: columns.fit(cells).known)
        raise columns.refusal(name, best if columns.fit(best).known else grid.head[found.row])
    header = [cell.strip() for cell in next(islice(grid.rows, found.row, None), [])]
    while header and not header[-1]:
        header.pop()
    titles = _titles(f"{name}, row {found.row + 1}", header, columns)
    return Table(titles, _rows(name, grid, found.row + 2, header, list(titles), columns))


def _titles(where: str, header: list[str], columns: Columns) -> dict[str, str]:
    if len(header) > MAX_COLUMNS:
        raise Refused(f"{where}: the header has more than the limit of {MAX_COLUMNS:,} columns.")
    titles: dict[str, str] = {}
    for position, title in enumerate(header, 1):
        title = " ".join(title.replace("\0", "").replace("\ufeff", "").split())
        name = columns.name(title) or f"column_{position}"
        if name in titles and columns.knows(name):
            raise Refused(f"{where}: two columns are named {title}. Rename or remove one.")
        while name in titles:
            name, title = f"{name}_{position}", f"{title} {position}"
        titles[name] = title or name
    return titles


def _rows(
    name: str,
    grid: Grid,
    first: int,
    header: list[str],
    names: list[str],
    columns: Columns,
) -> Iterator[Row]:
    width, fewest = len(names), _fewest_cells(names, columns)
    for number, cells in enumerate(grid.rows, first):
        cells = [cell.strip("\0").strip() for cell in cells]
        if not any(cells) or cells[:width] == header:
            continue
        if not grid.ragged and (len(cells) < fewest or any(cells[width:])):
            raise Refused(
                f"{name}, row {number}: the row has {len(cells)} cell(s), but the header has "
                f"{width}. Put quotation marks around any cell that holds the separator or a "
                "line break."
            )
        if "\0" in "".join(cells):
            cause = "a cell holds a NUL character, which cannot be stored. Remove it."
            raise Refused(f"{name}, row {number}: {cause}")
        fields: Fields = dict(zip(names, cells, strict=False))
        if len(cells) != width:
            fields |= dict.fromkeys(names[len(cells) :], "")
            beyond = enumerate(cells[width:], width + 1)
            fields |= {f"column_{at}": cell for at, cell in beyond if cell}
        yield number, fields


def _fewest_cells(names: list[str], columns: Columns) -> int:
    """A row may leave out empty cells at its end, but none that is required."""
    if columns.weight:
        return next((at for at, name in enumerate(names, 1) if columns.needs(name)), 1)
    fewest = 1
    for group in columns.required:
        first = min(names.index(name) for name in group if name in names)
        fewest = max(fewest, first + 1)
    return fewest
