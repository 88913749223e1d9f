"""Queries without the ORM's work on each value. The benchmark of exports needs them: that work
would take longer than all the rest of an export.
"""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

# SQLite writes 15 digits. They are exact for hundredths, and other numbers need more.
EXACTLY = (
    "CASE WHEN {0} IS NULL THEN 'null' WHEN {0} = round({0} * 100) / 100 AND abs({0}) < 1e12 "
    "THEN {0} ELSE printf('%%!.20e', {0}) END"
)
# A column as one JSON list.
AS_LIST = {"postgresql": "json_agg({})::text", "sqlite": "json_group_array({})"}
AS_LIST_BY_TYPE = {
    ("sqlite", "FloatField"): f"'[' || group_concat({EXACTLY}) || ']'",
    ("sqlite", "JSONField"): "'[' || group_concat(coalesce({}, 'null')) || ']'",
}


def fetch(wanted: QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """Rows as the driver gives them. The query is over before a slow reader gets any."""
    with connection.cursor() as cursor:
        cursor.execute(*wanted.query.sql_with_params())
        return cursor.fetchall()


def fetch_columns(wanted: QuerySet[Any], fields: Sequence[str]) -> dict[str, str]:
    """Each field's values as the text of a JSON list, in the order of `wanted`.

    The database sends one row, so another thread has the interpreter for as long as it works.
    """
    names = [f"column{number}" for number in range(len(fields))]
    lists = []
    for name, field in zip(names, fields, strict=True):
        kind = wanted.model._meta.get_field(field).get_internal_type()
        as_list = AS_LIST_BY_TYPE.get((connection.vendor, kind), AS_LIST[connection.vendor])
        lists.append(as_list.format(name))
    rows, parameters = wanted.values_list(*fields).query.sql_with_params()
    sql = f"WITH found({', '.join(names)}) AS ({rows}) SELECT {', '.join(lists)} FROM found"
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return {field: text or "[]" for field, text in zip(fields, cursor.fetchone(), strict=True)}


def among(field: str, ids: Collection[int]) -> Q:
    """Like `in`. The bounds keep PostgreSQL on the index while it has no statistics, as after a
    large import.
    """
    listed = RawSQL(", ".join(f"{pk:d}" for pk in ids), [])
    return Q(**{f"{field}__in": listed, f"{field}__gte": min(ids), f"{field}__lte": max(ids)})


def unparsed(field: str) -> Cast:
    """A JSON field as its text."""
    return Cast(field, TextField())
