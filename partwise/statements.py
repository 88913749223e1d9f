"""Statements that run again and again, such as those of a step.

PostgreSQL takes longer to plan each of them than to run it, so a connection prepares them once.
SQLite's driver does that by itself. A connection keeps each one, so never put a value into one.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

# For each of the driver's connections, and each statement, the call that runs it.
calls: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()


def read(statement: str, *parameters: object) -> list[tuple[Any, ...]]:
    with executed(statement, parameters) as cursor:
        return cursor.fetchall()


def write(statement: str, *parameters: object) -> int:
    """Returns how many rows changed."""
    with executed(statement, parameters) as cursor:
        return cursor.rowcount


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
