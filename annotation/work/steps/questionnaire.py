"""The questions that each person is asked once, before or after the work."""

from collections.abc import Sequence

from annotation.protocols.questions.base import Question
from annotation.work.steps.base import AboutPerson, Moment, Outcome, Simulated, StepKind, Submission


class AskAboutPerson(StepKind):
    """The step's kind says which page it is: "before" or "after"."""

    template = "questionnaire"

    def questions(self, at: Moment) -> Sequence[Question]:
        return at.protocol.questionnaire_page(at.step.kind)

    def accept(self, at: Moment, submission: Submission) -> Outcome:
        return Outcome(at.place.onwards(), AboutPerson(at.step.kind, submission.values))

    def simulate(self, at: Moment, someone: Simulated) -> dict[str, list[str]]:
        rng, questions = someone.rng, self.questions(at)
        return {question.key: question.simulate(rng.random(), 0, rng) for question in questions}
