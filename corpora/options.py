"""What a researcher may choose for an import. The command and the API offer each field here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, NamedTuple

from corpora.asking import Question, flag
from corpora.readers.delimited import ENCLOSE, PLAIN
from corpora.readers.fields import Fields
from corpora.readers.files import File, name_of

KINDS = ("narrative", "dialogue", "conversation", "event")
CHATS = ("dialogue", "conversation")
# The options that name a file.
LISTS = ("blocklist", "lexicon", "replacements")
# In place of a file: the screening list that comes with Partwise.
BUILTIN = "builtin"
# In place of a column's name.
NONE = "none"
LARGEST_NUMBER = 10**9

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
CHOICES = {
    "text_per": ("file", "paragraph", "line", "id"),
    "others": ("agent", "customer", "ignore", "not-speaker"),
    "dates": (DAY_FIRST, MONTH_FIRST),
    "quotes": (ENCLOSE, PLAIN),
}

Names = Sequence[str]
# Of any option.
Value = File | Names | int | None


@dataclass(frozen=True)
class ImportOptions:
    min_parts: Annotated[int | None, "drop texts with fewer parts"] = None
    max_parts: Annotated[int | None, "drop texts with more parts"] = None
    only: Annotated[Names, "keep only texts with this metadata, as COLUMN=VALUE"] = ()
    drop: Annotated[Names, "drop texts with this metadata, as COLUMN=VALUE"] = ()
    drop_messages: Annotated[Names, "leave out a chat's messages with COLUMN=VALUE"] = ()
    blocklist: Annotated[File | None, "drop texts that hold a word or phrase of this list"] = None
    blocklist_column: Annotated[str, "the list's column of words: a title, a number or all"] = ""
    replacements: Annotated[File | None, "rules such as 'Acme => Lumen', applied in order"] = None
    lexicon: Annotated[File | None, "rank by the share of this NRC lexicon's emotion words"] = None
    lexicon_column: Annotated[str, "the lexicon's column of words, if it has several"] = ""
    top: Annotated[int | None, "keep only this many of this import's best ranked texts"] = None
    review: Annotated[bool, "plan only the texts that are accepted in review"] = False
    target: Annotated[int | None, "how many accepted texts the review aims for"] = None
    keep_tags: Annotated[bool, "keep a leading header, and a trailing tag such as [BL]"] = False
    keep_markup: Annotated[bool, "keep HTML tags and entities as they are written"] = False
    language: Annotated[str, "the texts' language, as a code such as de; en by default"] = ""
    fresh: Annotated[bool, "do not start from the settings of the corpus's last import"] = False

    id_column: Annotated[str, "the column or path of a text's or a chat's id, or none"] = ""
    text_column: Annotated[str, "the column or path of the text, or of a list of messages"] = ""
    speaker_column: Annotated[str, "the column or path of a message's speaker, or none"] = ""
    order_column: Annotated[str, "the column of numbers or times that orders rows, or none"] = ""
    reply_column: Annotated[str, "the column that names the message replied to, or none"] = ""
    agent: Annotated[Names, "a speaker on the agent's side"] = ()
    customer: Annotated[Names, "a speaker on the customer's side"] = ()
    ignore_speaker: Annotated[Names, "a speaker whose messages are left out"] = ()
    not_speaker: Annotated[Names, "words before a colon that are part of a message"] = ()
    others: Annotated[str, "what every speaker is who has no side yet"] = ""
    opener: Annotated[str, "who opens chats that name no speakers: agent, customer, or A,B"] = ""
    text_per: Annotated[str, "make one text of each file, paragraph or line, or id's rows"] = ""
    records: Annotated[str, "the path of the list of records in a JSON file"] = ""
    sheet: Annotated[str, "which sheet of a workbook"] = ""
    header_rows: Annotated[int | None, "how many rows a table's header has, from 0"] = None
    dates: Annotated[str, "how to read a date such as 03/04/2024"] = ""
    quotes: Annotated[str, "whether quotation marks enclose a cell or are plain text"] = ""
    encoding: Annotated[str, "for files that are not in UTF-8, UTF-16 or Windows-1252"] = ""

    def __post_init__(self) -> None:
        self._check_numbers()
        if self.top and not self.lexicon:
            cause = "Keeping the top texts needs a lexicon to rank them by."
            raise Question("top", f"{cause} Give one, or leave --top out.")
        for name in ("only", "drop", "drop_messages"):
            for condition in getattr(self, name):
                if "=" not in condition.strip()[1:]:
                    form = "COLUMN=VALUE, such as sentiment=neutral"
                    raise Question(name, f"The filter {condition!r} must look like {form}.")
        if self.language and not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})?", self.language):
            message = f"The language {self.language!r} must be a code such as en, de or pt-BR."
            raise Question("language", message)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in ("", *choices):
                raise Question(name, f"{flag(name)} must be one of {', '.join(choices)}.")

    def _check_numbers(self) -> None:
        for name in ("min_parts", "max_parts", "top", "target", "header_rows"):
            value, least = getattr(self, name), 0 if name == "header_rows" else 1
            if value is not None and not least <= value <= LARGEST_NUMBER:
                remedy = f"Give a number from {least} to {LARGEST_NUMBER:,}."
                raise Question(name, f"{flag(name)} is {value}. {remedy}")
        if self.min_parts and self.max_parts and self.min_parts > self.max_parts:
            cause = f"--min-parts ({self.min_parts}) is above --max-parts ({self.max_parts})"
            raise Question("min_parts", f"{cause}, so no text would fit.")

    def changed(self, changes: Mapping[str, Value]) -> "ImportOptions":
        """A copy with these options, by name."""
        return ImportOptions(**{**vars(self), **changes})

    def chosen(self) -> Fields:
        """The options that were set, as JSON, with files by their names."""
        chosen: Fields = {}
        for name, value in vars(self).items():
            if name in LISTS and value:
                chosen[name] = name_of(value)
            elif is_set(value) and name != "fresh":
                chosen[name] = list(value) if isinstance(value, tuple) else value
        return chosen


def is_set(value: Value) -> bool:
    """No header rows is a choice, and no switch is none."""
    return bool(value) or type(value) is int


class Option(NamedTuple):
    name: str
    # number, switch, word, words or file
    takes: str
    meaning: str
    choices: tuple[str, ...]


def _described() -> list[Option]:
    takes = {type(None): "number", bool: "switch", str: "word", tuple: "words"}
    described = []
    for field in fields(ImportOptions):
        (meaning,) = ImportOptions.__annotations__[field.name].__metadata__
        taken = "file" if field.name in LISTS else takes[type(field.default)]
        described.append(Option(field.name, taken, meaning, CHOICES.get(field.name, ())))
    return described


OPTIONS = _described()
