"""The step that collects labels: one page of questions about one experiencer at one part."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.protocols.questions.base import Question
from annotation.work.script import main_experiencer
from annotation.work.steps.base import (
    Expected,
    Labels,
    Moment,
    Outcome,
    Simulated,
    StepKind,
    Submission,
    Values,
    grade,
    right_answers,
)


class Rate(StepKind):
    def questions(self, at: Moment) -> Sequence[Question]:
        return at.protocol.question_pages[at.step.page]

    def prefill(self, at: Moment) -> Values:
        return at.previous if at.script.prefill else {}

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        place, values = at.place.onwards(), at.place.draft | submission.values
        if at.step.page + 1 < len(at.protocol.question_pages):
            place = replace(place, draft=values)
        else:
            place = replace(place, draft={}, latest=place.latest | {at.step.experiencer: values})
        if at.text.gold:
            return Outcome(place, grade("gold", at.protocol, submission.values, self.expected(at)))
        changed = None
        if previous := at.previous:
            changed = [key for key, value in values.items() if value != previous.get(key)]
        return Outcome(place, Labels(values, changed))

    def expected(self, at: Moment) -> Expected:
        """What a gold text expects on this page: of its subject, not of others marked in it."""
        if not at.text.gold:
            return {}
        if at.step.experiencer != main_experiencer(at.protocol, at.text.parts[at.step.part - 1]):
            return {}
        asked = [question.key for question in self.questions(at)]
        known = at.text.gold[at.step.part - 1].expected
        return {key: right for key, right in known.items() if key in asked}

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        return someone.answers | right_answers(at.protocol, self.expected(at))
