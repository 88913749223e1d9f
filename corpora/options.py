"""What a researcher may choose for an import. The command, the admin and the API all fill this in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.readers.files import Source, name_of
from partwise.errors import Refused

KINDS = ("narrative", "dialogue", "event")
# The options that name a file.
LISTS = ("blocklist", "lexicon", "replacements")
LARGEST_NUMBER = 10**9


@dataclass(frozen=True)
class ImportOptions:
    min_parts: int | None = None
    max_parts: int | None = None
    # "builtin" is the screening list that comes with Partwise.
    blocklist: Path | str | Source | None = None
    lexicon: Path | str | Source | None = None
    replacements: Path | str | Source | None = None
    top: int | None = None
    review: bool = False
    target: int | None = None
    # Each is COLUMN=VALUE.
    only: Sequence[str] = ()
    drop: Sequence[str] = ()
    keep_tags: bool = False
    language: str = ""

    id_column: str = ""
    text_column: str = ""
    speaker_column: str = ""
    agent: Sequence[str] = ()
    customer: Sequence[str] = ()
    ignore_speaker: Sequence[str] = ()
    encoding: str = ""
    sheet: str = ""

    def __post_init__(self) -> None:
        for name in ("min_parts", "max_parts", "top", "target"):
            value = getattr(self, name)
            if value is not None and not 1 <= value <= LARGEST_NUMBER:
                raise Refused(f"{name.replace('_', '-')} is {value}. Give a number from 1 to {LARGEST_NUMBER:,}.")
        if self.min_parts and self.max_parts and self.min_parts > self.max_parts:
            raise Refused(f"min-parts ({self.min_parts}) is above max-parts ({self.max_parts}), so no text would fit.")
        if self.top and not self.lexicon:
            raise Refused("Keeping the top texts needs a lexicon to rank them by. Give one, or leave top out.")
        for condition in (*self.only, *self.drop):
            if "=" not in condition.strip()[1:]:
                raise Refused(f"The filter {condition!r} must look like COLUMN=VALUE, such as sentiment=neutral.")
        if self.language and not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})?", self.language):
            raise Refused(f"The language {self.language!r} must be a code such as en, de or pt-BR.")

    def chosen(self) -> dict[str, Any]:
        """The options that were set, as JSON, with files by their names."""
        return {name: name_of(value) if name in LISTS else value for name, value in vars(self).items() if value}
