"""An attention check, which looks like a step that collects labels."""

import random
from collections.abc import Sequence

from annotation.protocols.questions.base import Question, Shape, as_posted
from annotation.work.steps.base import (
    Graded,
    Moment,
    Outcome,
    Simulated,
    StepKind,
    Submission,
    Values,
)


class Check(StepKind):
    follows_part = True

    def questions(self, at: Moment) -> Sequence[Question]:
        return at.protocol.question_pages[at.step.page]

    def prefill(self, at: Moment) -> Values:
        if not (at.script.prefill and at.protocol.checks.prefill):
            return {}
        question = at.protocol.checked_question
        if question.shape is Shape.OPTIONS and not may_stay_ticked(at):
            return {key: value for key, value in at.previous.items() if key != question.key}
        return at.previous

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        key, wanted = at.protocol.checked_question.key, wanted_answer(at)
        given = set(as_posted(submission.values.get(key)))
        passed = wanted in given and given - {wanted} <= may_stay_ticked(at)
        graded = Graded("attention", submission.values, {key: [wanted]}, passed)
        return Outcome(at.place.onwards(), graded)

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        return someone.answers | {at.protocol.checked_question.key: [wanted_answer(at)]}


def wanted_answer(at: Moment) -> str:
    """What the check asks for: never the previous answer, which may be pre-filled."""
    question = at.protocol.checked_question
    previous = as_posted(at.previous.get(question.key))
    preferred = at.protocol.checks.options or question.check_options
    rare = [key for key in preferred if key not in previous]
    others = [key for key in question.choices if key not in previous]
    rng = random.Random(f"{at.script.seed}:{at.place.position}")
    return rng.choice(rare or others or list(question.choices))


def may_stay_ticked(at: Moment) -> set[str]:
    """What a check on a multiple choice allows beside the option that it asks for.

    That is the previous answer, which may be pre-filled, unless ticking everything would then pass.
    """
    question = at.protocol.checked_question
    previous = set(as_posted(at.previous.get(question.key)))
    is_everything = previous | {wanted_answer(at)} == set(question.choices)
    return set() if is_everything else previous
