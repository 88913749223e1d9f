"""What the readers of texts share: a raw text, and the state of one reading."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from corpora.dialogues import Message
from corpora.options import CHATS, ImportOptions
from corpora.readers.fields import Fields
from corpora.speakers import Found, Speakers

# Ids need only be distinct within one origin: a table, or the .txt files of a folder. The number
# tells apart two files of the same name.
Origin = tuple[int, str]


@dataclass(slots=True)
class RawText:
    """What a file says. It has `text`, `parts` or `messages`, or as a transcript the first two."""

    where: str
    origin: Origin
    id: str
    text: str | None = None
    parts: list[str] | None = None
    messages: list[Message] | None = None
    metadata: Fields = field(default_factory=dict)
    # In a dialogue, each name's side, or "" for neither.
    sides: Mapping[str, str] | None = None
    # Why it cannot be used, such as a spreadsheet's error in place of its words.
    fault: str = ""


@dataclass
class Findings:
    """What a reading has seen of its first table and of all speakers, for the upload to show."""

    # Each column's name, with its title.
    titles: Mapping[str, str] = field(default_factory=dict)
    rows: Sequence[Fields] = ()
    # The column that was taken, by the option that would name another.
    columns: dict[str, str] = field(default_factory=dict)
    speakers: Sequence[Found] = ()
    has_transcripts: bool = False
    has_plain_text: bool = False


class Reading:
    def __init__(self, kind: str, options: ImportOptions, heads_only: bool = False) -> None:
        self.kind, self.options, self.heads_only = kind, options, heads_only
        self.is_chat = kind in CHATS
        self.speakers = Speakers(options)
        self.findings = Findings()
        self.notices: list[str] = []
        # The bytes of the files that have been opened so far.
        self.size = 0
        # How often each thing was done that the researcher should know of, by its notice.
        self.counts: Counter[str] = Counter()

    def show(self, titles: Mapping[str, str], rows: Sequence[Fields]) -> None:
        if not self.findings.titles:
            self.findings.titles, self.findings.rows = titles, [dict(row) for row in rows]

    def took(self, option: str, column: str | None) -> None:
        self.findings.columns.setdefault(option, column or "")

    def all_notices(self) -> list[str]:
        counted = [notice.replace("#", f"{count:,}", 1) for notice, count in self.counts.items()]
        return [*dict.fromkeys(self.notices), *counted]
