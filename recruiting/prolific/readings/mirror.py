"""Storing what Prolific says about a round's study."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from annotation import history
from annotation.models import Round
from annotation.planning import rounds
from partwise.errors import Refused
from recruiting.prolific.calls import evidence, lifecycle, records
from recruiting.prolific.calls.client import Client, Declined
from recruiting.prolific.models import PUBLISHED, UNDER_WAY, UNPUBLISHED, Kind, Listing, State


def read_back(client: Client, listing: Listing) -> Mapping[str, Any]:
    """Read the study and store it. Returns it as Prolific sent it."""
    read_at = timezone.now()
    try:
        study = client.get(listing.path)
    except Declined as error:
        if error.status != 404 or listing.published:
            raise
        if confirm_deletion(listing):
            raise Refused("The draft is deleted.") from None
        message = "Prolific no longer has the draft. Delete it here too, and create it again."
        raise Refused(message) from None
    store(listing, study, read_at)
    return study


def store(listing: Listing, study: Mapping[str, Any], read_at: datetime) -> None:
    """Safe to repeat, in any order. What `study` leaves out stays as it is."""
    with lifecycle.deciding(listing.round):
        if not listing.reload():
            return
        if listing.read_at and read_at < listing.read_at:
            return  # A later reading overtook this one.
        was_published = listing.published
        status = records.plain_status(study.get("status", listing.status))
        if not was_published and status not in (*PUBLISHED, *UNPUBLISHED):
            status = listing.status  # A status that we do not know must not open the round.
        listing.change(
            status=status,
            places=study.get("total_available_places") or listing.places,
            secure=bool(study.get("is_external_study_url_secure", listing.secure)),
            read_at=read_at,
        )
        follow_terms(listing.round, study)
        evidence.settle_study(listing, read_at)
        if listing.published and not was_published:
            follow_publishing(listing)


def store_change(listing: Listing, **changed: str | int) -> None:
    """Prolific has just said yes to this. The names are those of its fields."""
    store(listing, changed, timezone.now())


def follow_terms(round: Round, study: Mapping[str, Any]) -> None:
    """A draft can be edited on Prolific, and participants are promised what it says there."""
    given = {
        "reward": int(study.get("reward") or 0),
        "minutes": int(study.get("estimated_completion_time") or 0),
        "lease_minutes": study.get("maximum_allowed_time"),
    }
    changed = [name for name, value in given.items() if value and value != getattr(round, name)]
    for name in changed:
        setattr(round, name, given[name])
    round.save(update_fields=changed)


def follow_publishing(listing: Listing) -> None:
    """People are on their way, whoever published the study."""
    round = listing.round
    listing.change(carried="ACTIVE", due_at=timezone.now())
    publishing = round.actions.filter(kind=Kind.PUBLISH, state=State.CONFIRMED).first()
    if publishing is None:
        note = "That was done on Prolific's site."
        publishing = round.actions.create(kind=Kind.PUBLISH, state=State.CONFIRMED, note=note)
        lifecycle.add_to_history(publishing)
    if problem := open_planned(round, publishing.user):
        failure = f"Round {round.number} could not open. {problem}"
        publishing.note = f"{publishing.note} {failure}".strip()
        publishing.save(update_fields=["note"])
        history.record(None, round.study, failure, round)


def open_planned(round: Round, user: User | None = None) -> str:
    """Open the round, unless a researcher has paused or closed it. Returns why it cannot open."""
    try:
        round.refresh_from_db(fields=["status", "opened_at"])
        if round.status == Round.Status.DRAFT:
            rounds.check_ready(round)
        with lifecycle.deciding(round):
            round.refresh_from_db(fields=["status"])
            if round.status == Round.Status.DRAFT:
                rounds.open_ready_round(round, user)
    except Refused as error:
        return str(error)
    return ""


def confirm_deletion(listing: Listing) -> bool:
    """The draft is gone from Prolific. Returns whether a researcher had asked for that here."""
    with lifecycle.deciding(listing.round):
        unsettled = lifecycle.unsettled_about_study(listing.round)
        deletion = unsettled.filter(kind=Kind.DELETE, state__in=UNDER_WAY).first()
        if deletion is None:
            return False
        lifecycle.move(deletion, State.CONFIRMED)
        for other in unsettled:
            lifecycle.move(other, State.REFUSED, "The draft was deleted.")
        Listing.objects.filter(pk=listing.pk).delete()
        return True
