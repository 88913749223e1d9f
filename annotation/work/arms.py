"""Which arm of an experiment a seat belongs to.

The arm goes with the seat, so a replacement restores the balance that a dropout upset.
"""

import random
from collections import Counter
from collections.abc import Sequence

from django.db.models import QuerySet

from annotation.models import Annotator, Assignment, Round, Seat, Status
from partwise.prepared import prepared


def choose_reveal(round: Round, seat: Seat, annotator: Annotator | None) -> str:
    arms = round.protocol.reveal
    if len(arms) == 1:
        return arms[0]
    if annotator:
        # Someone who has read with hindsight cannot unlearn it, and instructions come only once.
        earlier = annotator.assignments.filter(reveal__in=arms, round__isnull=False)
        if kept := earlier.order_by("pk").values_list("reveal", flat=True).first():
            return kept
    partners = seat.batch.seats.count() if round.paired else 0
    # Pairs exist to measure agreement, which takes two people in one arm.
    partners_share = 0 < partners < 2 * len(arms)
    if round.recruiter.has_regulars and not partners_share:
        return smallest_arm(round)
    # A round's seats are made batch by batch, so neighbours in this order share their texts.
    ((first_seat, _),) = first_seat_of(round.pk)
    place = seat.pk - first_seat
    if partners_share:
        place //= partners
    return dealt(arms, place, f"{round.seed}:{round.number}:reveal")


def smallest_arm(round: Round) -> str:
    """For a team, whose members each take many seats: the arms are balanced in people."""
    seated = Assignment.objects.filter(study=round.study_id, round__isnull=False)
    working = seated.exclude(status__in=[Status.WITHDRAWN, Status.SCREENED_OUT])
    people = Counter(arm for _, arm in working.values_list("annotator", "reveal").distinct())
    arms = round.protocol.reveal
    fewest = min(people[arm] for arm in arms)
    lot = random.Random(f"{round.seed}:{round.number}:reveal:{people.total()}")
    return lot.choice([arm for arm in arms if people[arm] == fewest])


def place_of_batch(round: Round, seat: Seat) -> int:
    """Within its round, from 0."""
    ((_, first_number),) = first_seat_of(round.pk)
    return seat.batch.number - first_number


@prepared
def first_seat_of(round_id: int) -> QuerySet[Seat, tuple[int, int]]:
    """Its id, and its batch's number."""
    return Seat.objects.filter(round=round_id).order_by("pk").values_list("pk", "batch__number")[:1]


def dealt(arms: Sequence[str], place: int, seed: str) -> str:
    """Places get the arms in shuffled blocks, each of which holds every arm once."""
    block, within = divmod(place, len(arms))
    return random.Random(f"{seed}:{block}").sample(arms, len(arms))[within]
