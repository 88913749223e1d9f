"""Reading the export's notation for speakers and marked spans."""

import re
from typing import NamedTuple

SPEAKERS = ("agent", "customer")
_SPEAKER = re.compile(r"^(Agent|Customer): ?", re.MULTILINE)
_SPAN = re.compile(r"p(\d{1,6}):(\d{1,9})-(\d{1,9})")


class Span(NamedTuple):
    part: int
    start: int
    end: int


def span_of(experiencer: str) -> Span | None:
    """The span that an experiencer such as `p2:10-19` names, with its part counted from 0."""
    match = _SPAN.fullmatch(experiencer)
    return Span(int(match[1]) - 1, int(match[2]), int(match[3])) if match else None


def messages(part: str) -> list[tuple[str, int, int]]:
    """Each message of a dialogue part as its speaker, start and end. Any other part has none."""
    if not _SPEAKER.match(part):
        return []
    marks = list(_SPEAKER.finditer(part))
    ends = [mark.start() for mark in marks[1:]] + [len(part)]
    return [(mark[1].lower(), mark.end(), end) for mark, end in zip(marks, ends, strict=True)]
