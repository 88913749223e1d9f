"""Finding the words and phrases of a screening list."""

import re
from collections.abc import Iterable
from pathlib import Path

from corpora.asking import Question, listing
from corpora.options import BUILTIN
from corpora.readers import lists
from corpora.readers.fields import number_of
from corpora.readers.files import File, Source, load
from corpora.readers.lists import Line
from corpora.words import folded, phrase_pattern, words
from partwise.errors import Refused

_HYPHEN = re.compile(r"(?<=\w)[-‐‑–](?=\w)")
_TITLE = re.compile(
    r"""(?: (?:trigger|blocked|banned|bad|screening|search|stop|key) [\ _-]? )?
        (?: (?:word|term|phrase|trigger|pattern|expression|token|lemma|mot|palabra)s? | entry
          | (?:block|black|screening|word)?[\ _]?list | wort | wörter | begriffe? | woord(?:en)? )
        (?: (?:\ or\ |/)phrases? )? :?""",
    re.VERBOSE | re.IGNORECASE,
)
_ALSO_ENTRIES = ("trigger", "pattern", "expression", "token", "entry", "list")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*|$)|^#.*")
# "Violence: knife, gun" and "knife (any kind)", where only the words themselves can be in a text.
_HEADING = re.compile(r"^[^\W\d][\w &/-]{0,40}:(?:\s+|$)")
_REMARK = re.compile(r"(?<=\S)\s+(?:\([^()]*\)|[-–—]\s.*)$")
_FROM_A_PROGRAM = re.compile(r"""\s*(?:\w+ ?= ?)?[\[{(](\s*["'].*)[\]})];?\s*""", re.DOTALL)
# In a replacement rule these could be part of a name. Here, taking them off only finds more.
_ITEM_MARK = re.compile(r"^(?:[-–—]|\d{1,4}[.)]|(?:[a-z]|[ivx]{2,4})[.)]\s)(?=[^\W\d]{2})")
# "gun(s)" and "knife/knives" are two entries each, and "9/11" is one.
_OPTIONAL_ENDING = re.compile(r"(.*\w)\((\w{1,4})\)")
_SLASH = re.compile(r"(?<=[^\W\d]{3})\s?/\s?(?=[^\W\d]{3})")
ALL_COLUMNS = "all"


class Blocklist:
    def __init__(self, entries: Iterable[str]) -> None:
        # A text is searched only for the entries whose first word it holds.
        self.by_first_word: dict[str, list[str]] = {}
        self.others: list[str] = []
        self.entries = {folded(entry): rank for rank, entry in enumerate(entries)}
        self.patterns: dict[str, re.Pattern[str]] = {}
        for entry in self.entries:
            if entry.isascii() and "*" not in entry and (tokens := words(entry)):
                self.by_first_word.setdefault(tokens[0].partition("'")[0], []).append(entry)
            else:
                self.others.append(entry)

    def find(self, texts: list[str], tokens: Iterable[str]) -> list[str]:
        """The entries in these sentences or messages, whose words are `tokens`, in list order."""
        present = set(tokens)
        for token in [token for token in present if "'" in token]:
            present.update(token.split("'"))
        candidates = []
        for word in present.intersection(self.by_first_word):
            candidates += self.by_first_word[word]
        if not candidates and not self.others:
            return []
        # The bar keeps a phrase from matching across two sentences.
        text = _HYPHEN.sub(" ", folded(" | ".join(texts)))
        for entry in self.others:
            if _HYPHEN.sub(" ", entry).split()[0].rstrip("*") in text:
                candidates.append(entry)
        found = [entry for entry in candidates if self._pattern(entry).search(text)]
        return sorted(found, key=self.entries.__getitem__)

    def _pattern(self, entry: str) -> re.Pattern[str]:
        if entry not in self.patterns:
            pattern = phrase_pattern(_HYPHEN.sub(" ", entry))
            self.patterns[entry] = re.compile(pattern.removesuffix(r"\*"))
        return self.patterns[entry]


