from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

Row = Sequence[Any]
# What a column holds, besides None. A list holds strings, and "records" is a list of dictionaries.
Kind = Literal["text", "integer", "number", "boolean", "list", "records"]


class Table(NamedTuple):
    """Rows in chunks, to be read once."""

    kinds: dict[str, Kind]
    chunks: Iterator[list[Row]]
    # Counts the rows, where that is possible without reading them.
    count: Callable[[], int] | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def records(self) -> Iterator[dict[str, Any]]:
        columns = self.columns
        return (dict(zip(columns, row, strict=True)) for chunk in self.chunks for row in chunk)
