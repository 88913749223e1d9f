"""The sequence of pages that an annotator goes through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from annotation.layout import Layout
from annotation.protocols.schema import GoldPart, Protocol
from corpora.parts import Part

Kind = Literal["instructions", "practice", "mark", "read", "rate", "check", "confidence", "feedback", "end"]
# For each text's index, as a string, the experiencers marked so far as [part, key].
Marks = Mapping[str, Sequence[Sequence]]


class Reading(NamedTuple):
    """A text as an annotator meets it. A gold text has no id."""

    id: int | None
    parts: Sequence[Part]
    # The experiencers that came with it, as (the part where each appears, key).
    given: Sequence[tuple[int, str]] = ()
    gold: Sequence[GoldPart] = ()


class Step(NamedTuple):
    kind: Kind
    work_done: int
    text: int = 0
    # How many parts of the text are revealed.
    part: int = 0
    experiencer: str = ""
    # Which page of questions; in practice, which try.
    page: int = 0


@dataclass(frozen=True)
class Script:
    """All that is fixed about one assignment."""

    protocol: Protocol
    batch: Sequence[Reading]
    layout: Layout
    capacity: int
    prefill: bool
    seed: str

    @cached_property
    def texts(self) -> list[Reading]:
        """In the order of reading, gold included."""
        texts = list(self.batch)
        given = [] if self.layout.gold_is_marked else [(1, self.protocol.subject)]
        for gold in self.protocol.gold:
            texts.append(Reading(None, [part.part for part in gold.parts], given, gold.parts))
        return [texts[index] for index in self.layout.texts]

    @cached_property
    def most_work(self) -> int:
        """What progress is measured against. The batch's own size could give away the length of a text."""
        return self.capacity + sum(len(text.gold) for text in self.texts)

    def is_marked(self, text: Reading) -> bool:
        return self.protocol.experiencers == "marked" and (self.layout.gold_is_marked or not text.gold)

    @cached_property
    def unmarked_steps(self) -> list[Step]:
        return build_steps(self, {})

    def steps(self, marks: Marks) -> list[Step]:
        """A mark only adds steps after the one where it was made, so a position keeps its meaning."""
        return build_steps(self, marks) if marks else self.unmarked_steps

    def experiencers(self, text: int, part: int, marks: Marks) -> list[str]:
        """Who has appeared by this part."""
        known = [*known_experiencers(self.protocol, self.texts[text]), *marks.get(str(text), ())]
        return [key for first, key in sorted(known, key=lambda pair: pair[0]) if first <= part]


def known_experiencers(protocol: Protocol, text: Reading) -> Sequence[tuple[int, str]]:
    if protocol.experiencers == "subject":
        return [(1, protocol.subject)]
    return text.given or ([] if protocol.experiencers == "marked" else [(1, protocol.subject)])


def work_by_part(protocol: Protocol, text: Reading) -> list[int]:
    """A part is one unit of work for each experiencer who is known in advance."""
    known = known_experiencers(protocol, text)
    return [max(1, sum(first <= part for first, _ in known)) for part in range(1, len(text.parts) + 1)]


def build_steps(script: Script, marks: Marks) -> list[Step]:
    protocol, done = script.protocol, 0
    checks = [tuple(place) for place in script.layout.checks]
    steps = [Step("instructions", 0)]
    for part in range(1, len(protocol.practice) + 1):
        steps += [Step("practice", 0, part=part, experiencer=protocol.subject, page=attempt) for attempt in (0, 1)]
    for index, text in enumerate(script.texts):
        marking = script.is_marked(text)
        for part, work in enumerate(work_by_part(protocol, text), 1):
            people = script.experiencers(index, part, marks)
            if marking or not people:
                steps.append(Step("mark" if marking else "read", done, index, part))
            pages = range(len(protocol.question_pages))
            steps += [Step("rate", done, index, part, person, page) for person in people for page in pages]
            done += work
            for _ in range(checks.count((index, part))):
                page = next(n for n in pages if protocol.checked_question in protocol.question_pages[n])
                steps.append(Step("check", done, index, part, people[0] if people else protocol.subject, page))
        if protocol.confidence:
            steps.append(Step("confidence", done, index, len(text.parts)))
    if protocol.feedback:
        steps.append(Step("feedback", done))
    return [*steps, Step("end", done)]
