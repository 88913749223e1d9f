"""The steps before the first text."""

from collections.abc import Sequence

from annotation.protocols.questions.base import Question
from annotation.work.steps.base import (
    Expected,
    Moment,
    Outcome,
    Rejected,
    Simulated,
    StepKind,
    Submission,
    grade,
    right_answers,
)
from corpora.parts import Part


def reading_time_left(at: Moment, seconds_shown: float | None) -> float:
    return 0 if seconds_shown is None else max(0, at.protocol.reading_seconds - seconds_shown)


class Instructions(StepKind):
    template = "instructions"

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        if reading_time_left(at, submission.seconds):
            raise Rejected({"reading": "early"})
        return Outcome(at.place.onwards())


class Practice(StepKind):
    """Each practice part has two steps, one for each try."""

    def parts(self, at: Moment) -> Sequence[Part]:
        return [shown.part for shown in at.protocol.practice]

    def expected(self, at: Moment) -> Expected:
        return at.protocol.practice[at.step.part - 1].expected

    def questions(self, at: Moment) -> Sequence[Question]:
        return [question for question in at.protocol.questions if question.key in self.expected(at)]

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        graded = grade("practice", at.protocol, submission.values, self.expected(at))
        if at.step.page == 0:
            return Outcome(at.place.onwards(2 if graded.passed else 1), graded)
        return Outcome(at.place.onwards(), graded, screened_out=not graded.passed)

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        return someone.answers | right_answers(at.protocol, self.expected(at))
