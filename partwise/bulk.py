"""Inserting many rows, several times faster than bulk_create."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import orjson
from django.db import connection
from django.db.models import Model

ROWS_AT_ONCE = 50


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Call inside a transaction. Defaults are not applied, and JSON fields take `to_json(value)`."""
    quote = connection.ops.quote_name
    columns = {field.name: field.column for field in model._meta.fields}
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(columns[name])) for name in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})"
            # Given all the rows at once, Django would keep each in memory until the last is in.
            waiting = iter(rows)
            while some := list(islice(waiting, ROWS_AT_ONCE)):
                cursor.executemany(statement, some)


def to_json(value: Any) -> str:
    return orjson.dumps(value).decode()
