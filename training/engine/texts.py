"""Texts as the engine holds them, and the export's notation for speakers and marked spans."""

import re
from dataclasses import dataclass
from typing import NamedTuple, NotRequired, TypedDict

from corpora.parts import speaker_label

SIDES = ("agent", "customer")
_SIDE = re.compile(r"^(Agent|Customer): ?", re.MULTILINE)
_SPAN = re.compile(r"p(\d{1,6}):(\d{1,9})-(\d{1,9})")


class Slot(NamedTuple):
    """One thing to predict: an experiencer's answers at a part, counted from 0."""

    # Its place in the arrays of answers and of outputs.
    row: int
    part: int
    experiencer: str


@dataclass(frozen=True)
class Example:
    """One reading of one text. Examples of identical texts share a `group`."""

    text_id: str
    parts: list[str]
    slots: list[Slot]
    group: int = 0


class NewText(TypedDict):
    """A text to predict for."""

    id: str
    parts: list[str]
    experiencers: list[str]
    # Of a conversation: whose turn each part is.
    speakers: NotRequired[list[str]]


class Span(NamedTuple):
    part: int
    start: int
    end: int


class Message(NamedTuple):
    """Who speaks, and where in the part their words are."""

    speaker: str
    start: int
    end: int


def span_of(experiencer: str) -> Span | None:
    """The span that an experiencer such as `p2:10-19` names, with its part counted from 0."""
    match = _SPAN.fullmatch(experiencer)
    if match is None:
        return None
    part, start, end = map(int, match.groups())
    return Span(part - 1, start, end)


def subject_first(experiencer: str) -> tuple[bool, str]:
    """A key that sorts names before spans."""
    return span_of(experiencer) is not None, experiencer


def messages(part: str) -> list[Message]:
    """The messages of a dialogue's part. Any other part has none."""
    if not _SIDE.match(part):
        return []
    marks = list(_SIDE.finditer(part))
    ends = [mark.start() for mark in marks[1:]] + [len(part)]
    return [
        Message(mark[1].lower(), mark.end(), end) for mark, end in zip(marks, ends, strict=True)
    ]


def turn_of(speaker: str, part: str) -> Message | None:
    """A conversation's part, if it is this speaker's turn."""
    label = f"{speaker_label(speaker)}: "
    return Message(speaker, len(label), len(part)) if part.startswith(label) else None
