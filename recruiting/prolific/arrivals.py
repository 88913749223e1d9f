"""Asking Prolific about someone at the door.

If it does not answer quickly, or too many arrive at once, they may work, and are looked up later.
"""

import re
import time
from contextlib import suppress
from datetime import timedelta

from django.http import HttpRequest
from django.utils import timezone

from annotation.models import Assignment, Round
from annotation.people.admission import NoSeat, Visitor
from annotation.work import seats
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client
from recruiting.prolific.calls.records import Record
from recruiting.prolific.following import syncing
from recruiting.prolific.models import UNPUBLISHED, Kind, Listing, listing_of
from recruiting.prolific.readings import mirror, tracking
from recruiting.prolific.study import secure_urls

WAIT_SECONDS = 3.0
# Waiting at every arrival would use up the server's threads, and hold up those who are working.
REST = timedelta(seconds=30)
# Someone who has waited this long for a thread is in a rush that Prolific could not keep up with.
RUSH_SECONDS = 1.0
# A preview's session has been seen to be short and not hexadecimal, where a real one has 24
# hexadecimal digits.
PREVIEW_SESSION = re.compile(r"(?=.*[g-z])[0-9a-z]{11,12}")


class TurnedAway(Exception):
    """`reason` is one of: preview, maybe_preview, unknown, ended, unreachable."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def verify(request: HttpRequest, round: Round, visitor: Visitor) -> Record | None:
    """The visitor's running submission, or None if they may go on unchecked.

    It stores nothing about them.
    """
    listing = listing_of(round)
    if listing is None:
        check_not_preview(request, visitor)
        return None
    if listing.published and is_in_a_rush(request) and seats.has_free_seat(round):
        with suppress(TurnedAway):
            trust(request, listing, visitor)
            return None
    # A longer rest began before the clock was put back.
    if not timedelta(0) < listing.down_until - timezone.now() <= REST:
        try:
            record = ask(listing, visitor)
        except Refused as error:
            # Anyone can provoke a 403 with a session from another account, so that alone opens
            # no door for others.
            if getattr(error, "status", None) != 403:
                listing.change(down_until=timezone.now() + REST)
        else:
            remember(request, listing, visitor)
            return record
    trust(request, listing, visitor)
    return None


def is_in_a_rush(request: HttpRequest) -> bool:
    now = time.monotonic()
    return now - request.META.get("partwise.received", now) > RUSH_SECONDS


def ask(listing: Listing, visitor: Visitor) -> Record:
    client = Client(WAIT_SECONDS)
    record = tracking.look_up(client, visitor.session_id)
    if record is None:
        raise TurnedAway("preview" if is_preview(client, listing, visitor) else "unknown")
    if not tracking.belongs(record, listing, visitor.outside_id):
        raise TurnedAway("unknown")
    if not listing.published:
        with suppress(Refused):  # For its terms, which may have been edited.
            mirror.read_back(client, listing)
    if not listing.published:
        mirror.store_change(listing, status="PUBLISHING")  # Only a published study has submissions.
    if record.status in records.ENDED:
        raise TurnedAway("ended")
    return record


def is_preview(client: Client, listing: Listing, visitor: Visitor) -> bool:
    """A participant's work in a preview would be lost, so Prolific must say that there is none."""
    round = listing.round
    if listing.published or lifecycle.may_have_happened(round, Kind.PUBLISH):
        return False
    # An open round may be getting its people from a study that was set up by hand.
    if round.status == Round.Status.OPEN and not PREVIEW_SESSION.fullmatch(visitor.session_id):
        return False
    try:
        return records.plain_status(mirror.read_back(client, listing).get("status")) in UNPUBLISHED
    except Refused:
        return False


def check_not_preview(request: HttpRequest, visitor: Visitor) -> None:
    """Prolific promises no format, so this is only a guess, and the visitor has the last word."""
    if PREVIEW_SESSION.fullmatch(visitor.session_id) and "participant" not in request.GET:
        raise TurnedAway("maybe_preview")


def trust(request: HttpRequest, listing: Listing, visitor: Visitor) -> None:
    """Prolific cannot be asked. Let in whoever could be a participant."""
    round = listing.round
    if not records.PLAIN_ID.fullmatch(visitor.session_id):
        raise TurnedAway("unknown")
    check_not_preview(request, visitor)
    if secure_urls.can_check(listing) and not is_remembered(request, listing, visitor):
        if not secure_urls.vouches(request.GET.get("prolific_token", ""), listing, visitor):
            raise TurnedAway("unreachable")
        remember(request, listing, visitor)
    if not listing.published and round.status == Round.Status.DRAFT:
        if not lifecycle.may_have_happened(round, Kind.PUBLISH):
            raise TurnedAway("unreachable")
        mirror.open_planned(round)


def remember(request: HttpRequest, listing: Listing, visitor: Visitor) -> None:
    """A secure link lives for two minutes, and reading the welcome page can take longer."""
    if listing.secure:
        request.session["vouched"] = mark_of(listing, visitor)


def is_remembered(request: HttpRequest, listing: Listing, visitor: Visitor) -> bool:
    return request.session.get("vouched") == mark_of(listing, visitor)


def mark_of(listing: Listing, visitor: Visitor) -> str:
    return records.digest(f"{listing.remote_id} {visitor.outside_id} {visitor.session_id}")


def news_may_help(round: Round, refusal: NoSeat, record: Record | None) -> bool:
    """Someone who is "busy" has a new submission, so they may have returned the one before."""
    if record is None or refusal.reason not in ("full", "nothing_new", "busy"):
        return False
    return find_vacated_seat(round)


def find_vacated_seat(round: Round) -> bool:
    """Prolific sends a replacement at once, who may be here before the news of the return."""
    client, listing = Client(WAIT_SECONDS), listing_of(round)
    if listing is None:
        return False
    with suppress(Refused):
        for status in ("RETURNED", "TIMED-OUT"):
            tracking.store(round, records.read_all(client, listing.remote_id, status=status))
    if seats.has_free_seat(round):
        return True
    syncing.sync_soon(round)  # Or Prolific would go on sending people.
    return False


def admit(request: HttpRequest, round: Round, visitor: Visitor) -> Assignment:
    """Like seats.take_seat, for someone who says that they come from Prolific."""
    record = verify(request, round, visitor)
    try:
        assignment = seats.take_seat(round, visitor)
    except NoSeat as refusal:
        if not news_may_help(round, refusal, record):
            raise
        assignment = seats.take_seat(round, visitor)
    if record:
        tracking.store(round, [record])
        if not seats.has_free_seat(round):
            syncing.sync_if_behind(round)
    return assignment
