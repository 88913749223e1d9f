"""Experiencers that come with a text: reading them, and finding their words."""

import re
from typing import TypedDict

from corpora.cleaning import one_line
from corpora.parts import Part, part_text, segments
from corpora.readers.fields import Json, as_list
from corpora.words import phrase_pattern
from partwise.errors import Refused

WRITER = "writer"
MAX_EXPERIENCERS = 50
_SPAN_NAME = re.compile(r"p(\d{1,6}):(\d{1,6})-(\d{1,6})")

Experiencer = str | dict[str, int]


class Given(TypedDict, total=False):
    """Where a file says that an experiencer is: by their words, by offsets, or by both."""

    text: str
    part: int
    start: int
    end: int


def parse(value: Json) -> list[str | Given]:
    """A record's `experiencers` as "writer" and objects. A table joins them with |."""
    listed = as_list(value, expected=True)
    if listed is None:
        listed = [*value.split("|")] if isinstance(value, str) else [value]
    if len(listed) > MAX_EXPERIENCERS:
        raise Refused(f"the text has more than the limit of {MAX_EXPERIENCERS} experiencers.")
    return [_parse_one(each) for each in listed if each not in (None, "")]


def _parse_one(value: Json) -> str | Given:
    if isinstance(value, str):
        if span := _SPAN_NAME.fullmatch(value.strip()):
            return Given(part=int(span[1]), start=int(span[2]), end=int(span[3]))
        return WRITER if value.strip().lower() == WRITER else Given(text=value.strip())
    if isinstance(value, dict) and (given := _from_object(value)):
        return given
    forms = '"writer", words of the text, or {"part": 1, "start": 0, "end": 9}'
    raise Refused(f"the experiencer {value!s:.80} must be {forms}.")


def _from_object(value: dict[str, Json]) -> Given | None:
    given = Given()
    for key in ("part", "start", "end"):
        if type(number := value.get(key)) is int:
            given[key] = number
        elif key in value:
            return None
    if isinstance(words := value.get("text"), str) and words.strip():
        given["text"] = words
    elif "text" in value or "start" not in given:
        return None
    return given if ("start" in given) == ("end" in given) else None


def marked(parts: list[Part], span: dict[str, int]) -> str:
    return part_text(parts[span["part"] - 1])[span["start"] : span["end"]]


def locate(given: Given, parts: list[Part]) -> dict[str, int]:
    """The span that `given` names. Words that occur several times mean their first mention."""
    if not 1 <= (number := given.get("part", 1)) <= len(parts):
        cause = f"an experiencer is in part {number}"
        raise Refused(f"{cause}, but the text has {len(parts)} part(s).")
    if "start" in given:
        return _checked(given, parts)
    numbers = [number] if "part" in given else range(1, len(parts) + 1)
    for flags in (re.NOFLAG, re.IGNORECASE):
        pattern = re.compile(phrase_pattern(one_line(given["text"])), flags)
        for number in numbers:
            for _, offset, text in segments(parts[number - 1]):
                if (match := pattern.search(text)) and match[0]:
                    start, end = match.span()
                    return {"part": number, "start": offset + start, "end": offset + end}
    cause = f"the experiencer {given['text'][:80]!r} is not in the text"
    raise Refused(f"{cause}, as whole words within one part.")


def _checked(given: Given, parts: list[Part]) -> dict[str, int]:
    if "part" not in given and len(parts) > 1:
        raise Refused("an experiencer has a start and an end, but does not say in which part.")
    number, start, end = given.get("part", 1), given["start"], given["end"]
    part = parts[number - 1]
    whole, name = part_text(part), f"the experiencer at {start}-{end} of part {number}"
    inside = any(at <= start < end <= at + len(text) for _, at, text in segments(part))
    words = whole[start:end]
    if not inside or not words.strip():
        cause = f"{name} marks no words of one sentence or message."
        raise Refused(f"{cause} The part has {len(whole)} characters.")
    if "text" in given and one_line(given["text"]) != one_line(words):
        cause = f"{name} is {words[:80]!r}, not {given['text'][:80]!r}."
        raise Refused(f"{cause} Count code points, from 0.")
    start, end = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
    if "text" not in given and (_cuts_word(whole, start) or _cuts_word(whole, end)):
        cause = f"{name} is {words[:80]!r}, which cuts a word."
        raise Refused(f"{cause} Count code points, from 0, the end excluded.")
    return {"part": number, "start": start, "end": end}


def _cuts_word(text: str, at: int) -> bool:
    # Scripts that have no capitals often have no spaces either.
    around = text[at - 1 : at + 1]
    return 0 < at < len(text) and all(letter.lower() != letter.upper() for letter in around)


def in_order(experiencers: list[Experiencer]) -> list[Experiencer]:
    """Each once: the writer, then the spans as they appear."""
    spans = {}
    for each in experiencers:
        if isinstance(each, dict):
            spans[each["part"], each["start"], each["end"]] = each
    writer: list[Experiencer] = [WRITER] if WRITER in experiencers else []
    return writer + [spans[place] for place in sorted(spans)]
