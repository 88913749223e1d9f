"""Asking Prolific about someone at the door. If it does not answer quickly, they may work, and are looked up later."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from annotation import seats
from annotation.models import Assignment
from annotation.prolific import records, tracking
from annotation.prolific.client import Client
from annotation.prolific.models import Listing
from annotation.prolific.records import Record
from annotation.seats import NoSeat, Visitor
from partwise.errors import Refused

WAIT_SECONDS = 3.0
# Waiting at every arrival would use up the server's threads, and hold up those who are working.
REST = timedelta(seconds=30)


class TurnedAway(Exception):
    """`reason` is one of: preview, unknown, ended."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def verify(listing: Listing, visitor: Visitor) -> Record | None:
    """The visitor's running submission, or None if Prolific cannot be asked. Stores nothing about them."""
    record, asked = None, False
    if listing.down_until <= timezone.now():
        try:
            record, asked = (
                tracking.look_up(Client(WAIT_SECONDS), listing, visitor.prolific_id, visitor.session_id),
                True,
            )
        except Refused as error:
            # Anyone can provoke a 403 with a session from another account, so that alone opens no door for others.
            if getattr(error, "status", None) != 403:
                listing.change(down_until=timezone.now() + REST)
    if record is None:
        if not listing.published:
            raise TurnedAway("preview")
        if asked or not records.PLAIN_ID.fullmatch(visitor.session_id):
            raise TurnedAway("unknown")
    elif record.status in records.ENDED:
        raise TurnedAway("ended")
    return record


def find_vacated_seat(listing: Listing) -> bool:
    """Prolific sends a replacement at once, who may be here before the news of the return."""
    client = Client(WAIT_SECONDS)
    with suppress(Refused):
        for status in ("RETURNED", "TIMED-OUT"):
            tracking.store(listing.round, records.read_all(client, listing.remote_id, status=status))
    return seats.has_free_seat(listing.round)


def admit(listing: Listing, visitor: Visitor) -> Assignment:
    """Like seats.take_seat, for a round that the API manages."""
    round = listing.round
    if earlier := seats.own_assignment(round, visitor):
        return earlier
    record = verify(listing, visitor)
    try:
        assignment = seats.take_seat(round, visitor)
    except NoSeat as refusal:
        if not (refusal.reason == "full" and record and find_vacated_seat(listing)):
            raise
        assignment = seats.take_seat(round, visitor)
    if record:
        tracking.store(round, [record])
    return assignment
