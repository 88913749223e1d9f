"""Many rows at once: inserting them, and reading them in chunks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

T = TypeVar("T")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row", bound=tuple[Any, ...])

ROWS_AT_ONCE = 50


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Call inside a transaction. Defaults are not applied, and JSON fields take `to_json(value)`.

    The benchmarks of imports need this: bulk_create takes several times as long.
    """
    quote = connection.ops.quote_name
    column_of = {field.name: str(field.column) for field in model._meta.fields}
    columns = ", ".join(quote(column_of[name]) for name in fields)
    target = f"{quote(model._meta.db_table)} ({columns})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            placeholders = ", ".join(["%s"] * len(fields))
            # Given all the rows at once, Django would keep each in memory until the last is in.
            for some in batched(rows, ROWS_AT_ONCE):
                cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", some)


def in_chunks(rows: QuerySet[M, Row], size: int) -> Iterator[list[Row]]:
    """Rows that start with their primary key, in its order.

    Each chunk is a short query, where `iterator()` would hold one open for a slow reader.
    """
    last = 0
    while chunk := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        yield chunk
        last = chunk[-1][0]


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """itertools has this only from Python 3.12."""
    waiting = iter(items)
    while batch := list(islice(waiting, size)):
        yield batch
