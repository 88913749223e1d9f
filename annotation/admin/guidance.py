"""The next thing to do in a study."""

from collections.abc import Sequence
from typing import NamedTuple

from django.template.defaultfilters import pluralize
from django.urls import reverse

from annotation.models import Round, Study
from annotation.review.monitoring import Tally


class NextStep(NamedTuple):
    situation: str
    action: str
    url: str


def next_step(study: Study, rounds: Sequence[tuple[Round, Tally]], has_answers: bool) -> NextStep:
    def to_round(round: Round, situation: str, verb: str) -> NextStep:
        url = reverse("study_round", args=[study.slug, round.number])
        return NextStep(situation, f"{verb} round {round.number}", url)

    review = reverse("study_review", args=[study.slug])
    running = [(round, tally) for round, tally in rounds if round.status in (Round.Status.OPEN, Round.Status.PAUSED)]
    for round, tally in running:
        if tally.done < tally.seats:
            situation = f"Round {round.number} is {round.status}: {tally.done:,} of {tally.seats:,} seats done."
            return to_round(round, situation, "Watch" if round.status == Round.Status.OPEN else "Go to")
    if waiting := sum(tally.undecided for _, tally in rounds):
        return NextStep(
            f"{waiting:,} assignment{pluralize(waiting, ' waits,s wait')} for a decision.", "Review", review
        )
    for round, tally in running:
        if tally.unusable:
            situation = f"Round {round.number} has seats whose answers do not count. Reopen them, or close the round."
            return NextStep(situation, "See those seats", f"{review}?show=unusable&round={round.number}")
        return to_round(round, f"Every seat of round {round.number} is done, so it can be closed.", "Go to")
    for round, _ in rounds:
        if round.status == Round.Status.DRAFT:
            return to_round(round, f"Round {round.number} is planned and ready to open.", "Go to")
    if has_answers:
        return NextStep("The answers are in.", "Download the data", reverse("study-data", args=[study.slug]))
    situation = "Every round is closed, with no answers." if rounds else "Check the protocol, then plan the batches."
    return NextStep(situation, "Plan", reverse("study_plan", args=[study.slug]))
