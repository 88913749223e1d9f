"""The steps after a text, and after the batch."""

from collections.abc import Sequence

from annotation.protocols.questions.base import Question
from annotation.work.steps.base import (
    Confidence,
    Feedback,
    Moment,
    Outcome,
    Simulated,
    StepKind,
    Submission,
    grade,
)


class AskConfidence(StepKind):
    follows_part = True

    def questions(self, at: Moment) -> Sequence[Question]:
        return [at.protocol.closing_questions["confidence"]]

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        if at.text.gold:
            return Outcome(at.place.onwards(), grade("gold", submission.values, {}))
        return Outcome(at.place.onwards(), Confidence(submission.values["confidence"]))

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        level = round(someone.rng.gauss(6 * someone.care - 1.6, 0.7))
        return {"confidence": [str(min(4, max(0, level)))]}


class AskFeedback(StepKind):
    template = "feedback"

    def questions(self, at: Moment) -> Sequence[Question]:
        return [at.protocol.closing_questions["feedback"]]

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        return Outcome(at.place.onwards(), Feedback(submission.values["feedback"]))
