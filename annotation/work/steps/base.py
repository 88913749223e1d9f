"""What all kinds of step share."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from annotation.protocols.questions.base import Question, Value, as_posted
from annotation.protocols.schema import Protocol
from annotation.work.marking import Marking
from annotation.work.script import Marks, Reading, Script, Step
from corpora.parts import Part

Form = Mapping[str, Sequence[str]]
Values = dict[str, Value]
# For each question, the answers that count as right.
Expected = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Place:
    """Where an annotator is, with what the next steps need to remember. It is stored as JSON."""

    position: int = 0
    # Each experiencer's last whole answer in the current text: the only source of pre-fills.
    latest: dict[str, Values] = field(default_factory=dict)
    # The current part's answers from earlier pages.
    draft: Values = field(default_factory=dict)
    marks: Marks = field(default_factory=dict)
    # The fields of a Marking: what is ticked on the marking page that is being shown.
    ticked: Sequence = ()
    # A checksum of the page that was saved last, which tells a repeat of it from a change to it.
    saved: int = 0

    @property
    def memory(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "position"}

    def onwards(self, steps: int = 1) -> "Place":
        return replace(self, position=self.position + steps)


class Moment(NamedTuple):
    """One annotator at one step."""

    script: Script
    place: Place
    step: Step

    @property
    def protocol(self) -> Protocol:
        return self.script.protocol

    @property
    def text(self) -> Reading:
        return self.script.texts[self.step.text]

    @property
    def present(self) -> list[str]:
        """The experiencers who have appeared so far."""
        return self.script.experiencers(self.step.text, self.step.part, self.place.marks)

    @property
    def previous(self) -> Values:
        """The answer at the part before, for this step's experiencer."""
        return self.place.latest.get(self.step.experiencer, {})


class Submission(NamedTuple):
    form: Form
    # The answers to the step's questions, checked already.
    values: Values
    # Since the page was first shown.
    # None if it is not known.
    seconds: float | None


class Labels(NamedTuple):
    """To store: a part's answers, with those of its earlier pages."""

    values: Values
    # The keys that differ from the part before, or None at the first part.
    changed: list[str] | None


class Graded(NamedTuple):
    """To store: an answer that is never a label. `passed` is None where nothing was expected."""

    kind: str
    values: Values
    expected: Expected
    passed: bool | None


class AboutText(NamedTuple):
    """To store with each answer of the text."""

    confidence: Value
    values: Values


class AboutPerson(NamedTuple):
    """To store apart from all answers: a page of the questionnaire."""

    when: str
    values: Values


class Feedback(NamedTuple):
    """To store with the assignment."""

    words: Value


class Outcome(NamedTuple):
    """What comes of a submission that was accepted."""

    place: Place
    stores: Labels | Graded | AboutText | AboutPerson | Feedback | None = None
    screened_out: bool = False


class Rejected(Exception):
    """The page is shown again. `problems` maps each field to a key of the pages' messages."""

    def __init__(self, problems: dict[str, str], marking: Marking | None = None) -> None:
        self.problems, self.marking = problems, marking


class Simulated(NamedTuple):
    """A simulated annotator at one step."""

    rng: random.Random
    # From 0 to 1.
    care: float
    # What they would post for each of the step's questions.
    answers: dict[str, list[str]]


class StepKind:
    """By default, a step asks nothing, stores nothing and leads to the next."""

    # Whether the page shows the text, and otherwise the name of its template.
    template: ClassVar[str] = "step"
    # Whether the step comes after its part's work has been counted as done.
    follows_part: ClassVar[bool] = False

    def parts(self, at: Moment) -> Sequence[Part]:
        """The whole text that the step is about. The page shows what the arm allows of it."""
        return at.text.parts

    def questions(self, at: Moment) -> Sequence[Question]:
        return ()

    def prefill(self, at: Moment) -> Values:
        return {}

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        """Raises Rejected."""
        return Outcome(at.place.onwards())

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        return {}


def grade(kind: str, protocol: Protocol, values: Values, expected: Expected) -> Graded:
    """For practice and gold: each question needs an answer, and nothing but right ones."""
    results = []
    for key, entries in expected.items():
        right = set().union(*map(protocol.by_key[key].right_answers, entries))
        given = set(as_posted(values.get(key)))
        results.append(bool(given) and given <= right)
    return Graded(kind, values, expected, all(results) if results else None)


def right_answers(protocol: Protocol, expected: Expected) -> dict[str, list[str]]:
    """A form that passes."""
    form = {}
    for key, entries in expected.items():
        form[key] = protocol.by_key[key].right_answers(entries[0])[:1]
    return form
