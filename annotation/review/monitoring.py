"""How far rounds are, what they really pay, and where people leave."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.models import COMPLETED, COUNTED, Assignment, Round, Seat, Status
from annotation.planning import pay
from annotation.protocols.schema import Protocol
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
    """By round id. A lease that has run out is a free seat, even if nobody has expired it yet."""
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
    for round, held, done, counted, undecided in counts:
        found[round] = Tally(found[round].seats, held, done, counted, undecided)
    return found


def complete_pairs(round: Round) -> tuple[int, int]:
    """How many of the batches have answers that count from every seat, and how many there are."""
    batches = round.batches.count()
    wanted = max(2, round.seats_per_batch)
    counted = round.assignments.filter(COUNTED).values("batch").annotate(people=Count("pk"))
    return counted.filter(people__gte=wanted).count(), batches


class Timing(NamedTuple):
    """Of everyone who finished, since all worked for the reward. None until someone has."""

    median_seconds: float | None = None
    hourly_pay: float | None = None
    # The bonus per person that would lift the median to the promised rate.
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
    # The reward for the estimated time, in pounds or dollars an hour.
    promised_rate = round.reward * 60 / 100 / round.minutes
    fair = pay.reward_for(seconds / 60, promised_rate)
    return Timing(seconds, round.reward * 3600 / seconds, max(0, fair - round.reward))


def dropouts(round: Round) -> dict[str, Counter[str]]:
    """For each place in the batch, how many left there, by status. Call `expire_leases` first."""
    protocol = round.protocol
    most = round.capacity + protocol.gold_parts
    width = math.ceil(most / STRETCHES)
    stretches = stretch_names(most, width)
    found: dict[str, Counter[str]] = {place: Counter() for place in places(protocol, stretches)}
    # Someone whose answers were erased after the end did not drop out.
    left = round.assignments.filter(status__in=LEFT).exclude(stage="end")
    counts = left.values_list("stage", "work_done", "status").annotate(Count("pk"))
    for stage, done, status, count in counts:
        place = "Questionnaire" if stage in ("before", "after") else stage.capitalize()
        if place not in found:
            # A page that follows a part belongs to that part's stretch.
            parts_before = max(0, done - KINDS[stage].follows_part)
            place = stretches[min(parts_before // width, len(stretches) - 1)]
        found[place][status] += count
    return found


def stretch_names(parts: int, width: int) -> list[str]:
    names = []
    for first in range(1, parts + 1, width):
        last = min(first + width - 1, parts)
        names.append(f"Parts {first}–{last}" if last > first else f"Part {first}")
    return names


def places(protocol: Protocol, stretches: list[str]) -> Iterator[str]:
    if protocol.questionnaire:
        yield "Questionnaire"
    yield "Instructions"
    if protocol.practice:
        yield "Practice"
    yield from stretches
    if protocol.feedback:
        yield "Feedback"
