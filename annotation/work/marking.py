"""From the words that an annotator ticks in a part to the people whom they name."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from annotation.work.spans import Span, words
from corpora.parts import Part, part_text, segments
from corpora.vocabularies import ENGLISH

# What may stand inside one name: a possessive, spaces, a hyphen, or the dot in a Japanese name.
INSIDE_A_NAME = regex.compile(r"(?:['’]s?)?[^\S\n]*|[-‐‑־&/・･·＝゠]| & ")
FULL_STOP = regex.compile(r"\. ?")
TITLES = ENGLISH.never_last | ENGLISH.abbreviations | {"hr", "sra", "srta", "dhr", "mevr"}
# Enough for "Anna and her brother".
MOST_WORDS_BETWEEN = 3


class Marking(NamedTuple):
    """A marking page as it stands. A word is known by its start."""

    subject: bool
    words: Sequence[int] = ()
    # The words that were joined to the one before, or parted from it, against our guess.
    joined: Sequence[int] = ()
    parted: Sequence[int] = ()


class Markable:
    """The newest part, with the words that name nobody yet."""

    def __init__(self, part: Part, number: int, known: Iterable[Span | None]) -> None:
        self.number, self.text = number, part_text(part)
        taken = [span for span in known if span and span.part == number]
        message_starts = [offset for _, offset, _ in segments(part)]
        every_word = words(part)
        # Each free word's end, by its start.
        self.ends: dict[int, int] = {}
        for start, end in every_word:
            if not any(start < span.end and span.start < end for span in taken):
                self.ends[start] = end
        # For each free word, the free word just before it in the same message.
        self.before: dict[int, int] = {}
        for (previous, _), (start, _) in pairwise(every_word):
            opens_message = any(previous < offset <= start for offset in message_starts)
            if previous in self.ends and start in self.ends and not opens_message:
                self.before[start] = previous

    def word(self, start: int) -> str:
        return self.text[start : self.ends[start]]

    def read(self, form: Mapping[str, Sequence[str]]) -> Marking:
        """Raises ValueError for a word that is not on the page."""
        ticked = self._starts(form.get("word", ()))
        # A choice about two neighbours ends when either is unticked.
        neighbours = {start for start in ticked if self.before.get(start) in ticked}
        joined = self._starts(form.get("joined", ())) & neighbours
        parted = self._starts(form.get("parted", ())) & neighbours
        return Marking(bool(form.get("subject")), sorted(ticked), sorted(joined), sorted(parted))

    def _starts(self, posted: Iterable[str]) -> set[int]:
        starts = set(map(int, posted))
        if not starts <= self.ends.keys():
            raise ValueError(starts)
        return starts

    def edit(self, marking: Marking, command: str) -> Marking:
        """Carry out "remove:START", "split:START" or "join:START", if it still applies."""
        verb, _, target = command.partition(":")
        ticked, joined, parted = set(marking.words), set(marking.joined), set(marking.parted)
        for before, person in pairwise([[], *self.people(marking)]):
            if target not in map(str, person):
                continue
            if verb == "remove":
                ticked -= set(person)
            elif verb == "split":
                joined.discard(int(target))
                parted.add(int(target))
            elif verb == "join" and before:
                bridge = set(self.bridge(before, person))
                ticked |= bridge
                joined |= bridge
                parted -= bridge
        joined &= ticked
        parted &= ticked
        return Marking(marking.subject, sorted(ticked), sorted(joined), sorted(parted))

    def bridge(self, first: Sequence[int], second: Sequence[int]) -> list[int]:
        """The words that would join two people into one, or none if they are too far apart."""
        bridge = [second[0]]
        while len(bridge) <= MOST_WORDS_BETWEEN + 1 and bridge[-1] in self.before:
            previous = self.before[bridge[-1]]
            if previous == first[-1]:
                return bridge
            bridge.append(previous)
        return []

    def people(self, marking: Marking) -> list[list[int]]:
        """Each person's words."""
        people: list[list[int]] = []
        for start in marking.words:
            is_neighbour = bool(people) and self.before.get(start) == people[-1][-1]
            may_join = is_neighbour and start not in marking.parted
            if may_join and (start in marking.joined or self._continues(start)):
                people[-1].append(start)
            else:
                people.append([start])
        return people

    def has_neighbours(self, marking: Marking) -> bool:
        """Whether telling the people apart takes a guess."""
        pairs = pairwise(marking.words)
        return any(self.before.get(start) == previous for previous, start in pairs)

    def span(self, person: Sequence[int]) -> Span:
        return Span(self.number, person[0], self.ends[person[-1]])

    def _continues(self, start: int) -> bool:
        """Our guess at whether a word belongs to the same name as the one before it."""
        previous = self.before[start]
        gap = self.text[self.ends[previous] : start]
        if FULL_STOP.fullmatch(gap):
            word = self.word(previous)
            is_initial = len(word) == 1 and word.isupper() and word != "I"
            return is_initial or word.lower() in TITLES
        return bool(INSIDE_A_NAME.fullmatch(gap))
