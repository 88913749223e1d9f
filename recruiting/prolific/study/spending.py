"""Spending money on a round's study: publishing it, and adding places."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User

from annotation.models import Round
from annotation.planning import rounds
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import STOPPED, Kind, Listing, required_listing
from recruiting.prolific.readings import mirror, tracking
from recruiting.prolific.study import places, quotes, secure_urls, steering
from recruiting.prolific.study.quotes import Quote


def server_is_local() -> bool:
    return urlsplit(settings.PARTWISE_URL).hostname in ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def check_recruiting(round: Round) -> None:
    round.refresh_from_db()
    if round.status == Round.Status.CLOSED:
        raise Refused(f"Round {round.number} is closed. Open it again to recruit for it.")
    if round.study.simulated:
        raise Refused(
            f"The study '{round.study}' holds simulated answers. "
            "Create another study for real ones."
        )


# Publishing


def publishing_quote(round: Round) -> Quote:
    client = Client()
    listing = required_listing(round)
    study = mirror.read_back(client, listing)
    if not listing.published:
        check_draft(round, study)
    return draft_quote(client, listing)


def publish(round: Round, cost: int, user: User | None = None) -> None:
    """Publish the study, if `cost` is still what that costs. The round opens with it.

    A repeat changes nothing.
    """
    client = Client()
    listing = required_listing(round)
    check_recruiting(round)
    if server_is_local():
        raise Refused(
            f"Participants cannot reach {settings.PARTWISE_URL}. Set PARTWISE_URL to the "
            "server's public address, then delete the draft and create it again."
        )
    study = mirror.read_back(client, listing)
    if listing.published:
        return
    check_draft(round, study)
    fit_draft_to_quote(client, listing, cost, user)
    with suppress(Refused):  # The job reads them too.
        secure_urls.refresh_keys(client, listing)

    # The calls above took their time, so everything is checked once more.
    with lifecycle.deciding(round):
        if not listing.reload():
            raise Refused("The draft has just been deleted, so nothing was published.")
        if listing.published:
            return
        check_can_open(round)
        action = lifecycle.intend(round, Kind.PUBLISH, user, cost=cost)
    steering.send_transition(client, listing, action, "PUBLISH", leads_to="PUBLISHING")
    with suppress(Refused):  # It has happened, whether or not Prolific answers again.
        mirror.read_back(client, listing)


def check_draft(round: Round, study: Mapping[str, Any]) -> None:
    """Refuse a draft that nobody should be recruited through."""
    link = study.get("external_study_url") or ""
    if not link.startswith(round.entry_url):
        raise Refused(
            f"The draft does not lead to {round.entry_url}. Delete it, and create it again."
        )
    # The protocol can gain a warning after the draft was made.
    # An answer that leaves the field out tells nothing.
    has_no_warning = "content_warnings" in study and not study["content_warnings"]
    if round.protocol.content_warnings and has_no_warning:
        raise Refused(
            "The protocol has a content warning, and the draft has none. "
            "Add it on Prolific, or delete the draft and create it again."
        )
    check_can_open(round)


def check_can_open(round: Round) -> None:
    """Otherwise the money would be spent, and everyone turned away."""
    check_recruiting(round)
    if round.status == Round.Status.PAUSED:
        raise Refused(
            f"Round {round.number} is paused, so it would turn everyone away. "
            "Resume it, then publish."
        )
    rounds.check_ready(round)


def draft_quote(client: Client, listing: Listing) -> Quote:
    """Publishing gives a draft one place for each free seat, whatever it was edited to."""
    wanted = listing.places if listing.published else places.free_seats(listing.round)
    if not wanted:
        raise Refused(f"Round {listing.round.number} has no free seat to recruit for.")
    if wanted == listing.places:
        return quotes.for_draft(client, listing)
    return quotes.for_places(client, listing, wanted, wanted)


def fit_draft_to_quote(client: Client, listing: Listing, cost: int, user: User | None) -> None:
    quote = draft_quote(client, listing)
    quote.check(cost)
    if quote.total != listing.places:
        set_places(client, listing, quote.total, None, user)
        # That quote came from the calculator, and the draft's own cost could differ.
        quotes.for_draft(client, listing).check(cost)


# Adding places


def places_quote(round: Round) -> Quote:
    client = Client()
    return missing_quote(client, read_for_places(client, round))


def add_places(round: Round, total: int, cost: int, user: User | None = None) -> None:
    """Raise the places to `total`, as quoted. It is the new total, so a repeat adds none."""
    client = Client()
    listing = read_for_places(client, round)
    if listing.places >= total:
        return
    quote = missing_quote(client, listing)
    if quote.total != total:
        raise Refused(
            f"The study now needs {quote.total} places in all, not {total}. Look at it again."
        )
    quote.check(cost)
    set_places(client, listing, total, cost, user)
    # More places restart a stopped study, and the round may have been closed during the call.
    with suppress(Refused):
        mirror.read_back(client, listing)
        steering.carry_over(client, listing)


def read_for_places(client: Client, round: Round) -> Listing:
    listing = required_listing(round)
    check_recruiting(round)
    mirror.read_back(client, listing)
    return listing


def missing_quote(client: Client, listing: Listing) -> Quote:
    tracking.refresh(client, listing)
    if listing.round.status != Round.Status.OPEN or not listing.published:
        raise Refused(
            "Places can be added only while the round is open and its study is published."
        )
    missing = places.missing(listing)
    if not missing:
        raise Refused("Prolific has a place for every free seat already.")
    counted = places.count(listing)
    # A stopped study's open places come back to life with the new ones, and cost money again.
    restarted = counted.open if listing.status in STOPPED else 0
    quote = quotes.for_places(client, listing, missing + restarted, listing.places + missing)
    afterwards = counted._replace(open=counted.open + missing)
    return quote._replace(spare=afterwards.spare, returning=counted.returning)


def set_places(
    client: Client, listing: Listing, total: int, cost: int | None, user: User | None
) -> None:
    with lifecycle.deciding(listing.round):
        if not listing.reload() or listing.places == total:
            return
        action = lifecycle.intend(listing.round, Kind.PLACES, user, places=total, cost=cost)
    lifecycle.carry_out(
        action,
        call=lambda: client.send("PATCH", listing.path, {"total_available_places": total}),
        learn=lambda _: mirror.store_change(listing, total_available_places=total),
        look=lambda: mirror.read_back(client, listing),
    )
