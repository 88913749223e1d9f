"""Creating and deleting a round's draft study on Prolific. A draft costs nothing."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import Round
from annotation.people import invitations
from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls import evidence, lifecycle, records
from recruiting.prolific.calls.client import NO_TOKEN, Client, Declined, Unreachable
from recruiting.prolific.models import PUBLISHED, Kind, Listing, State, listing_of, required_listing
from recruiting.prolific.readings import mirror
from recruiting.prolific.recruiter import PROLIFIC
from recruiting.prolific.study import filters, places, projects, spending, terms
from recruiting.prolific.study.terms import Terms


def create_draft(
    round: Round,
    project: str = "",
    *,
    minutes: int | None = None,
    hourly_rate: float | None = None,
    screening: Mapping[str, str] | None = None,
    secure: bool = False,
    user: User | None = None,
) -> Listing:
    """`project` is an id or a title, and may be left out if the account has only one."""
    if not settings.PROLIFIC_API_TOKEN:
        raise Refused(NO_TOKEN)
    client = Client()
    earlier = listing_of(round, unconfirmed=True)
    if earlier and not earlier.remote_id and look_for(client, earlier):
        return earlier  # An earlier try went through after all.
    check_no_study(round)

    chosen = projects.choose(project)
    agreed = checked_terms(client, round, chosen.workspace, minutes or round.minutes, hourly_rate)
    study = terms.as_study(round, agreed) | {"project": chosen.id}
    screeners = []
    if screening:
        offered = client.all("/filters/", workspace_id=chosen.workspace)
        screeners = filters.resolve(screening, offered)
    if secure:
        study["is_external_study_url_secure"] = True

    with lifecycle.deciding(round):
        check_no_study(round)  # Again, since the calls above took their time.
        study["filters"] = screeners + allowlist(round)
        listing = reserve_listing(round)
        action = lifecycle.intend(round, Kind.DRAFT, user)
        listing.change(workspace=chosen.workspace, project=chosen.id, filters=dict(screening or {}))
    lifecycle.carry_out(
        action,
        call=lambda: create(client, listing, study),
        learn=lambda created: adopt(listing, study | created),
        look=lambda: look_for(client, listing),
    )
    return listing


def allowlist(round: Round) -> list[filters.Filter]:
    """Under the lock, so that nobody is invited between this and the listing, which tells of it."""
    round.refresh_from_db(fields=["by_invitation"])
    if not round.by_invitation:
        return []
    if ids := invitations.outside_ids(round):
        return [filters.Filter(filter_id="custom_allowlist", selected_values=ids)]
    raise Refused(
        f"Everyone who was invited to round {round.number} has been blocked or erased. "
        "Invite others, or let everyone in."
    )


def check_no_study(round: Round) -> None:
    spending.check_recruiting(round)
    if Listing.objects.filter(round=round).exclude(remote_id="").exists():
        raise Refused(f"Round {round.number} has a study on Prolific already.")
    if is_run_by_hand(round):
        raise Refused(
            f"Round {round.number} is open, or has had participants, through a study that was "
            "set up by hand. A draft would take that study's place. Carry on by hand. "
            "If nobody has been recruited, pause the round first."
        )


def is_run_by_hand(round: Round) -> bool:
    """For a round that has no study from Partwise."""
    if round.status == Round.Status.OPEN:
        return True
    return round.assignments.exists() or round.submissions.exists()


def checked_terms(
    client: Client, round: Round, workspace: str, minutes: int, hourly_rate: float | None
) -> Terms:
    planned = terms.terms_of(round, places.free_seats(round))
    if not planned.places:
        raise Refused(f"Round {round.number} has no free seat to recruit for.")
    if PROLIFIC.lease_minutes(minutes) > terms.LONGEST_MINUTES:
        raise Refused(
            f"A study of {minutes} minutes would need a time limit above Prolific's 24 hours."
        )
    projects.check_currency(client, workspace, planned.currency)
    lowest = projects.minimum_rate(client, workspace, planned.currency)
    if hourly_rate is None:
        hourly_rate = max(terms.default_rate(round), lowest)
    elif hourly_rate < lowest:
        minimum = pay.money(lowest * 100, planned.currency)
        raise Refused(f"Prolific's minimum is {minimum} an hour. Raise the hourly rate.")
    return planned._replace(
        minutes=minutes,
        reward=pay.reward_for(minutes, hourly_rate),
        time_limit=terms.time_limit(round, minutes),
    )


def reserve_listing(round: Round) -> Listing:
    """A second try keeps the first's name, by which either draft can be found."""
    name = f"Partwise {round.study}, round {round.number} ({secrets.token_hex(4)})"
    listing, _ = Listing.objects.get_or_create(round=round, defaults={"internal_name": name})
    listing.round = round
    return listing


def create(client: Client, listing: Listing, study: dict[str, Any]) -> dict[str, Any]:
    created = client.post("/studies/", study | {"internal_name": listing.internal_name})
    if not records.is_plain_id(created.get("id")):
        raise Unreachable("Prolific sent a study without an id.")
    return created


def look_for(client: Client, listing: Listing) -> bool:
    """Settle a draft whose creation was not confirmed. Returns whether the round now has it."""
    read_at = timezone.now()
    studies = client.all(f"/projects/{listing.project}/studies/")
    found = [study for study in studies if study.get("internal_name") == listing.internal_name]
    if found:
        # A list gives only some of a study's terms.
        adopt(listing, client.get(f"/studies/{found[0]['id']}/"))
    else:
        with lifecycle.deciding(listing.round):
            action = lifecycle.unsettled(listing.round).filter(kind=Kind.DRAFT).first()
            if action and evidence.rules_out(action, read_at):
                lifecycle.move(action, State.REFUSED, evidence.ABSENT)
    return listing.reload() and bool(listing.remote_id)


def adopt(listing: Listing, study: Mapping[str, Any]) -> None:
    """Make a study that Prolific has shown us the round's own."""
    round = listing.round
    with lifecycle.deciding(round):
        action = lifecycle.unsettled(round).filter(kind=Kind.DRAFT).first()
        if action is None or not listing.reload():
            return  # Another process has settled it.
        round.refresh_from_db(fields=["status"])
        is_published = records.plain_status(study.get("status")) in PUBLISHED
        if is_run_by_hand(round) and not is_published:
            note = (
                "It is not used, because the round has since been opened by hand. "
                "Delete it on Prolific."
            )
            lifecycle.move(action, State.CONFIRMED, note)
            Listing.objects.filter(pk=listing.pk).delete()
            return
        listing.change(remote_id=study["id"], due_at=timezone.now(), error="")
        lifecycle.move(action, State.CONFIRMED)
        mirror.store(listing, study, timezone.now())


def delete_draft(round: Round, user: User | None = None) -> None:
    client = Client()
    listing = required_listing(round)
    with lifecycle.deciding(round):
        if not listing.reload():
            return
        if listing.published:
            raise Refused(
                "The study has been published, so it cannot be deleted. Close the round instead."
            )
        action = lifecycle.intend(round, Kind.DELETE, user)
    lifecycle.carry_out(
        action,
        call=lambda: delete(client, listing),
        learn=lambda _: mirror.confirm_deletion(listing),
        look=lambda: mirror.read_back(client, listing),
    )


def delete(client: Client, listing: Listing) -> None:
    try:
        client.send("DELETE", listing.path)
    except Declined as error:
        if error.status != 404:  # A draft that is gone already is just what was wanted.
            raise
