"""The steps after a text, and after the batch."""

from collections.abc import Sequence

from annotation.protocols.questions.base import Question
from annotation.work.steps.base import (
    AboutText,
    Feedback,
    Moment,
    Outcome,
    Simulated,
    StepKind,
    Submission,
    grade,
)


class CloseText(StepKind):
    """The questions about a whole text, and the annotator's confidence."""

    follows_part = True

    def questions(self, at: Moment) -> Sequence[Question]:
        return at.protocol.closing_page

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        if at.text.gold:
            return Outcome(at.place.onwards(), grade("gold", at.protocol, submission.values, {}))
        values = dict(submission.values)
        confidence = values.pop("confidence", None)
        return Outcome(at.place.onwards(), AboutText(confidence, values))

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        level = round(someone.rng.gauss(6 * someone.care - 1.6, 0.7))
        return someone.answers | {"confidence": [str(min(4, max(0, level)))]}


class AskFeedback(StepKind):
    template = "feedback"

    def questions(self, at: Moment) -> Sequence[Question]:
        return [at.protocol.closing_questions["feedback"]]

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        return Outcome(at.place.onwards(), Feedback(submission.values["feedback"]))
