"""Keeping each experiencer on their words when a text is cleaned, edited or has names replaced."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher
from operator import attrgetter
from typing import NamedTuple

from corpora.experiencers import WRITER, Experiencer, in_order, marked
from corpora.parts import Part, segments
from partwise.errors import Refused

# Aligning takes time in the square of the changed stretch.
MAX_CHANGED_WORDS = 3_000
_TOKEN = re.compile(r"[\w\u0300-\u036f]+|\S")


class Token(NamedTuple):
    part: int
    start: int
    end: int
    word: str


def follow(experiencers: list[Experiencer], old: list[Part], new: list[Part]) -> list[Experiencer]:
    """Move spans to the same words in `new`. Words that change inside a span stay marked."""
    if old == new or all(each == WRITER for each in experiencers):
        return experiencers
    before, after = _tokens(old), _tokens(new)
    blocks = _align([token.word for token in before], [token.word for token in after])
    moved: list[Experiencer] = []
    for each in experiencers:
        span = _moved(each, before, after, blocks, new) if isinstance(each, dict) else each
        if span is None:
            assert isinstance(each, dict)
            words = marked(old, each)[:80]
            raise Refused(f"the change would remove or cut through the experiencer {words!r}.")
        moved.append(span)
    return in_order(moved)


def _tokens(parts: list[Part]) -> list[Token]:
    tokens = []
    for number, part in enumerate(parts, 1):
        for _, offset, text in segments(part):
            for match in _TOKEN.finditer(text):
                word = unicodedata.normalize("NFC", match[0])
                tokens.append(Token(number, offset + match.start(), offset + match.end(), word))
    return tokens


def _align(old: list[str], new: list[str]) -> list[tuple[range, range]]:
    """Pairs of stretches that stand for each other. An unchanged word is a stretch of its own."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(a), len(b)) > MAX_CHANGED_WORDS:
        distance = f"more than {MAX_CHANGED_WORDS:,} words apart"
        raise Refused(f"experiencers cannot be followed through changes {distance}.")
    blocks = _one_to_one(0, 0, head)
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if tag == "equal":
            blocks += _one_to_one(head + i1, head + j1, i2 - i1)
        else:
            blocks.append((range(head + i1, head + i2), range(head + j1, head + j2)))
    return blocks + _one_to_one(len(old) - tail, len(new) - tail, tail)


def _shared(old: list[str], new: list[str]) -> int:
    """How many words the two begin with alike."""
    for count, (one, other) in enumerate(zip(old, new, strict=False)):
        if one != other:
            return count
    return min(len(old), len(new))


def _one_to_one(old: int, new: int, count: int) -> list[tuple[range, range]]:
    return [(range(old + i, old + i + 1), range(new + i, new + i + 1)) for i in range(count)]


def _moved(
    span: dict[str, int],
    before: list[Token],
    after: list[Token],
    blocks: list[tuple[range, range]],
    parts: list[Part],
) -> dict[str, int] | None:
    first = bisect_right(before, (span["part"], span["start"]), key=attrgetter("part", "end"))
    stop = bisect_left(before, (span["part"], span["end"]), key=attrgetter("part", "start"))
    touched = [(old, new) for old, new in blocks if old and old.start < stop and first < old.stop]
    kept: list[int] = []
    for _, places in touched:
        kept += places
    if not kept or touched[0][0].start < first or touched[-1][0].stop > stop:
        return None
    left, right = after[kept[0]], after[kept[-1]]
    # In a script without spaces, a span may end inside a run of letters, which must be unchanged.
    lead = max(span["start"] - before[first].start, 0)
    trail = max(before[stop - 1].end - span["end"], 0)
    for inset, old, new in ((lead, before[first], left), (trail, before[stop - 1], right)):
        if inset and (old.word, old.end - old.start) != (new.word, new.end - new.start):
            return None
    start, end = left.start + lead, right.end - trail
    messages = segments(parts[left.part - 1])
    is_within_one = any(at <= start and end <= at + len(text) for _, at, text in messages)
    if not is_within_one or left.part != right.part:
        return None
    return {"part": left.part, "start": start, "end": end}
