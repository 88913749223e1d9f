"""Statements that run again and again, such as those of a step.

PostgreSQL takes longer to plan each of them than to run it, so a connection prepares them once.
SQLite's driver does that by itself. A connection keeps each one, so never put a value into one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

# For each of the driver's connections, and each statement, the call that runs it.
calls: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()
IF_CHANGED = "'changed' = 'changed'"


class Statement(NamedTuple):
    sql: str
    parameters: Sequence[object]


def read(statement: str, *parameters: object) -> list[tuple[Any, ...]]:
    with executed(statement, parameters) as cursor:
        return cursor.fetchall()


def write(statement: str, *parameters: object) -> int:
    """Returns how many rows changed."""
    with executed(statement, parameters) as cursor:
        return cursor.rowcount


def write_both(first: Statement, then: Statement | None) -> bool:
    """In one transaction, and `then` only if `first` changes a row. Returns whether it did.

    `then` has IF_CHANGED among its conditions. PostgreSQL gets both in one trip, and not in four.
    """
    if then is None:
        return bool(write(first.sql, *first.parameters))
    if connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        second = then.sql.replace(IF_CHANGED, "EXISTS (SELECT FROM changed)")
        both = f"WITH changed AS ({first.sql} RETURNING 1), also AS ({second}) TABLE changed"
        return bool(read(both, *first.parameters, *then.parameters))
    with transaction.atomic(savepoint=False):
        if has_changed := bool(write(first.sql, *first.parameters)):
            write(then.sql, *then.parameters)
    return has_changed


def executed(statement: str, parameters: Sequence[Any]) -> CursorWrapper:
    connection = connections[DEFAULT_DB_ALIAS]
    cursor = connection.cursor()
    if connection.vendor == "postgresql":
        statement = call_of(connection, statement, len(parameters))
    cursor.execute(statement, parameters)
    return cursor


def call_of(connection: BaseDatabaseWrapper, statement: str, parameters: int) -> str:
    known = calls.setdefault(connection.connection, {})
    if statement not in known:
        name = f"statement_{len(known)}"
        numbered = statement % tuple(f"${place + 1}" for place in range(parameters))
        with connection.wrap_database_errors:
            connection.connection.execute(f"PREPARE {name} AS {numbered}")
        known[statement] = f"EXECUTE {name}({', '.join(['%s'] * parameters)})"
    return known[statement]
