"""The next thing to do in a study."""

from collections.abc import Sequence
from typing import NamedTuple

from django.template.defaultfilters import pluralize
from django.urls import reverse

from annotation.models import Round, Study
from annotation.review.monitoring import Tally

RUNNING = (Round.Status.OPEN, Round.Status.PAUSED)


class NextStep(NamedTuple):
    situation: str
    action: str
    url: str


def next_step(study: Study, rounds: Sequence[tuple[Round, Tally]], has_answers: bool) -> NextStep:
    """In order: watch a round, review, close a round, open the next, and take the data."""
    running = [(round, tally) for round, tally in rounds if round.status in RUNNING]
    for round, tally in running:
        if tally.done < tally.seats:
            done = f"{tally.done:,} of {tally.seats:,} seats done"
            verb = "Watch" if round.status == Round.Status.OPEN else "Go to"
            return to_round(study, round, f"Round {round.number} is {round.status}: {done}.", verb)

    if waiting := sum(tally.undecided for _, tally in rounds):
        situation = f"{waiting:,} assignment{pluralize(waiting, ' waits,s wait')} for a decision."
        return NextStep(situation, "Review", reverse("study_review", args=[study.slug]))

    if running:
        return after_the_last_seat(study, *running[0])

    for round, _ in rounds:
        if round.status == Round.Status.DRAFT:
            return to_round(study, round, f"Round {round.number} is planned and ready to open.")

    if has_answers:
        data = reverse("study-data", args=[study.slug])
        return NextStep("The answers are in.", "Download the data", data)
    plan = reverse("study_plan", args=[study.slug])
    if rounds:
        return NextStep("Every round is closed, with no answers.", "Plan", plan)
    return NextStep("Check the protocol, then plan the batches.", "Plan", plan)


def after_the_last_seat(study: Study, round: Round, tally: Tally) -> NextStep:
    if not tally.unusable:
        situation = f"Every seat of round {round.number} is done, so it can be closed."
        return to_round(study, round, situation)
    situation = (
        f"Round {round.number} has seats whose answers do not count. "
        "Reopen them, or close the round."
    )
    review = reverse("study_review", args=[study.slug])
    return NextStep(situation, "See those seats", f"{review}?show=unusable&round={round.number}")


def to_round(study: Study, round: Round, situation: str, verb: str = "Go to") -> NextStep:
    url = reverse("study_round", args=[study.slug, round.number])
    return NextStep(situation, f"{verb} round {round.number}", url)