def read_blocklist(file: File, column: str = "", encoding: str = "") -> Blocklist:
    """Words or phrases, one to a line or between commas, or one column of a table.

    A closing * stands for any ending, and # starts a comment.
    """
    if file == BUILTIN:
        file, column = Path(__file__).with_name("screening.txt"), ALL_COLUMNS
    source = load(file)
    entries = []
    for place, cells in _listed(source, _lines(source, encoding), column):
        for cell in cells:
            entry = lists.entry_of(_REMARK.sub("", cell.strip())).strip('"').rstrip(".")
            entry = _ITEM_MARK.sub("", entry)
            if entry == "*" or "*" in entry[:-1]:
                rule = "a * may only stand at the end of a word, as in kill*."
                raise Refused(f"{source.name}, {place}: {rule}")
            if entry.strip(" -:"):
                entries += _alternatives(entry)
    if not entries:
        remedy = "Write one word or phrase on each line."
        raise Refused(f"{source.name} holds no words to screen by. {remedy}")
    return Blocklist(_without_count(entries))


def _alternatives(entry: str) -> list[str]:
    if ending := _OPTIONAL_ENDING.fullmatch(entry):
        return [ending[1], ending[1] + ending[2]]
    return _SLASH.split(entry)


def _without_count(entries: list[str]) -> list[str]:
    """As in "1 knife", "2 gun". One entry alone may well begin with a number."""
    is_counted = all(entry.startswith(f"{at} ") for at, entry in enumerate(entries, 1))
    if is_counted and len(entries) > 1:
        return [entry.partition(" ")[2] for entry in entries]
    return entries


def _lines(source: Source, encoding: str) -> list[Line]:
    if lists.is_structured(source):
        return lists.structured_lines(source)
    text = lists.list_text(source, encoding)
    if pasted := _FROM_A_PROGRAM.fullmatch(text):
        text = pasted[1]
    lines = []
    for number, line in lists.typed_lines(text):
        line = _HEADING.sub("", _COMMENT.sub("", line))
        separator = next((each for each in "\t;|" if each in line), ",")
        cells = lists.cells_of(line, separator)
        if source.suffix not in (".csv", ".tsv") and separator != "\t":
            cells = re.split("[,;|]", line)
        if any(map(str.strip, cells)):
            lines.append(Line(f"line {number}", cells))
    return lines


def _listed(source: Source, lines: list[Line], column: str) -> list[Line]:
    """The cells that hold entries, which in a table are those of one column."""
    if column == ALL_COLUMNS:
        return lines
    if column.isdecimal() and len(column) < 5 and int(column):
        at = int(column) - 1
        return [Line(place, cells[at : at + 1]) for place, cells in lines]
    for count, (_, cells) in enumerate(lines[:10], 1):
        titles = list(map(lists.entry_of, cells))
        found = [at for at, title in enumerate(titles) if _is_title(title, column)]
        rows = lines[count:]
        if found and len(cells) > 1 and (count == 1 or _is_table(lines[count - 1 :])):
            return [_only(row, found[:1]) for row in rows]
        # In a plain list, only the first line can be a title.
        if found and count == 1 and (column or titles[0].lower() not in _ALSO_ENTRIES):
            return rows
    if column:
        raise _which_column(source, lines, f"has no column named {column}")
    if not _is_table(lines):
        return lines
    wordy = [at for at in range(len(lines[0].cells)) if _holds_words(lines, at)]
    if len(wordy) > 1:
        raise _which_column(source, lines, "has several columns, and not all may be words to find")
    return [_only(line, wordy) for line in lines]


def _is_title(cell: str, wanted: str) -> bool:
    return cell.lower() == wanted.lower() if wanted else bool(_TITLE.fullmatch(cell))


def _is_table(lines: list[Line]) -> bool:
    widths = {len(line.cells) for line in lines}
    return len(lines) > 1 and len(widths) == 1 and widths != {1}


def _holds_words(lines: list[Line], at: int) -> bool:
    cells = [line.cells[at].strip().lower() for line in lines]
    return any(cell not in ("", "true", "false") and number_of(cell) is None for cell in cells)


def _only(line: Line, columns: list[int]) -> Line:
    return Line(line.place, [line.cells[at] for at in columns if at < len(line.cells)])


def _which_column(source: Source, lines: list[Line], cause: str) -> Question:
    first = listing(map(lists.entry_of, lines[0].cells)) if lines else "nothing"
    return Question(
        "blocklist_column",
        f"{source.name} {cause}. Its first row is: {first}. Name the column of words with "
        f"--blocklist-column, by its title or number, or give --blocklist-column {ALL_COLUMNS}.",
    )
