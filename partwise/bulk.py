"""Many rows at once: inserting them, counting them, and reading them in chunks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Func, IntegerField, JSONField, Model, QuerySet, Subquery

from partwise.jsontext import to_json

T = TypeVar("T")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row", bound=tuple[Any, ...])

ROWS_AT_ONCE = 50
NEXT_IDS = """SELECT ARRAY(
    SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)
)"""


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


def insert_numbered(
    model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]
) -> Sequence[int]:
    """Like `insert_rows`, but returns the ids, and gives all rows the defaults of other fields."""
    if defaults := defaults_besides(model, fields):
        fields = [*fields, *defaults]
        rows = [(*row, *defaults.values()) for row in rows]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(NEXT_IDS, [model._meta.db_table, len(rows)])
            ids: list[int] = cursor.fetchone()[0]
            numbered = ((pk, *row) for pk, row in zip(ids, rows, strict=True))
            insert_rows(model, ["id", *fields], numbered)
            return ids
        insert_rows(model, fields, rows)
        # Nobody else writes during a transaction, so the ids are consecutive.
        (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
        return range(last - len(rows) + 1, last + 1)


def defaults_besides(model: type[Model], fields: Sequence[str]) -> dict[str, object]:
    defaults: dict[str, object] = {}
    for field in model._meta.fields:
        if field.primary_key or field.name in fields:
            continue
        default = field.get_default()
        if isinstance(field, JSONField) and default is not None:
            defaults[field.name] = to_json(default)
        else:
            defaults[field.name] = field.get_db_prep_save(default, connection)
    return defaults


def update_rows(model: type[Model], field: str, values: Mapping[int, str]) -> None:
    """A text field, by id. Call inside a transaction. bulk_update takes a hundred times as long."""
    quote = connection.ops.quote_name
    column_of = {each.name: str(each.column) for each in model._meta.fields}
    start = f"UPDATE {quote(model._meta.db_table)} SET {quote(column_of[field])} ="
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            pairs = "unnest(%s::bigint[], %s::text[]) AS given(pk, value)"
            statement = f"{start} given.value FROM {pairs} WHERE id = given.pk"
            cursor.execute(statement, [list(values), list(values.values())])
        else:
            rows = [(value, pk) for pk, value in values.items()]
            cursor.executemany(f"{start} %s WHERE id = %s", rows)


def refresh_statistics(models: Iterable[type[Model]]) -> None:
    """PostgreSQL does this by itself only after a minute or more. Until then it may read the whole
    of a table that has just grown, for each arrival.
    """
    tables = [connection.ops.quote_name(model._meta.db_table) for model in models]
    if tables and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


def in_chunks(rows: QuerySet[M, Row], size: int) -> Iterator[list[Row]]:
    """Rows that start with their primary key, in its order.

    Each chunk is a short query, where `iterator()` would hold one open for a slow reader.
    """
    last = 0
    while chunk := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        yield chunk
        last = chunk[-1][0]


def count_of(rows: QuerySet[M]) -> Subquery:
    """For an annotation. Unlike Count, it is worked out only for the rows on the page."""
    count = Func("pk", function="COUNT", output_field=IntegerField())
    return Subquery(rows.order_by().values(count=count))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """itertools has this only from Python 3.12."""
    waiting = iter(items)
    while batch := list(islice(waiting, size)):
        yield batch
