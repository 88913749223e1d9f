from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Row = Sequence[Any]


class Table(NamedTuple):
    """Rows in chunks, to be read once. A cell is None, a boolean, a number, a string or a list of strings."""

    columns: list[str]
    chunks: Iterator[list[Row]]

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for chunk in self.chunks for row in chunk)
