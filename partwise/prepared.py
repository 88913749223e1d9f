"""Queries whose SQL is built once. The ORM takes ten times as long to build one as to run it, and
the benchmark of a launch cannot afford that for each arrival.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Generic, TypeVar, TypeVarTuple

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Model, QuerySet

from partwise import statements

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")
Arguments = TypeVarTuple("Arguments")

FIELDS = {int: models.BigIntegerField, str: models.TextField, datetime: models.DateTimeField}


class Argument(models.Expression):
    """Stands in the SQL's parameters for the value that each call brings."""

    def __init__(self, place: int, kind: type) -> None:
        super().__init__(FIELDS[kind]())
        self.place = place

    def as_sql(self, compiler: object, connection: object) -> tuple[str, list["Argument"]]:  # type: ignore[override]
        return "%s", [self]


class Query(Generic[Row]):
    def __init__(self, rows: QuerySet[M, Row]) -> None:
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        self.converters = compiler.get_converters([column for column, _, _ in compiler.select])
        self.model = rows.model if rows.query.default_cols else None
        self.names = [field.attname for field in rows.model._meta.concrete_fields]

    def run(self, arguments: Sequence[object]) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = list(self.parameters)
        for index, each in enumerate(parameters):
            if isinstance(each, Argument):
                value = arguments[each.place]
                parameters[index] = each.output_field.get_db_prep_value(value, connection)
        rows = list(map(list, statements.read(self.sql, *parameters)))
        for row in rows:
            for index, (converters, column) in self.converters.items():
                for convert in converters:
                    row[index] = convert(row[index], column, connection)
        if self.model is None:
            return list(map(tuple, rows))  # type: ignore[arg-type]
        return [self.model.from_db(DEFAULT_DB_ALIAS, self.names, row) for row in rows]  # type: ignore[misc]


def prepared(
    build: Callable[[*Arguments], QuerySet[M, Row]],
) -> Callable[[*Arguments], list[Row]]:
    """Turns a function that builds a query into one that returns its rows.

    `build` runs once, on stand-ins for its arguments, so it may only hand them to filters. They are
    whole numbers, strings or times. It selects whole models, or tuples with `values_list`.
    """

    @cache
    def query_for(*kinds: type) -> Query[Row]:
        stand_ins = [Argument(place, kind) for place, kind in enumerate(kinds)]
        return Query(build(*stand_ins))  # type: ignore[arg-type]

    def run(*arguments: *Arguments) -> list[Row]:
        return query_for(*map(type, arguments)).run(arguments)

    return run


def insert(row: M) -> M:
    """Like `save` for a new row of a model that has no signals or generated fields."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = insertion(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with statements.executed(sql, values) as cursor:
        row.pk = cursor.lastrowid if connection.vendor == "sqlite" else cursor.fetchone()[0]
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@cache
def insertion(model: type[Model]) -> tuple[str, list[models.Field]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    gaps = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({gaps})'
    if connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        sql += " RETURNING id"
    return sql, fields
