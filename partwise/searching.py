"""`icontains` and `iexact` that ignore case in every alphabet, and alike on SQLite and PostgreSQL.

SQLite knows the case of ASCII letters only, and PostgreSQL of those that its locale knows. So each
letter that is searched for becomes the set of its cases, as in `[éÉ][lL]`, and the database scans
with that. A Python function called for each row would fight annotators' threads for the interpreter.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, JSONField, Lookup, Model, QuerySet, TextField
from django.db.models.sql.compiler import SQLCompiler

M = TypeVar("M", bound=Model)
SQL = tuple[str, list[str | int]]
# Both databases refuse very long patterns. Further characters are ignored.
LONGEST = 1_000
LAST_CASED = 0x1F000
# Turkish pairs its dotted and dotless i differently, so the four count as one letter.
TURKISH = str.maketrans("İı", "ii")
# Keyboards give the first, and texts often hold the second.
APOSTROPHES = "'’"


def _folded(letter: str) -> str:
    return letter.translate(TURKISH).casefold()


@cache
def _cases() -> dict[str, str]:
    """All letters that fold alike, by what they fold to."""
    cases: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(LAST_CASED)):
        if letter.lower() != letter.upper():
            cases[_folded(letter)] += letter
    return dict(cases)


def letter_sets(words: str, whole: bool) -> list[str]:
    """For each character, those that may stand in its place."""
    words = unicodedata.normalize("NFC", words[:LONGEST]).replace("\0", "")
    words = words.replace("ß", "ss").replace("ẞ", "ss")
    sets = [_cases().get(_folded(letter), letter) for letter in words]
    if sets and not whole:
        sets = [APOSTROPHES if letters in APOSTROPHES else letters for letters in sets]
        for end in {0, len(sets) - 1}:
            if "s" in sets[end]:  # It may be half of a ß.
                sets[end] += "ßẞ"
    return sets


class CaseBlindContains(Lookup):
    lookup_name = "icontains"
    prepare_rhs = False
    whole = False

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> SQL:
        sets = self._sets()
        column, parameters = self._column(compiler, connection, sets)
        steps = [_glob_step(letters) for letters in sets]
        if self.whole or not sets:
            return f"{column} GLOB %s", [*parameters, "".join(steps) if self.whole else "*"]
        # After a star, GLOB skips ahead quickly to a plain character, but tries a set at every place.
        values: list[str | int] = []
        for first in sets[0]:
            values += [*parameters, f"*{_glob_step(first)}{''.join(steps[1:])}*"]
        matches = " OR ".join([f"{column} GLOB %s"] * len(sets[0]))
        # LIKE is quicker still, and rules out most rows by the letters whose cases are all ASCII.
        outline = "".join(letters[0] if letters.isascii() and letters.isalnum() else "%" for letters in sets)
        stored, _ = self.process_lhs(compiler, connection)
        return f"({stored} LIKE %s AND ({matches}))", [*parameters, f"%{outline}%", *values]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> SQL:
        sets = self._sets()
        column, parameters = self._column(compiler, connection, sets)
        pattern = "".join(f"[{letters}]" if len(letters) > 1 else re.escape(letters) for letters in sets)
        return f"{column} ~ %s", [*parameters, f"^{pattern}$" if self.whole else pattern]

    def _sets(self) -> list[str]:
        words = str(self.rhs)
        if isinstance(self.lhs.output_field, JSONField):
            # What is searched is the JSON, where these two are escaped.
            words = words.replace("\\", "\\\\").replace('"', '\\"')
        return letter_sets(words, self.whole)

    def _column(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, sets: list[str]) -> SQL:
        column, parameters = self.process_lhs(compiler, connection)
        column = f"CAST({column} AS text)"
        # The capitals of Straße are STRASSE.
        if "ss" in "".join(_folded(letters[0]) for letters in sets):
            column = f"REPLACE(REPLACE({column}, 'ß', 'ss'), 'ẞ', 'ss')"
        return column, list(parameters)


class CaseBlindEquals(CaseBlindContains):
    lookup_name = "iexact"
    whole = True


def _glob_step(letters: str) -> str:
    return f"[{letters}]" if len(letters) > 1 or letters in "*?[" else letters


for field in (CharField, TextField, JSONField):
    field.register_lookup(CaseBlindContains)
for field in (CharField, TextField):
    field.register_lookup(CaseBlindEquals)


def named(rows: QuerySet[M], field: str, name: str) -> QuerySet[M]:
    """The rows with that name. Case counts only if one has exactly it, since names may differ in case alone."""
    exact = rows.filter(**{field: name})
    return exact if exact.exists() else rows.filter(**{f"{field}__iexact": name})
