"""How far rounds are, what they really pay, and where people leave."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.models import COMPLETED, COUNTED, Assignment, Round, Seat, Status
from annotation.planning import pay
from annotation.work.flow import KINDS
from annotation.work.seats import overdue

UNDECIDED = Q(status__in=COMPLETED, review="")
LEFT = {
    Status.EXPIRED: "Ran out of time",
    Status.RETURNED: "Returned",
    Status.WITHDRAWN: "Withdrew",
    Status.SCREENED_OUT: "Failed practice",
}
STRETCHES = 6


@dataclass
class Tally:
    seats: int
    held: int = 0
    done: int = 0
    # Done, and neither excluded nor failed.
    counted: int = 0
    undecided: int = 0

    @property
    def free(self) -> int:
        return self.seats - self.held - self.done

    @property
    def unusable(self) -> int:
        return self.done - self.counted


def tallies(rounds: QuerySet[Round]) -> dict[int, Tally]:
    """By round id. A lease that has run out counts as a free seat, whether or not anyone has expired it yet."""
    seats = Seat.objects.filter(round__in=rounds).values_list("round").annotate(Count("pk"))
    found = {round: Tally(count) for round, count in seats}
    counts = (
        Assignment.objects.filter(round__in=rounds)
        .values_list("round")
        .annotate(
            held=Count("pk", filter=Q(status=Status.ACTIVE) & ~overdue(timezone.now())),
            done=Count("pk", filter=Q(status=Status.FINISHED)),
            counted=Count("pk", filter=COUNTED),
            undecided=Count("pk", filter=UNDECIDED),
        )
    )
    return found | {round: Tally(found[round].seats, *rest) for round, *rest in counts}


def complete_pairs(round: Round) -> tuple[int, int]:
    """How many of a round's batches have answers that count from every seat, and how many there are."""
    batches = round.batches.count()
    wanted = max(2, round.seats_per_batch)
    counted = round.assignments.filter(COUNTED).values("batch").annotate(people=Count("pk"))
    return counted.filter(people__gte=wanted).count(), batches


class Timing(NamedTuple):
    """Of everyone who finished, since all of them worked for the reward. None until someone has."""

    median_seconds: float | None = None
    hourly_pay: float | None = None
    # The bonus per person that would lift the median to the promised rate: the reward for the estimated time.
    shortfall: int = 0


def finishing_times(round: Round) -> dict[int, float]:
    """Seconds by assignment."""
    return round.recruiter.finishing_times(round.assignments.filter(status__in=COMPLETED))


def timing(round: Round) -> Timing:
    return timing_of(round, finishing_times(round).values())


def timing_of(round: Round, times: Collection[float]) -> Timing:
    if not times:
        return Timing()
    seconds = median(times)
    fair = pay.reward_for(seconds / 60, round.reward * 60 / 100 / round.minutes)
    return Timing(seconds, round.reward * 3600 / seconds, max(0, fair - round.reward))


def dropouts(round: Round) -> dict[str, Counter[str]]:
    """For each stretch of the batch in order, how many left there, by status. Call `expire_leases` first."""
    most = round.capacity + round.protocol.gold_parts
    width = math.ceil(most / STRETCHES)
    spans = [(first, min(first + width - 1, most)) for first in range(1, most + 1, width)]
    stretches = [f"Parts {first}–{last}" if last > first else f"Part {first}" for first, last in spans]
    places = [
        *["Questionnaire"] * bool(round.protocol.questionnaire),
        "Instructions",
        *["Practice"] * bool(round.protocol.practice),
        *stretches,
    ]
    found: dict[str, Counter[str]] = {place: Counter() for place in [*places, *["Feedback"] * round.protocol.feedback]}
    # Someone whose answers were erased after the end did not drop out.
    left = round.assignments.filter(status__in=LEFT).exclude(stage="end")
    for stage, done, status, count in left.values_list("stage", "work_done", "status").annotate(Count("pk")):
        before = max(0, done - KINDS[stage].follows_part)
        page = "Questionnaire" if stage in ("before", "after") else stage.capitalize()
        place = page if page in found else stretches[min(before // width, len(spans) - 1)]
        found[place][status] += count
    return found
