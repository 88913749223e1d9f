"""What stands between the database and the formats: typed columns, and rows in chunks."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from annotation.protocols.questions.base import Value

T = TypeVar("T")

# What a column holds, besides None. A "list" holds strings. So does "choices", but it is an answer
# even when it is empty, so no format may write that as it writes None.
Kind = Literal["text", "integer", "number", "boolean", "list", "choices", "records"]
Cell = Value | list["Record"]
Row = Sequence[Cell]
# A row by the names of its columns.
Record = dict[str, Cell]


class Columns:
    """Rows that are made a column at a time.

    Most formats want them so, which saves turning them round twice. `build` makes no query, and
    runs when the rows are first read, in whichever thread that is.
    """

    def __init__(self, rows: int, build: Callable[[], Sequence[Sequence[Cell]]]) -> None:
        self.rows, self.build = rows, cache(build)

    @property
    def columns(self) -> Sequence[Sequence[Cell]]:
        return self.build()

    def __len__(self) -> int:
        return self.rows

    def __iter__(self) -> Iterator[Row]:
        return zip(*self.columns, strict=True)


Chunk = Columns | Sequence[Row]


def columns_of(chunk: Chunk) -> Sequence[Sequence[Cell]]:
    return chunk.columns if isinstance(chunk, Columns) else transposed(chunk)


def transposed(rows: Sequence[Sequence[T]]) -> list[list[T]]:
    """Like zip(*rows), which would make an iterator for every row."""
    if not rows:
        return []
    cells = list(chain.from_iterable(rows))
    width = len(rows[0])
    return [cells[column::width] for column in range(width)]


def records_of(columns: Sequence[str], chunk: Chunk) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in chunk]


class Table(NamedTuple):
    """Rows in chunks, to be read once."""

    kinds: dict[str, Kind]
    chunks: Iterator[Chunk]
    # Counts the rows, where that is possible without reading them.
    size: Callable[[], int] | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def records(self) -> Iterator[Record]:
        for chunk in self.chunks:
            yield from records_of(self.columns, chunk)

    def encoded(self, encode: Callable[[Chunk], bytes]) -> Iterator[bytes]:
        """A thread encodes each chunk while the database fetches the next."""
        with ThreadPoolExecutor(1) as thread:
            earlier = None
            for chunk in self.chunks:
                if earlier:
                    yield earlier.result()
                earlier = thread.submit(encode, chunk)
            if earlier:
                yield earlier.result()
