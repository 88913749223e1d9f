"""Experiencers that are marked in a part. Offsets count code points, and the end is excluded."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import regex

from corpora.parts import Part, part_text, segments

KEY = re.compile(r"p(\d+):(\d+)-(\d+)")
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# Scripts without spaces are marked by character, emoji whole, and a possessive 's is left out.
WORD = regex.compile(
    rf"(?V1)(?=[{UNSPACED}\p{{Extended_Pictographic}}\p{{Regional_Indicator}}])\X"
    r"|['’]s\b(*SKIP)(*FAIL)"
    rf"|[\w--[{UNSPACED}]]+(?:['’](?!s\b)\w+)*"
)


# As a text stores one.
GivenExperiencer = Literal["writer"] | dict[str, int]


class Span(NamedTuple):
    part: int
    start: int
    end: int

    @property
    def key(self) -> str:
        return f"p{self.part}:{self.start}-{self.end}"


def parse_span(experiencer: str) -> Span | None:
    """None for an experiencer who is named, such as the writer."""
    match = KEY.fullmatch(experiencer)
    return Span(*map(int, match.groups())) if match else None


def is_same_person(first: str, second: str) -> bool:
    """Whether two experiencers have one name, or spans that overlap."""
    one, other = parse_span(first), parse_span(second)
    if one is None or other is None:
        return first == second
    return one.part == other.part and one.start < other.end and other.start < one.end


def span_text(experiencer: str, parts: Sequence[Part]) -> str:
    span = parse_span(experiencer)
    return part_text(parts[span.part - 1])[span.start : span.end] if span else ""


def given_experiencers(stored: Iterable[GivenExperiencer], subject: str) -> list[tuple[int, str]]:
    """A text's own experiencers, as (the part where each appears, key)."""
    found = []
    for given in stored:
        if isinstance(given, dict):
            found.append((given["part"], Span(given["part"], given["start"], given["end"]).key))
        else:
            found.append((1, subject))
    return list(dict.fromkeys(found))


def words(part: Part) -> list[tuple[int, int]]:
    """The start and end of everything that can be marked."""
    found = []
    for _, offset, text in segments(part):
        found += [(offset + word.start(), offset + word.end()) for word in WORD.finditer(text)]
    return found
