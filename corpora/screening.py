"""Finding the words and phrases of a screening list."""

import re
from collections.abc import Iterable
from pathlib import Path

from corpora.cleaning import one_line
from corpora.readers.files import Source, load, read_text
from corpora.words import folded, phrase_pattern, words
from partwise.errors import Refused

BUILTIN = "builtin"
_HYPHEN = re.compile(r"(?<=\w)[-‐‑–](?=\w)")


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

    def find(self, texts: list[str], tokens: list[str]) -> list[str]:
        """The entries in the sentences or messages `texts`, whose words are `tokens`, in the order of the list."""
        present = set(tokens)
        present.update(*(token.split("'") for token in present if "'" in token))
        candidates = [entry for word in present.intersection(self.by_first_word) for entry in self.by_first_word[word]]
        if not candidates and not self.others:
            return []
        # The bar keeps a phrase from matching across two sentences.
        text = _HYPHEN.sub(" ", folded(" | ".join(texts)))
        candidates += [entry for entry in self.others if _HYPHEN.sub(" ", entry).split()[0].rstrip("*") in text]
        return sorted(
            (entry for entry in candidates if self._pattern(entry).search(text)), key=self.entries.__getitem__
        )

    def _pattern(self, entry: str) -> re.Pattern[str]:
        if entry not in self.patterns:
            pattern = phrase_pattern(_HYPHEN.sub(" ", entry))
            self.patterns[entry] = re.compile(pattern.removesuffix(r"\*"))
        return self.patterns[entry]


def read_blocklist(file: Path | str | Source) -> Blocklist:
    """Words or phrases, one to a line or between commas. A closing * stands for any ending, and # starts a comment."""
    source = load(Path(__file__).with_name("screening.txt") if str(file) == BUILTIN else file)
    entries = []
    for number, line in enumerate(read_text(source).split("\n"), 1):
        for cell in re.split(r"[,;\t]", re.sub(r"(?:^|\s)#(?:\s.*|$)|^#.*", "", line)):
            entry = one_line(cell).strip('"')
            if entry == "*" or "*" in entry[:-1]:
                raise Refused(f"{source.name}, line {number}: a * may only stand at the end of a word, as in kill*.")
            entries += [entry] if entry.strip() else []
    if source.suffix in (".csv", ".tsv") and entries and entries[0].lower() in ("word", "words", "term", "phrase"):
        del entries[0]
    if not entries:
        raise Refused(f"{source.name} holds no words to screen by. Write one word or phrase on each line.")
    return Blocklist(entries)
