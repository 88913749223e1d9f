"""Keeping or dropping texts by a metadata column."""

from collections.abc import Sequence
from typing import Any

from corpora.cleaning import one_line
from corpora.readers.tables import column_name
from partwise.errors import Refused


class Filter:
    """A text must have one of the `only` values of each such column, and none of the `drop` values."""

    def __init__(self, only: Sequence[str], drop: Sequence[str]) -> None:
        self.only, self.drop = _conditions(only), _conditions(drop)
        self.columns: dict[str, None] = {}
        self.matched: set[tuple[str, str]] = set()

    def problem(self, metadata: dict[str, Any]) -> str:
        """Why the text goes, or "" if it stays."""
        if not self.only and not self.drop:
            return ""
        self.columns |= dict.fromkeys(metadata)
        problem = ""
        for conditions, wanted in ((self.only, True), (self.drop, False)):
            for column, listed in conditions.items():
                values = _values(metadata.get(column))
                hits = listed.intersection(values)
                self.matched.update((column, value) for value in hits)
                if bool(hits) != wanted:
                    problem = problem or f"filtered out: {column} is {min(hits or values)[:80] or 'empty'}"
        return problem

    def check(self, notices: list[str]) -> None:
        """Once every text has been seen. A mistyped filter would otherwise do nothing, or drop all, without a word."""
        for column, listed in (*self.only.items(), *self.drop.items()):
            if column not in self.columns:
                found = ", ".join(list(self.columns)[:30]) or "none"
                raise Refused(f"No text has a metadata column named {column} to filter by. Found: {found}.")
            notices += [
                f"No text has {column}={value}." for value in sorted(listed) if (column, value) not in self.matched
            ]


def _conditions(conditions: Sequence[str]) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = {}
    for condition in conditions:
        column, _, value = condition.partition("=")
        columns.setdefault(column_name(column), set()).update(_values(value))
    return columns


def _values(value: Any) -> list[str]:
    listed = value if isinstance(value, list) and value else [value]
    whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in listed)
    return ["" if each is None else one_line(str(each)).casefold() for each in whole]
