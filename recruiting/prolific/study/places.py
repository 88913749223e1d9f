"""How Prolific's places compare with the round's seats, by what it last told us."""

from typing import NamedTuple

from django.db.models import Count, Q

from annotation.models import HOLDING, Round
from annotation.work import seats
from recruiting.prolific.calls import records
from recruiting.prolific.models import STOPPED, Listing


class Places(NamedTuple):
    # Places that anyone can still take.
    open: int
    # Free seats, less those for people who have a place and have not consented yet.
    seats: int
    # People who have lost or given up their seat, and are still active on Prolific.
    # Their places come back soon.
    leaving: int
    # People who have submitted and been asked to return. Their places come back if they do.
    returning: int

    @property
    def spare(self) -> int:
        """Places whose takers would find no seat."""
        return max(self.open - self.seats, 0)


def free_seats(round: Round) -> int:
    seats.expire_leases(round.study_id)
    return round.seats.filter(taken=False).count()


def count(listing: Listing) -> Places:
    round = listing.round
    free = free_seats(round)
    working = Q(status__in=records.WORKING)
    people = round.submissions.aggregate(
        placed=Count("pk", filter=~Q(status__in=(*records.VACATED, records.NOT_FOUND))),
        coming=Count("pk", filter=working & Q(assignment=None)),
        unseated=Count("pk", filter=working & ~Q(assignment__status__in=HOLDING)),
        returning=Count("pk", filter=Q(status=records.AWAITING, return_requested=True)),
    )
    # Whoever was let in while Prolific could not be asked has a place too.
    unseen = round.assignments.filter(status__in=HOLDING, submission=None).count()
    return Places(
        open=max(listing.places - people["placed"] - unseen, 0),
        seats=max(free - people["coming"], 0),
        leaving=people["unseated"] - people["coming"],
        returning=people["returning"],
    )


def missing(listing: Listing) -> int:
    """How many places to add, so that Prolific sends someone for every free seat."""
    if listing.round.status != Round.Status.OPEN or not listing.published:
        return 0
    places = count(listing)
    wanted = places.seats - places.leaving
    lacking = max(wanted - places.open, 0)
    if wanted > 0 and listing.status in STOPPED:
        return max(lacking, 1)  # A stopped study starts again only if its places go up.
    return lacking


def spare(listing: Listing) -> int:
    """How many more people Prolific could send than there are seats for."""
    if listing.round.status == Round.Status.CLOSED or listing.status in STOPPED:
        return 0
    return count(listing).spare
