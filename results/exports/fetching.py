"""Queries without the ORM's work on each value. The benchmark of exports needs them: that work
would take longer than all the rest of an export.
"""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
from django.db import connection
from django.db.models import Q, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast


def fetch(wanted: QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """Rows as the driver gives them. The query is over before a slow reader gets any."""
    with connection.cursor() as cursor:
        cursor.execute(*wanted.query.sql_with_params())
        return cursor.fetchall()


def among(field: str, ids: Collection[int]) -> Q:
    """Like `in`. The bounds keep PostgreSQL on the index while it has no statistics, as after a
    large import.
    """
    listed = RawSQL(", ".join(f"{pk:d}" for pk in ids), [])
    return Q(**{f"{field}__in": listed, f"{field}__gte": min(ids), f"{field}__lte": max(ids)})


def unparsed(field: str) -> Cast:
    """A JSON field as its text, for `parse_all`."""
    return Cast(field, TextField())


def parse_all(documents: Sequence[str]) -> list[Any]:
    return orjson.loads(f"[{','.join(documents)}]")
