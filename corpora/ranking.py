"""Ranking texts by their share of emotion words."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from corpora import languages
from corpora.asking import Question, listing
from corpora.cleaning import visible
from corpora.readers import lists
from corpora.readers.fields import truth_of
from corpora.readers.files import File, Source, load
from corpora.readers.lists import Line
from corpora.words import folded
from partwise.errors import Refused

EMOTIONS = frozenset(
    ["anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust"],
)
# The lexicon's other two categories do not count.
_CATEGORIES = EMOTIONS | {"positive", "negative"}
_FORM = "a word, a category and 0 or 1, as in the NRC Emotion Lexicon's word-level file"
_TRUTHS = {"0": False, "1": True}
# Some releases open with their terms of use.
_MOST_LINES_BEFORE = 200


def read_lexicon(
    file: File,
    column: str = "",
    language: str = "en",
    encoding: str = "",
) -> frozenset[str]:
    """The words that an NRC file ties to an emotion, and their possessives.

    It has a row for each word and category, or a row for each word and a column for each category.
    """
    source = load(file)
    lines = _lines(source, encoding)
    words: set[str] = set()
    for line in islice(lines, _MOST_LINES_BEFORE):
        cells = list(map(lists.entry_of, line.cells))
        categories = _CATEGORIES.intersection(cells)
        if len(categories) > 2 or (categories and cells[0] in ("word", "term", "english word")):
            sample = list(islice(lines, 50))
            word = _word_column(source, cells, sample, column, language)
            words = set(_wide(source, cells, word, chain(sample, lines)))
            break
        if categories and len(cells) < 6:
            words = set(_long(source, Line(line.place, cells), lines))
            break
    words.discard("")
    if not words:
        raise Refused(f"{source.name} ties no word to an emotion. Each line must hold {_FORM}.")
    return frozenset(words | {f"{word}'s" for word in words})


def _lines(source: Source, encoding: str) -> Iterator[Line]:
    if lists.is_structured(source):
        for place, cells in lists.structured_lines(source):
            yield Line(place, [folded(visible(cell)) for cell in cells])
        return
    text = folded(visible(lists.list_text(source, encoding)))
    ending = text[-5_000:]  # Past any terms of use.
    separator = max("\t;,|", key=ending.count)
    if separator not in ending:
        separator, text = " ", re.sub(" +", " ", text)
    untied = tuple(f"{separator}{category}{separator}0" for category in _CATEGORIES)
    for number, line in enumerate(text.split("\n"), 1):
        # Nine rows in ten tie nothing, and the first few are enough to tell the file's form.
        if number > _MOST_LINES_BEFORE and line.endswith(untied):
            continue
        if line.strip(" \t,;|") and not line.startswith("# "):
            yield Line(f"line {number}", lists.cells_of(line.strip(" "), separator))


def _long(source: Source, first: Line, lines: Iterable[Line]) -> Iterator[str]:
    """The first row shows which column is which."""
    category = max(at for at, cell in enumerate(first.cells) if cell in _CATEGORIES)
    others = {at: cell for at, cell in enumerate(first.cells) if at != category and cell}
    flag = max((at for at, cell in others.items() if truth_of(cell) is not None), default=None)
    word = next((at for at, cell in others.items() if at != flag and not cell.isdigit()), None)
    if word is None or flag is None:
        raise _unexpected(source, first)
    width = max(category, word, flag) + 1
    for line in chain([first], lines):
        cells = line.cells
        is_tied = _truth(cells[flag]) if len(cells) >= width else None
        if is_tied is None:
            raise _unexpected(source, line)
        if is_tied and lists.entry_of(cells[category]) in EMOTIONS:
            yield lists.entry_of(cells[word])


def _wide(source: Source, titles: list[str], word: int, lines: Iterable[Line]) -> Iterator[str]:
    emotions = [at for at, title in enumerate(titles) if title in EMOTIONS]
    for line in lines:
        cells = line.cells + [""] * (len(titles) - len(line.cells))
        ties = [_truth(cells[at].strip() or "0") for at in emotions]
        if None in ties:
            raise Refused(f"{source.name}, {line.place}: expected 0 or 1 under each emotion.")
        if any(ties):
            yield lists.entry_of(cells[word])


def _truth(cell: str) -> bool | None:
    return _TRUTHS[cell] if cell in _TRUTHS else truth_of(lists.entry_of(cell))


def _word_column(
    source: Source,
    titles: list[str],
    sample: list[Line],
    named: str,
    language: str,
) -> int:
    """A translated lexicon has the English words beside their translations."""
    wordy = []
    for at, title in enumerate(titles):
        cells = [line.cells[at] for line in sample if at < len(line.cells)]
        if title not in _CATEGORIES and any(map(str.isalpha, "".join(cells))):
            wordy.append(at)
    name = languages.NAMES.get(languages.code_of(language))
    if named:
        found = [at for at in wordy if titles[at] == folded(named.strip())]
    elif any(other in titles[at] for at in wordy for other in languages.NAMES.values()):
        found = [at for at in wordy if name and name in titles[at]]
    else:
        found = [at for at in wordy if titles[at] in ("word", "term")] or wordy
    if len(found) != 1:
        columns = listing(titles[at] for at in wordy) or "none"
        cause = f"Cannot tell which column of {source.name} holds the words. Found: {columns}."
        raise Question("lexicon_column", f"{cause} Name one with --lexicon-column.")
    return found[0]


def _unexpected(source: Source, line: Line) -> Refused:
    found = " ".join(line.cells)[:60]
    return Refused(f"{source.name}, {line.place}: expected {_FORM}. Found: {found!r}.")


def score(tokens: list[str], lexicon: frozenset[str]) -> float:
    return sum(map(lexicon.__contains__, tokens)) / len(tokens) if tokens else 0.0
