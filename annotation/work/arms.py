"""Which arm of an experiment on what is revealed a seat belongs to."""

import random

from django.db.models import Min

from annotation.models import Annotator, Round, Seat


def choose_reveal(round: Round, seat: Seat, annotator: Annotator | None) -> str:
    """The arm goes with the seat, so a replacement restores the balance that a dropout upset."""
    arms = round.protocol.reveal
    if len(arms) == 1:
        return arms[0]
    if annotator:
        # Someone who has read with hindsight cannot unlearn it, and instructions come only once.
        earlier = annotator.assignments.filter(reveal__in=arms, round__isnull=False)
        if kept := earlier.order_by("pk").values_list("reveal", flat=True).first():
            return kept
    # A round's seats are made batch by batch, so neighbours in this order share their texts.
    place = seat.pk - round.seats.aggregate(first=Min("pk"))["first"]
    if round.paired and (partners := seat.batch.seats.count()) < 2 * len(arms):
        # Pairs exist to measure agreement, which takes two people in one arm.
        place //= partners
    block, within = divmod(place, len(arms))
    rng = random.Random(f"{round.seed}:{round.number}:reveal:{block}")
    return rng.sample(arms, len(arms))[within]
