"""Keeping or dropping texts, or a chat's messages, by a metadata column."""

from collections.abc import Sequence

from corpora.asking import Question, listing
from corpora.cleaning import one_line
from corpora.readers.fields import Fields, Json, flattened, number_of
from corpora.readers.tables import column_name


class Conditions:
    """Entries of the form COLUMN=VALUE."""

    def __init__(self, conditions: Sequence[str]) -> None:
        self.columns: dict[str, set[str]] = {}
        for condition in conditions:
            column, _, value = condition.partition("=")
            self.columns.setdefault(column_name(column), set()).update(_values(value))

    def match(self, fields: Fields) -> bool:
        conditions = self.columns.items()
        return any(listed.intersection(_values(fields.get(name))) for name, listed in conditions)


class Filter:
    """A text must have one of each column's `only` values, and none of the `drop` values."""

    def __init__(self, only: Sequence[str], drop: Sequence[str]) -> None:
        self.only, self.drop = Conditions(only).columns, Conditions(drop).columns
        self.has_paths = any("." in column for column in [*self.only, *self.drop])
        self.columns: dict[str, None] = {}
        self.matched: set[tuple[str, str]] = set()
        # Texts that `drop` took out for a value that only some of their rows have.
        self.partly_matched = 0

    def problem(self, metadata: Fields) -> str:
        """Why the text goes, or "" if it stays."""
        if not self.only and not self.drop:
            return ""
        if self.has_paths:
            metadata = {column_name(path): value for path, value in flattened(metadata).items()}
        self.columns |= dict.fromkeys(metadata)
        problem = ""
        for conditions, wanted in ((self.only, True), (self.drop, False)):
            for column, listed in conditions.items():
                values = _values(metadata.get(column))
                hits = listed.intersection(values)
                self.matched.update((column, value) for value in hits)
                if bool(hits) != wanted and not problem:
                    problem = f"filtered out: {column} is {min(hits or values)[:80] or 'empty'}"
                    if hits and not listed.issuperset(values):
                        self.partly_matched += 1
        return problem

    def check(self, notices: list[str], is_chat: bool) -> None:
        """After the last text. A mistyped filter would do nothing, or drop all, without a word."""
        for option, conditions in (("only", self.only), ("drop", self.drop)):
            for column, listed in conditions.items():
                if column not in self.columns:
                    cause = f"No text has a metadata column named {column} to filter by."
                    raise Question(option, f"{cause} Found: {listing(self.columns) or 'none'}.")
                unmatched = sorted(value for value in listed if (column, value) not in self.matched)
                notices += [f"No text has {column}={value}." for value in unmatched]
        if is_chat and self.partly_matched:
            notices.append(
                f"--drop took out {self.partly_matched:,} whole chat(s) in which only some "
                "messages match. To leave out just those messages, give --drop-messages."
            )


def _values(value: Json) -> list[str]:
    listed = value if isinstance(value, list) and value else [value]
    return list(map(_comparable, listed))


def _comparable(value: Json) -> str:
    text = "" if value is None else one_line(str(value)).casefold()
    # 2.0 is 2, but 007 is not 7.
    is_whole = text.endswith((".0", ",0")) and number_of(text) is not None
    return text[:-2] if is_whole else text
