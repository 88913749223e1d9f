"""What a step asks, and what a submitted page leads to. Real, simulated and previewed work all comes here."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from annotation.protocols.questions import Question, Value, as_posted
from annotation.spans import Span, join_words, parse_span
from annotation.steps import Script, Step

MAX_EXPERIENCERS = 30
Form = Mapping[str, Sequence[str]]
Values = dict[str, Value]


@dataclass(frozen=True)
class Place:
    """Where an annotator is, with what the next steps need to remember."""

    position: int = 0
    # Each experiencer's last whole answer in the current text: the only source of pre-fills.
    latest: dict[str, Values] = field(default_factory=dict)
    # The current part's answers from earlier pages.
    draft: Values = field(default_factory=dict)
    marks: dict[str, list[list[Any]]] = field(default_factory=dict)

    @property
    def memory(self) -> dict[str, Any]:
        return {"latest": self.latest, "draft": self.draft, "marks": self.marks}


class Rejected(Exception):
    """The page is shown again. `problems` maps each field to a key of rendering's messages."""

    def __init__(self, problems: dict[str, str], kept: Sequence[Span] = ()) -> None:
        self.problems, self.kept = problems, kept


class Outcome(NamedTuple):
    """A submission that was accepted."""

    step: Step
    place: Place
    values: Values
    # The answers that count as right, on a step whose answer is no label.
    expected: Mapping[str, Sequence[str]] | None = None
    changed: list[str] | None = None

    @property
    def passed(self) -> bool | None:
        if not self.expected:
            return None
        given = {key: set(as_posted(self.values.get(key))) for key in self.expected}
        if self.step.kind == "check":
            # With several choices allowed, the instruction does not say to clear the pre-filled ones.
            return all(given[key] >= set(right) for key, right in self.expected.items())
        return all(given[key] and given[key] <= set(right) for key, right in self.expected.items())

    @property
    def screened_out(self) -> bool:
        return self.step.kind == "practice" and self.step.page == 1 and not self.passed


def current_step(script: Script, place: Place) -> Step:
    return script.steps(place.marks)[place.position]


def questions_of(script: Script, step: Step) -> Sequence[Question]:
    protocol = script.protocol
    if step.kind in ("rate", "check"):
        return protocol.question_pages[step.page]
    if step.kind == "practice":
        return [
            question for question in protocol.questions if question.key in protocol.practice[step.part - 1].expected
        ]
    if step.kind in protocol.closing_questions:
        return [protocol.closing_questions[step.kind]]
    return []


def prefill_of(script: Script, place: Place, step: Step) -> Values:
    wanted = step.kind == "rate" or (step.kind == "check" and script.protocol.checks.prefill)
    return place.latest.get(step.experiencer, {}) if wanted and script.prefill else {}


def check_answer(script: Script, place: Place, step: Step) -> str:
    """What an attention check asks for: never the previous answer, which may be pre-filled."""
    question = script.protocol.checked_question
    previous = as_posted(place.latest.get(step.experiencer, {}).get(question.key))
    rare = [key for key in script.protocol.checks.options if key not in previous]
    others = [key for key in question.choices if key not in previous]
    return random.Random(f"{script.seed}:{place.position}").choice(rare or others or list(question.choices))


def advance(script: Script, place: Place, form: Form, seconds: float) -> Outcome:
    """Check a page that was submitted `seconds` after it was first shown. Raises Rejected."""
    step = current_step(script, place)
    if step.kind == "instructions" and seconds < script.protocol.reading_seconds:
        raise Rejected({"reading": "early"})
    values = read_answers(questions_of(script, step), form)
    outcome = Outcome(step, replace(place, position=place.position + 1), values)
    if step.kind == "rate":
        outcome = rate(script, outcome)
    elif step.kind == "mark":
        outcome = outcome._replace(place=mark(script, outcome.place, step, form))
    elif step.kind == "check":
        key = script.protocol.checked_question.key
        outcome = outcome._replace(expected={key: [check_answer(script, place, step)]})
    elif step.kind == "confidence" and script.texts[step.text].gold:
        outcome = outcome._replace(expected={})
    elif step.kind == "practice":
        outcome = outcome._replace(expected=script.protocol.practice[step.part - 1].expected)
        if outcome.passed and step.page == 0:
            outcome = outcome._replace(place=replace(place, position=place.position + 2))
    if current_step(script, outcome.place).text != step.text:
        outcome = outcome._replace(place=replace(outcome.place, latest={}))
    return outcome


def read_answers(questions: Sequence[Question], form: Form) -> Values:
    values, problems = {}, {}
    for question in questions:
        try:
            values[question.key] = value = question.read(form.get(question.key, ()))
        except ValueError:
            problems[question.key] = "long" if question.type == "text" else "unknown"
        else:
            if value is None and question.required:
                problems[question.key] = "missing"
    if problems:
        raise Rejected(problems)
    return values


def rate(script: Script, outcome: Outcome) -> Outcome:
    step, place = outcome.step, outcome.place
    values = place.draft | outcome.values
    previous = place.latest.get(step.experiencer)
    changed = None if previous is None else [key for key, value in values.items() if value != previous.get(key)]
    if step.page + 1 < len(script.protocol.question_pages):
        place = replace(place, draft=values)
    else:
        place = replace(place, draft={}, latest=place.latest | {step.experiencer: values})
    if gold := script.texts[step.text].gold:
        expected = {key: right for key, right in gold[step.part - 1].expected.items() if key in outcome.values}
        return Outcome(step, place, outcome.values, expected)
    return Outcome(step, place, values, changed=changed)


def mark(script: Script, place: Place, step: Step, form: Form) -> Place:
    """Add the experiencers that were marked in the newest part.

    "Mark another" shows the page again with the spans so far as `kept`, so that neighbours can be told apart.
    """
    part = script.texts[step.text].parts[step.part - 1]
    try:
        spans = join_words(part, step.part, form.get("word", ()))
        for kept in form.get("kept", ()):
            spans += join_words(part, step.part, kept.split())
    except KeyError:
        raise Rejected({"word": "unknown"}) from None
    present = script.experiencers(step.text, step.part, place.marks)
    spans = sorted(set(spans) - set(map(parse_span, present)))
    if form.get("another"):
        raise Rejected({}, spans)
    subject = script.protocol.subject
    added = [subject] * (bool(form.get("subject")) and subject not in present) + [span.key for span in spans]
    if not present and not added:
        raise Rejected({"word": "nobody"})
    if added and len(present) + len(added) > MAX_EXPERIENCERS:
        raise Rejected({"word": "crowd"}, spans)
    marked = [*place.marks.get(str(step.text), []), *([step.part, key] for key in added)]
    return replace(place, marks=place.marks | {str(step.text): marked})
