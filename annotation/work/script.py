"""The sequence of pages that an annotator goes through."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from annotation.protocols.parts import GoldPart
from annotation.protocols.schema import Protocol
from annotation.work.layout import Layout
from annotation.work.spans import GivenExperiencer, given_experiencers
from corpora.parts import Part

# An experiencer, as the part where they appear and their key.
Appearance = tuple[int, str]
# For each text's index, as a string, the experiencers marked so far.
Marks = Mapping[str, Sequence[Appearance]]
LONGEST_NAME = 100


class Reading(NamedTuple):
    """A text as an annotator meets it. A gold text has no id."""

    id: int | None
    parts: Sequence[Part]
    # The experiencers that came with it.
    given: Sequence[Appearance] = ()
    gold: Sequence[GoldPart] = ()


class Step(NamedTuple):
    # A key of annotation.work.flow.KINDS.
    kind: str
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
    reveal: str = "so_far"

    @cached_property
    def texts(self) -> list[Reading]:
        """In the order of reading, gold included."""
        texts = list(self.batch)
        given = [] if self.layout.gold_is_marked else [(1, self.protocol.subject)]
        for gold in self.protocol.gold:
            texts.append(Reading(None, [part.part for part in gold.parts], given, gold.parts))
        return [texts[index] for index in self.layout.texts]

    def position(self, text: int) -> int:
        """A text's place among those that are not gold, from 1."""
        return sum(index < len(self.batch) for index in self.layout.texts[: text + 1])

    @cached_property
    def most_work(self) -> int:
        """The measure of progress. The batch's own size could give away a text's length."""
        return self.capacity + sum(len(text.gold) for text in self.texts)

    def is_marked(self, text: Reading) -> bool:
        is_exempt = bool(text.gold) and not self.layout.gold_is_marked
        return self.protocol.experiencers == "marked" and not is_exempt

    @cached_property
    def unmarked_steps(self) -> list[Step]:
        return list(all_steps(self, {}))

    def steps(self, marks: Marks) -> list[Step]:
        """A mark only adds steps after its own, so a position keeps its meaning."""
        return list(all_steps(self, marks)) if marks else self.unmarked_steps

    def experiencers(self, text: int, part: int, marks: Marks) -> list[str]:
        """Who is rated at this part: its speaker, or everyone who has appeared by then."""
        if self.protocol.experiencers == "speaker":
            return [main_experiencer(self.protocol, self.texts[text].parts[part - 1])]
        known = [*known_experiencers(self.protocol, self.texts[text]), *marks.get(str(text), ())]
        return [key for first, key in sorted(known, key=lambda pair: pair[0]) if first <= part]


def readings(
    protocol: Protocol, texts: Iterable[tuple[int, list[Part], list[GivenExperiencer]]]
) -> list[Reading]:
    """From each text's id, parts and experiencers."""
    subject = protocol.subject
    return [Reading(pk, parts, given_experiencers(given, subject)) for pk, parts, given in texts]


def main_experiencer(protocol: Protocol, part: Part) -> str:
    """Whom a part is about unless others are named: the subject, or whoever speaks last in it."""
    if protocol.experiencers != "speaker" or isinstance(part, str):
        return protocol.subject
    speaker, _ = part[-1]
    return speaker[:LONGEST_NAME]


def known_experiencers(protocol: Protocol, text: Reading) -> Sequence[Appearance]:
    if protocol.experiencers in ("marked", "given") and text.given:
        return text.given
    return [] if protocol.experiencers == "marked" else [(1, protocol.subject)]


def work_by_part(protocol: Protocol, text: Reading) -> list[int]:
    """A part is one unit of work for each experiencer who is known in advance."""
    appearances = [first for first, _ in known_experiencers(protocol, text)]
    work = []
    for part in range(1, len(text.parts) + 1):
        present = sum(first <= part for first in appearances)
        work.append(max(1, present))
    return work


def all_steps(script: Script, marks: Marks) -> Iterator[Step]:
    protocol, done = script.protocol, 0
    if "before" in script.layout.questionnaire:
        yield Step("before", done)
    if script.layout.opening:
        yield from opening_steps(protocol)
    for index, text in enumerate(script.texts):
        for part, work in enumerate(work_by_part(protocol, text), 1):
            people = script.experiencers(index, part, marks)
            yield from part_steps(script, Step("rate", done, index, part), people)
            done += work
            yield from check_steps(script, Step("check", done, index, part), people)
        if protocol.closing_page:
            yield Step("confidence", done, index, len(text.parts))
    if "after" in script.layout.questionnaire:
        yield Step("after", done)
    if protocol.feedback:
        yield Step("feedback", done)
    yield Step("end", done)


def opening_steps(protocol: Protocol) -> Iterator[Step]:
    yield Step("instructions", 0)
    for part, shown in enumerate(protocol.practice, 1):
        person = main_experiencer(protocol, shown.part)
        for attempt in (0, 1):
            yield Step("practice", 0, part=part, experiencer=person, page=attempt)


def part_steps(script: Script, step: Step, people: list[str]) -> Iterator[Step]:
    if script.is_marked(script.texts[step.text]):
        yield step._replace(kind="mark")
    elif not people:
        yield step._replace(kind="read")
    for person in people:
        for page in range(len(script.protocol.question_pages)):
            yield Step("rate", step.work_done, step.text, step.part, person, page)


def check_steps(script: Script, step: Step, people: list[str]) -> Iterator[Step]:
    protocol = script.protocol
    for text, part in script.layout.checks:
        if (text, part) == (step.text, step.part):
            person = people[0] if people else protocol.subject
            yield step._replace(experiencer=person, page=protocol.checked_page)
