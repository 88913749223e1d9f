"""What CSV and xlsx share: values as the text of cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from annotation.protocols.questions.cells import NO_CHOICE
from results.exports.table import Cell, Chunk, Kind, columns_of

# A spreadsheet would run a cell that starts like this, so it gets an apostrophe in front. A cell
# that already has apostrophes there gets one more, which keeps the rule reversible.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


class Spellings(dict[Cell, str]):
    """Applies `cell` once to each distinct value. Most columns have only a few."""

    def __init__(self, cell: Callable[[Cell], str]) -> None:
        self.cell = cell

    def __missing__(self, value: Cell) -> str:
        spelt = self[value] = self.cell(value)
        return spelt


def spell(
    chunk: Chunk, kinds: dict[str, Kind], cell: Callable[[Cell], str]
) -> Iterator[Sequence[str]]:
    """The rows, with lists joined and `cell` applied to each value."""
    # An empty chunk has no columns.
    columns = zip(kinds.values(), columns_of(chunk), strict=False)
    return zip(*(spell_column(kind, values, cell) for kind, values in columns), strict=True)


def spell_column(kind: Kind, values: Sequence[Cell], cell: Callable[[Cell], str]) -> Iterable[str]:
    if kind in ("list", "choices"):
        values = joined(values, if_empty=NO_CHOICE if kind == "choices" else None)
    return map(Spellings(cell).__getitem__, values)


def joined(lists: Sequence[Any], if_empty: str | None) -> list[str | None]:
    return [None if keys is None else "|".join(keys) or if_empty for keys in lists]
