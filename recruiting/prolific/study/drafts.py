"""Creating and deleting a round's draft study on Prolific. A draft costs nothing."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from annotation.models import Round
from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls import evidence, lifecycle, records
from recruiting.prolific.calls.client import NO_TOKEN, Client, Declined, Unreachable
from recruiting.prolific.models import PUBLISHED, Kind, Listing, State, listing_of
from recruiting.prolific.readings import mirror
from recruiting.prolific.recruiter import PROLIFIC
from recruiting.prolific.study import filters, places, spending
from recruiting.prolific.study.terms import LONGEST_MINUTES, Terms, as_study, default_rate, terms_of, time_limit


class Project(NamedTuple):
    id: str
    title: str
    workspace: str


def projects() -> list[Project]:
    client = Client()
    return [
        Project(project["id"], f"{workspace['title']} / {project['title']}", workspace["id"])
        for workspace in client.all("/workspaces/")
        for project in client.all(f"/workspaces/{workspace['id']}/projects/")
    ]


def create_draft(
    round: Round,
    project: str = "",
    *,
    minutes: int | None = None,
    hourly_rate: float | None = None,
    screening: Mapping[str, str] | None = None,
    secure: bool = False,
    user: Any = None,
) -> Listing:
    """`project` is an id or a title, and may be left out if the account has only one."""
    if not settings.PROLIFIC_API_TOKEN:
        raise Refused(NO_TOKEN)
    client, earlier = Client(), listing_of(round, unconfirmed=True)
    if earlier and not earlier.remote_id and look_for(client, earlier):
        return earlier
    check_no_study(round)
    chosen = choose_project(project)
    terms = checked_terms(client, round, chosen.workspace, minutes or round.minutes, hourly_rate)
    study = as_study(round, terms) | {"project": chosen.id, "filters": []}
    if screening:
        study["filters"] = filters.resolve(screening, client.all("/filters/", workspace_id=chosen.workspace))
    if secure:
        study["is_external_study_url_secure"] = True
    name = f"Partwise {round.study}, round {round.number} ({secrets.token_hex(4)})"
    with lifecycle.deciding(round):
        check_no_study(round)
        listing, _ = Listing.objects.get_or_create(round=round, defaults={"internal_name": name})
        listing.round = round
        action = lifecycle.intend(round, Kind.DRAFT, user)
        listing.change(workspace=chosen.workspace, project=chosen.id, filters=dict(screening or {}))
    lifecycle.carry_out(
        action,
        call=lambda: create(client, listing, study),
        learn=lambda created: adopt(listing, study | created),
        look=lambda: look_for(client, listing),
    )
    return listing


def check_no_study(round: Round) -> None:
    spending.check_recruiting(round)
    if Listing.objects.filter(round=round).exclude(remote_id="").exists():
        raise Refused(f"Round {round.number} has a study on Prolific already.")
    if is_run_by_hand(round):
        raise Refused(
            f"Round {round.number} is open, or has had participants, through a study that was set up by hand. A draft "
            "would take that study's place. Carry on by hand. If nobody has been recruited, pause the round first."
        )


def is_run_by_hand(round: Round) -> bool:
    """For a round that has no study from Partwise."""
    return round.status == Round.Status.OPEN or round.assignments.exists() or round.submissions.exists()


def create(client: Client, listing: Listing, study: dict[str, Any]) -> dict[str, Any]:
    created = client.post("/studies/", **study, internal_name=listing.internal_name)
    if not records.PLAIN_ID.fullmatch(str(created.get("id") or "")):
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
            for action in lifecycle.unsettled(listing.round).filter(kind=Kind.DRAFT):
                if evidence.rules_out(action, read_at):
                    lifecycle.move(action, State.REFUSED, evidence.ABSENT)
    return listing.reload() and bool(listing.remote_id)


def adopt(listing: Listing, study: mirror.Study) -> None:
    round = listing.round
    with lifecycle.deciding(round):
        action = lifecycle.unsettled(round).filter(kind=Kind.DRAFT).first()
        if action is None or not listing.reload():
            return
        round.refresh_from_db(fields=["status"])
        if is_run_by_hand(round) and records.plain_status(study.get("status")) not in PUBLISHED:
            note = "It is not used, because the round has since been opened by hand. Delete it on Prolific."
            lifecycle.move(action, State.CONFIRMED, note)
            Listing.objects.filter(pk=listing.pk).delete()
            return
        listing.change(remote_id=study["id"], due_at=timezone.now(), error="")
        lifecycle.move(action, State.CONFIRMED)
        mirror.store(listing, study, timezone.now())


def choose_project(wanted: str) -> Project:
    known = projects()
    found = [each for each in known if not wanted or wanted in (each.id, each.title, each.title.partition(" / ")[2])]
    if len(found) != 1:
        names = "; ".join(f"{each.title} ({each.id})" for each in known) or "none, so create one on Prolific"
        raise Refused(f"Name one project for the study. The account's projects: {names}.")
    return found[0]


def checked_terms(client: Client, round: Round, workspace: str, minutes: int, hourly_rate: float | None) -> Terms:
    terms = terms_of(round, places.free_seats(round))
    if not terms.places:
        raise Refused(f"Round {round.number} has no free seat to recruit for.")
    if PROLIFIC.lease_minutes(minutes) > LONGEST_MINUTES:
        raise Refused(f"A study of {minutes} minutes would need a time limit above Prolific's 24 hours.")
    currency = client.get(f"/workspaces/{workspace}/balance/").get("currency_code") or terms.currency
    if currency != terms.currency:
        raise Refused(
            f"The workspace pays in {currency}, but the protocol promises {terms.currency}. "
            "Choose another project, or change pay.currency in the protocol."
        )
    lowest = minimum_rate(client, workspace, currency)
    if hourly_rate is not None and hourly_rate < lowest:
        raise Refused(f"Prolific's minimum is {pay.money(lowest * 100, currency)} an hour. Raise the hourly rate.")
    reward = pay.reward_for(minutes, hourly_rate or max(default_rate(round), lowest))
    return terms._replace(minutes=minutes, reward=reward, time_limit=time_limit(round, minutes))


def minimum_rate(client: Client, workspace: str, currency: str) -> float:
    live = 0
    with suppress(Declined):
        advice = client.get("/reward-recommendations/", workspace_id=workspace, currency=currency)
        live = advice.get("min_reward_per_hour") or 0
    return max(settings.PROLIFIC_MINIMUM_RATES[currency], live / 100)


def delete_draft(round: Round, user: Any = None) -> None:
    client, listing = Client(), spending.required(round)
    with lifecycle.deciding(round):
        if not listing.reload():
            return
        if listing.published:
            raise Refused("The study has been published, so it cannot be deleted. Close the round instead.")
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
        if error.status != 404:
            raise
