"""Which column holds what: the one that an option names, or else the one with a common name."""

import re
from collections.abc import Mapping, Sequence

from corpora.asking import Question, flag, listing
from corpora.options import NONE
from corpora.readers import names
from corpora.readers.fields import Fields, Json, flattened, identifier, sheet_fault
from corpora.readers.guessing import column_values, guess_columns
from corpora.readers.reading import Reading
from corpora.readers.tables import column_name
from partwise.errors import Refused

# How many rows a decision on the columns goes by.
SAMPLE_ROWS = 200
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_DECIMAL = re.compile(r"\d+[.,]\d+")
_WHOLE = re.compile(r"\d+[.,]0+")


def flat_fields(fields: Mapping[str, Json]) -> Fields:
    if dict in map(type, fields.values()):
        fields = flattened(fields)
    return dict(zip(map(column_name, fields), fields.values(), strict=True))


def titles_of(rows: Sequence[Fields], titles: Mapping[str, str] | None = None) -> dict[str, str]:
    """Every name in these rows. A JSON field is its own title."""
    found = dict(titles or {})
    for row in rows:
        if not row.keys() <= found.keys():
            found |= {name: name for name in row if name not in found}
    # A null where other rows have an object is no column of its own.
    parents = {name.partition(".")[0] for name in found if "." in name} - set(titles or {})
    for name in parents.intersection(found):
        if all(row.get(name) is None for row in rows):
            del found[name]
    return found


class Layout:
    """The columns of one table, or with `within` the fields of the messages in that list."""

    def __init__(
        self,
        titles: Mapping[str, str],
        rows: Sequence[Fields],
        reading: Reading,
        within: str = "",
    ) -> None:
        self.titles, self.reading, self.within = titles, reading, within
        self.sample = rows[:SAMPLE_ROWS]

    def path(self, name: str) -> str:
        return f"{self.within}.{name}" if self.within else name

    def title(self, name: str) -> str:
        return self.path(self.titles[name])

    def took(self, option: str, name: str | None) -> None:
        self.reading.took(option, name and self.path(name))

    def is_declined(self, option: str) -> bool:
        return getattr(self.reading.options, option).lower() == NONE and NONE not in self.titles

    def find(self, option: str) -> str | None:
        """The column that the option names, if there is one."""
        given = column_name(getattr(self.reading.options, option))
        for name in self.titles:
            if given in (name, self.path(name)):
                return name
        # ResponseId is also "Response ID".
        alike = [name for name in self.titles if names.bare(name) == names.bare(given) != ""]
        return alike[0] if len(alike) == 1 else None

    def named(self, option: str) -> str | None:
        """The column that the option names. None if it is not given, or is "none"."""
        given = getattr(self.reading.options, option)
        name = self.find(option)
        if given and name is None and not self.is_declined(option):
            raise self.question(option, f"there is no column or field named {given}.")
        return name

    def text(self) -> str:
        names_the_list = column_name(self.reading.options.text_column) == self.within
        name = None if names_the_list else self.named("text_column")
        found = [name] if name else self.common_texts()
        if not found:
            cause = "no column or field is named text."
            if any(title.endswith(".") or title.isdigit() for title in self.titles.values()):
                cause += " If the table has no header, give --header-rows 0."
            raise self.question("text_column", cause, guess=True)
        if len(found) > 1:
            raise self.either("text_column", found, "hold the text")
        self.took("text_column", found[0])
        return found[0]

    def common_texts(self) -> list[str]:
        roles = self._text_roles()
        for role in roles:
            if found := role.best(self.titles):
                return found
        endings = {name: name.rpartition(".")[2] for name in self.titles if "." in name}
        return [name for name, ending in endings.items() if ending in roles[0]]

    def _text_roles(self) -> list[names.Role]:
        if not self.reading.is_chat:
            return [names.STORY]
        has_speakers = any(name in self.titles for name in ("speaker", "role", "sender"))
        if "transcript" in self.titles and "text" not in self.titles and not has_speakers:
            # Beside a transcript, a "comment" is someone's remark on the chat.
            return [names.TRANSCRIPT, names.MESSAGE]
        return [names.MESSAGE, names.TRANSCRIPT]

    def text_id(self, text: str) -> str | None:
        """For a record that is a whole text."""
        name = self.named("id_column")
        if name is None and not self.is_declined("id_column"):
            name = self._common_id([other for other in self.titles if other != text])
        self.took("id_column", name)
        return name

    def _common_id(self, columns: list[str]) -> str | None:
        found = names.TEXT_ID.among(columns)
        if self.reading.is_chat:
            found = names.CHAT_ID.among(columns) + found
        for name in names.OTHER_TEXT_ID.among(columns):
            values = column_values(self.sample, name)
            if len(set(values)) == len(values):
                found.append(name)
        return found[0] if found else None

    def question(self, option: str, cause: str, guess: bool = False) -> Question:
        found = listing(map(self.title, self.titles), 60) or "nothing"
        message = f"{cause} Found: {found}. Name the right one with {flag(option)}"
        guessed = self._guess(option) if guess else {}
        if not guessed:
            return Question(option, f"{message}.")
        example = " ".join(f"{flag(key)} {self.title(name)!r}" for key, name in guessed.items())
        paths = {key: self.path(name) for key, name in guessed.items()}
        return Question(option, f"{message}, perhaps as {example}.", paths)

    def _guess(self, option: str) -> dict[str, str]:
        """Only for what no option and no common name settles."""
        guessed = guess_columns(self.sample, list(self.titles), self.reading.is_chat)
        ids = names.CHAT_ID.among(self.titles) if self.reading.is_chat else []
        settled = {
            "text_column": True,
            "id_column": self.within or ids or names.TEXT_ID.among(self.titles),
            "speaker_column": names.SPEAKER.among(self.titles),
        }
        if option not in guessed:
            return {}
        for other, is_settled in settled.items():
            if other != option and (is_settled or getattr(self.reading.options, other)):
                guessed.pop(other, None)
        return guessed

    def either(self, option: str, found: Sequence[str], purpose: str) -> Question:
        both = f"both {self.title(found[0])} and {self.title(found[1])}"
        return Question(option, f"{both} could {purpose}. Name one with {flag(option)}.")


class Ids:
    """Reads the ids of one column."""

    def __init__(self, sample: Sequence[Fields], name: str | None) -> None:
        decimals = list(filter(_DECIMAL.fullmatch, column_values(sample, name or "")))
        # A program saved 7 as 7.0, unless the column also has ids such as 7.1.
        self.are_whole = all(map(_WHOLE.fullmatch, decimals))

    def read(self, value: Json) -> str:
        if isinstance(value, dict):
            cause = f"the id is an object, with {listing(value) or 'nothing'} in it."
            remedy = "Name a field by its path with --id-column, or give --id-column none."
            raise Question("id_column", f"{cause} {remedy}")
        key = identifier(value)
        if key.isalnum() or not key:
            return key
        if self.are_whole and _WHOLE.fullmatch(key):
            return key.rstrip("0")[:-1]
        if _ROUNDED.fullmatch(key):
            remedy = "Export the file again, with the ids as text."
            raise Refused(f"a spreadsheet has rounded the id to {key}. {remedy}")
        if fault := sheet_fault(key):
            raise Refused(f"the id is {fault}.")
        return key
