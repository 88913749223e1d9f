"""What a step asks, and what a submitted page leads to. Real, simulated and previewed work all comes here."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from annotation.marking import Markable, Marking
from annotation.protocols.questions import Question, Value, WrongAnswer, as_posted
from annotation.spans import parse_span
from annotation.steps import Script, Step

MAX_EXPERIENCERS = 30
# In a form that came from a page without its script. No question can have this key.
UNSCRIPTED = "-unscripted"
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
    # The fields of a Marking: what is ticked on the marking page that is being shown.
    ticked: Sequence[Any] = ()
    # A checksum of the page that was saved last, which tells a repeat of it from a change to it.
    saved: int = 0

    @property
    def memory(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "position"}


class Rejected(Exception):
    """The page is shown again. `problems` maps each field to a key of rendering's messages."""

    def __init__(self, problems: dict[str, str], marking: Marking | None = None) -> None:
        self.problems, self.marking = problems, marking


class Outcome(NamedTuple):
    """A submission that was accepted."""

    step: Step
    place: Place
    values: Values
    # The answers that count as right, on a step whose answer is no label.
    expected: Mapping[str, Sequence[str]] | None = None
    # None where nothing was expected.
    passed: bool | None = None
    changed: list[str] | None = None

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
    if not script.prefill:
        return {}
    previous = place.latest.get(step.experiencer, {})
    if step.kind == "rate":
        return previous
    if step.kind != "check" or not script.protocol.checks.prefill:
        return {}
    question = script.protocol.checked_question
    if question.type == "multiple" and not may_stay_ticked(script, place, step):
        return {key: value for key, value in previous.items() if key != question.key}
    return previous


def may_stay_ticked(script: Script, place: Place, step: Step) -> set[str]:
    """What a check on a multiple choice allows beside the option that it asks for.

    That is the previous answer, which may be pre-filled, unless ticking everything would then pass.
    """
    question = script.protocol.checked_question
    previous = set(as_posted(place.latest.get(step.experiencer, {}).get(question.key)))
    is_everything = previous | {check_answer(script, place, step)} == set(question.choices)
    return set() if is_everything else previous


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
        outcome = outcome._replace(place=mark(script, place, step, form))
    elif step.kind == "check":
        outcome = grade_check(script, place, outcome)
    elif step.kind == "confidence" and script.texts[step.text].gold:
        outcome = outcome._replace(expected={})
    elif step.kind == "practice":
        outcome = grade(outcome, script.protocol.practice[step.part - 1].expected)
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
        except WrongAnswer as error:
            problems[question.key] = error.problem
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
        # What a gold text expects is about the protocol's subject, and not about others who were marked in it.
        known = gold[step.part - 1].expected if step.experiencer == script.protocol.subject else {}
        expected = {key: right for key, right in known.items() if key in outcome.values}
        return grade(Outcome(step, place, outcome.values), expected)
    return Outcome(step, place, values, changed=changed)


def grade(outcome: Outcome, expected: Mapping[str, Sequence[str]]) -> Outcome:
    """For practice and gold: each question needs an answer, and nothing but right ones."""
    results = []
    for key, right in expected.items():
        given = set(as_posted(outcome.values.get(key)))
        results.append(bool(given) and given <= set(right))
    return outcome._replace(expected=expected, passed=all(results) if results else None)


def grade_check(script: Script, place: Place, outcome: Outcome) -> Outcome:
    key, wanted = script.protocol.checked_question.key, check_answer(script, place, outcome.step)
    given = set(as_posted(outcome.values.get(key)))
    passed = wanted in given and given - {wanted} <= may_stay_ticked(script, place, outcome.step)
    return outcome._replace(expected={key: [wanted]}, passed=passed)


def markable(script: Script, place: Place, step: Step) -> Markable:
    present = script.experiencers(step.text, step.part, place.marks)
    return Markable(script.texts[step.text].parts[step.part - 1], step.part, map(parse_span, present))


def marking_of(place: Place, step: Step) -> Marking:
    """What a marking page shows. The subject starts out ticked in a text's first part."""
    return Marking(*place.ticked) if place.ticked else Marking(subject=step.part == 1)


def mark(script: Script, place: Place, step: Step, form: Form) -> Place:
    """Add the experiencers that were marked in the newest part, or with `edit` only keep the ticks so far."""
    part = markable(script, place, step)
    try:
        marking = part.read(form)
    except ValueError:
        raise Rejected({"word": "unknown"}) from None
    if "edit" in form:
        return replace(place, ticked=list(part.edit(marking, "".join(form["edit"]))))
    # With no script the list does not follow the ticks, so our guesses are shown before they become final.
    is_unseen = UNSCRIPTED in form and list(marking.words) != list(marking_of(place, step).words)
    if is_unseen and part.has_neighbours(marking):
        return replace(place, ticked=list(marking))

    present = script.experiencers(step.text, step.part, place.marks)
    added = [part.span(person).key for person in part.people(marking)]
    if marking.subject and script.protocol.subject not in present:
        added.insert(0, script.protocol.subject)
    if not present and not added:
        raise Rejected({"word": "nobody"}, marking)
    if added and len(present) + len(added) > MAX_EXPERIENCERS:
        raise Rejected({"word": "crowd"}, marking)
    marked = [*place.marks.get(str(step.text), []), *([step.part, key] for key in added)]
    return replace(place, position=place.position + 1, ticked=(), marks=place.marks | {str(step.text): marked})
