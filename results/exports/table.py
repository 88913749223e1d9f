from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

Row = Sequence[Any]
# What a column holds, besides None. A list holds strings, and "records" is a list of dictionaries.
# "choices" is a list that is an answer even when it is empty, so no format may write that as it writes None.
Kind = Literal["text", "integer", "number", "boolean", "list", "choices", "records"]


class Columns:
    """Rows that were made a column at a time. Most formats want them so, which saves turning them round twice."""

    def __init__(self, columns: Sequence[Sequence[Any]]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Row]:
        return zip(*self.columns, strict=True)


Chunk = Columns | Sequence[Row]


def columns_of(chunk: Chunk) -> Sequence[Sequence[Any]]:
    if isinstance(chunk, Columns):
        return chunk.columns
    # zip(*chunk) would make an iterator for every row.
    cells, width = list(chain.from_iterable(chunk)), len(chunk[0]) if chunk else 0
    return [cells[column::width] for column in range(width)]


class Table(NamedTuple):
    """Rows in chunks, to be read once."""

    kinds: dict[str, Kind]
    chunks: Iterator[Chunk]
    # Counts the rows, where that is possible without reading them.
    size: Callable[[], int] | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def records(self) -> Iterator[dict[str, Any]]:
        columns = self.columns
        return (dict(zip(columns, row, strict=True)) for chunk in self.chunks for row in chunk)
