"""Experiencers that come with a text: reading them, and finding their words."""

import re
from typing import Any

from corpora.cleaning import one_line
from corpora.parts import Part, part_text, segments
from corpora.readers.fields import as_list
from corpora.words import phrase_pattern
from partwise.errors import Refused

WRITER = "writer"
MAX_EXPERIENCERS = 50
_SPAN_NAME = re.compile(r"p(\d{1,6}):(\d{1,6})-(\d{1,6})")

Experiencer = str | dict[str, int]


def parse(value: Any) -> list[Any]:
    """A record's `experiencers` as "writer" and objects. A table joins them with |."""
    listed = as_list(value, expected=True)
    if listed is None:
        listed = value.split("|") if isinstance(value, str) else [value]
    if len(listed) > MAX_EXPERIENCERS:
        raise Refused(f"the text has more than the limit of {MAX_EXPERIENCERS} experiencers.")
    return [_parse_one(each.strip() if isinstance(each, str) else each) for each in listed if each not in (None, "")]


def _parse_one(given: Any) -> Any:
    if isinstance(given, str):
        if span := _SPAN_NAME.fullmatch(given):
            return dict(zip(("part", "start", "end"), map(int, span.groups()), strict=True))
        return WRITER if given.lower() == WRITER else {"text": given}
    if isinstance(given, dict):
        numbers = all(type(given[key]) is int for key in ("part", "start", "end") if key in given)
        words = isinstance(given.get("text"), str) and given["text"].strip()
        if numbers and ("start" in given) == ("end" in given) and (words or ("start" in given and "text" not in given)):
            return given
    raise Refused(
        f'the experiencer {given!s:.80} must be "writer", words of the text, or {{"part": 1, "start": 0, "end": 9}}.'
    )


def marked(parts: list[Part], span: dict[str, int]) -> str:
    return part_text(parts[span["part"] - 1])[span["start"] : span["end"]]


def locate(given: dict[str, Any], parts: list[Part]) -> dict[str, int]:
    """The span that an object from `parse` names. Words that occur several times mean their first mention."""
    if not 1 <= given.get("part", 1) <= len(parts):
        raise Refused(f"an experiencer is in part {given.get('part', 1)}, but the text has {len(parts)} part(s).")
    if "start" in given:
        return _checked(given, parts)
    for flags in (re.NOFLAG, re.IGNORECASE):
        pattern = re.compile(phrase_pattern(one_line(given["text"])), flags)
        for number, part in enumerate(parts, 1):
            for _, offset, text in segments(part) if given.get("part", number) == number else ():
                if (match := pattern.search(text)) and match[0]:
                    return {"part": number, "start": offset + match.start(), "end": offset + match.end()}
    raise Refused(f"the experiencer {given['text'][:80]!r} is not in the text, as whole words within one part.")


def _checked(given: dict[str, Any], parts: list[Part]) -> dict[str, int]:
    if "part" not in given and len(parts) > 1:
        raise Refused("an experiencer has a start and an end, but does not say in which part.")
    number, start, end = given.get("part", 1), given["start"], given["end"]
    whole, name = part_text(parts[number - 1]), f"the experiencer at {start}-{end} of part {number}"
    inside = any(at <= start < end <= at + len(text) for _, at, text in segments(parts[number - 1]))
    if not inside or not (words := whole[start:end]).strip():
        raise Refused(f"{name} marks no words of one sentence or message. The part has {len(whole)} characters.")
    if "text" in given and one_line(given["text"]) != one_line(words):
        raise Refused(f"{name} is {words[:80]!r}, not {given['text'][:80]!r}. Count code points, from 0.")
    start, end = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
    if "text" not in given and (_cuts_word(whole, start) or _cuts_word(whole, end)):
        raise Refused(f"{name} is {words[:80]!r}, which cuts a word. Count code points, from 0, the end excluded.")
    return {"part": number, "start": start, "end": end}


def _cuts_word(text: str, at: int) -> bool:
    # Scripts that have no capitals often have no spaces either.
    return 0 < at < len(text) and all(letter.lower() != letter.upper() for letter in text[at - 1 : at + 1])


def in_order(experiencers: list[Experiencer]) -> list[Experiencer]:
    """Each once: the writer, then the spans as they appear."""
    spans = {(each["part"], each["start"], each["end"]): each for each in experiencers if isinstance(each, dict)}
    return [*[WRITER][: WRITER in experiencers], *(spans[key] for key in sorted(spans))]
