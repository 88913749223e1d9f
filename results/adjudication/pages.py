"""A long text is adjudicated a few parts at a time, so that each page stays small."""

from typing import NamedTuple

from annotation.protocols.questions.base import Shape
from annotation.protocols.schema import Protocol
from annotation.work.script import main_experiencer
from annotation.work.spans import parse_span
from corpora.models import Text
from partwise.pages import number_in

MOST_PARTS = 20
MOST_CONTROLS = 600


class Page(NamedTuple):
    first: int
    last: int
    # Those of its parts at which the experiencer is rated.
    rated: list[int]


def pages_of(protocol: Protocol, text: Text, experiencer: str) -> list[Page]:
    """Without the pages on which the experiencer has nothing to settle."""
    controls = 0
    for question in protocol.part_questions:
        controls += len(question.options) if question.shape is Shape.OPTIONS else 1
    size = min(max(MOST_CONTROLS // max(controls, 1), 1), MOST_PARTS)
    pages: dict[int, Page] = {}
    for part in rated_parts(protocol, text, experiencer):
        first = part - (part - 1) % size
        last = min(first + size - 1, text.part_count)
        pages.setdefault(first, Page(first, last, [])).rated.append(part)
    return list(pages.values())


def page_with(pages: list[Page], part: str) -> Page:
    """The page that reaches this part. Anything else gives the first."""
    number = number_in(part)
    return next((page for page in pages if number <= page.last), pages[0])


def rated_parts(protocol: Protocol, text: Text, experiencer: str) -> list[int]:
    """A speaker's turns, or every part from the one where the experiencer appears."""
    if protocol.is_by_turns:
        speakers = [main_experiencer(protocol, part) for part in text.parts]
        return [number for number, name in enumerate(speakers, 1) if name == experiencer]
    span = parse_span(experiencer)
    return list(range(span.part if span else 1, text.part_count + 1))
