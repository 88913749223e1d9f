"""`icontains` and `iexact` that ignore case in every alphabet, alike on SQLite and PostgreSQL.

SQLite knows the case of ASCII letters only, and PostgreSQL of those that its locale knows. So each
letter that is searched for becomes the set of its cases, as in `[éÉ][lL]`, and the database scans
with that. A Python function called for each row would fight annotators' threads for the
interpreter.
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
        stored, parameters = self.process_lhs(compiler, connection)
        column = _comparable(stored, sets)
        if self.whole:
            return f"{column} GLOB %s", [*parameters, _glob(sets)]
        if not sets:
            return f"{column} GLOB %s", [*parameters, "*"]
        # LIKE is quickest, and rules out most rows by the letters whose cases are all ASCII.
        values = [*parameters, f"%{_outline(sets)}%"]
        # After a star, GLOB skips ahead to a plain character, but would try a set at every place.
        first_letters, *rest = sets
        for first in first_letters:
            values += [*parameters, f"*{_glob([first, *rest])}*"]
        matches = " OR ".join([f"{column} GLOB %s"] * len(first_letters))
        return f"({stored} LIKE %s AND ({matches}))", values

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> SQL:
        sets = self._sets()
        stored, parameters = self.process_lhs(compiler, connection)
        pattern = "".join(f"[{each}]" if len(each) > 1 else re.escape(each) for each in sets)
        if self.whole:
            pattern = f"^{pattern}$"
        return f"{_comparable(stored, sets)} ~ %s", [*parameters, pattern]

    def _sets(self) -> list[str]:
        words = str(self.rhs)
        if isinstance(self.lhs.output_field, JSONField):
            # What is searched is the JSON, where these two are escaped.
            words = words.replace("\\", "\\\\").replace('"', '\\"')
        return letter_sets(words, self.whole)


class CaseBlindEquals(CaseBlindContains):
    lookup_name = "iexact"
    whole = True


def _comparable(column: str, sets: list[str]) -> str:
    column = f"CAST({column} AS text)"
    # The capitals of Straße are STRASSE.
    if "ss" in "".join(_folded(letters[0]) for letters in sets):
        return f"REPLACE(REPLACE({column}, 'ß', 'ss'), 'ẞ', 'ss')"
    return column


def _glob(sets: list[str]) -> str:
    # Brackets also take the meaning from GLOB's own signs.
    return "".join(f"[{each}]" if len(each) > 1 or each in "*?[" else each for each in sets)


def _outline(sets: list[str]) -> str:
    return "".join(each[0] if each.isascii() and each.isalnum() else "%" for each in sets)


for field in (CharField, TextField, JSONField):
    field.register_lookup(CaseBlindContains)
for field in (CharField, TextField):
    field.register_lookup(CaseBlindEquals)


def named(rows: QuerySet[M], field: str, name: str) -> QuerySet[M]:
    """The rows with that name. Names may differ in case alone, so an exact one comes first."""
    exact = rows.filter(**{field: name})
    return exact if exact.exists() else rows.filter(**{f"{field}__iexact": name})
