"""Queries whose SQL is built once. The ORM takes ten times as long to build one as to run it, and
the benchmark of a launch cannot afford that for each arrival.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Generic, TypeVar, TypeVarTuple

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Model, QuerySet

from partwise import statements
from partwise.jsontext import to_json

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
        sql, parameters = compiler.as_sql()
        self.sql = sql.replace("%%", "%%%%") % tuple(map(gap_or_constant, parameters))
        self.arguments = [each for each in parameters if isinstance(each, Argument)]
        columns = [column for column, _, _ in compiler.select]
        self.converters = compiler.get_converters(columns)
        for index, column in enumerate(columns):
            if isinstance(column.output_field, models.JSONField):
                self.converters[index] = ([parsed], column)
        self.model = rows.model if rows.query.default_cols else None
        self.names = [field.attname for field in rows.model._meta.concrete_fields]

    def run(self, arguments: Sequence[object]) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            each.output_field.get_db_prep_value(arguments[each.place], connection)
            for each in self.arguments
        ]
        rows = list(map(list, statements.read(self.sql, *parameters)))
        for row in rows:
            for index, (converters, column) in self.converters.items():
                for convert in converters:
                    row[index] = convert(row[index], column, connection)
        if self.model is None:
            return list(map(tuple, rows))  # type: ignore[arg-type]
        return [self.model.from_db(DEFAULT_DB_ALIAS, self.names, row) for row in rows]  # type: ignore[misc]


def parsed(document: str | None, *context: object) -> object:
    return None if document is None else orjson.loads(document)


def gap_or_constant(parameter: object) -> str:
    """A plan can use an index with a condition only if it sees the constant that meets it."""
    if isinstance(parameter, Argument):
        return "%s"
    return connections[DEFAULT_DB_ALIAS].schema_editor().quote_value(parameter).replace("%", "%%")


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
    """Like `save`, for a new row of numbers, strings, times and JSON. It sends no signals."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = insertion(type(row))
    values = [getattr(row, field.attname) for field in fields]
    for index, (field, value) in enumerate(zip(fields, values, strict=True)):
        if isinstance(field, models.JSONField) and value is not None:
            values[index] = to_json(value)
        elif isinstance(value, datetime):
            values[index] = field.get_db_prep_save(value, connection)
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
