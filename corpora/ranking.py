"""Ranking texts by their share of emotion words."""

import re
from pathlib import Path

from corpora.cleaning import visible
from corpora.readers.files import Source, load, read_text
from corpora.words import folded
from partwise.errors import Refused

# The lexicon's other two categories, positive and negative, do not count.
EMOTIONS = frozenset(["anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust"])
_ENTRY = re.compile(r'\s*"?([^\t,;"]+?)"?\s*[\t,; ]\s*"?([a-z]+)"?\s*[\t,; ]\s*"?([01])(?:\.0)?"?[\s,;]*')
_NEARLY_AN_ENTRY = re.compile(rf"[^\t,;]{{0,40}}[\t,;]\W?(?:{'|'.join(EMOTIONS)})[^\t,;]*[\t,;][^\t,;]*")
_FORM = "a word, a category and 0 or 1, with tabs between them, as in the NRC Emotion Lexicon's word-level file"


def read_lexicon(file: Path | str | Source) -> frozenset[str]:
    """The words that a file in the NRC format ties to an emotion, and their possessives."""
    source = load(file)
    found, begun = set(), False
    for number, line in enumerate(folded(visible(read_text(source))).split("\n"), 1):
        entry = _ENTRY.fullmatch(line) if len(line) < 200 else None
        if entry and entry[2] in EMOTIONS and entry[3] == "1":
            found |= {entry[1], f"{entry[1]}'s"}
        # Some releases open with their terms of use, and some people add a header.
        elif not entry and line.strip(" \t,;") and (begun or _NEARLY_AN_ENTRY.fullmatch(line)):
            raise Refused(f"{source.name}, line {number}: expected {_FORM}. Found: {line[:60]!r}.")
        begun = begun or bool(entry)
    if not found:
        raise Refused(f"{source.name} ties no word to an emotion. Each line must hold {_FORM}.")
    return frozenset(found)


def score(tokens: list[str], lexicon: frozenset[str]) -> float:
    return sum(map(lexicon.__contains__, tokens)) / len(tokens) if tokens else 0.0
