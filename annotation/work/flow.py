"""What a submitted page leads to. Real, simulated and previewed work all comes here."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.protocols.questions.base import Question, WrongAnswer
from annotation.work.script import Script
from annotation.work.steps.base import (
    Form,
    Moment,
    Outcome,
    Place,
    Rejected,
    StepKind,
    Submission,
    Values,
)
from annotation.work.steps.checking import Check
from annotation.work.steps.closing import AskFeedback, CloseText
from annotation.work.steps.naming import Mark
from annotation.work.steps.opening import Instructions, Practice
from annotation.work.steps.questionnaire import AskAboutPerson
from annotation.work.steps.rating import Rate

KINDS: dict[str, StepKind] = {
    "before": AskAboutPerson(),
    "instructions": Instructions(),
    "practice": Practice(),
    "mark": Mark(),
    # A part in which nobody has appeared yet.
    "read": StepKind(),
    "rate": Rate(),
    "check": Check(),
    "confidence": CloseText(),
    "after": AskAboutPerson(),
    "feedback": AskFeedback(),
    "end": StepKind(),
}


def moment(script: Script, place: Place) -> Moment:
    return Moment(script, place, script.steps(place.marks)[place.position])


def kind_of(at: Moment) -> StepKind:
    return KINDS[at.step.kind]


def advance(at: Moment, form: Form, seconds: float | None) -> Outcome:
    """Check a page that was submitted `seconds` after it was first shown. Raises Rejected."""
    kind = kind_of(at)
    values = read_answers(kind.questions(at), form)
    outcome = kind.accept(at, Submission(form, values, seconds))
    # No pre-fill crosses from one text to the next.
    if moment(at.script, outcome.place).step.text != at.step.text:
        return outcome._replace(place=replace(outcome.place, latest={}))
    return outcome


def read_answers(questions: Sequence[Question], form: Form) -> Values:
    values, problems = {}, {}
    for question in questions:
        try:
            values[question.key] = question.read(form.get(question.key, ()))
        except WrongAnswer as error:
            problems[question.key] = error.problem
        else:
            if values[question.key] is None and question.required:
                problems[question.key] = "missing"
    if problems:
        raise Rejected(problems)
    return values
