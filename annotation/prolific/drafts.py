"""Creating and deleting a round's draft study on Prolific. A draft costs nothing."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from annotation import pay
from annotation.models import Round
from annotation.prolific import filters, listings
from annotation.prolific.client import Client, Declined, Unreachable
from annotation.prolific.models import Listing
from annotation.prolific.terms import LONGEST_MINUTES, Terms, as_study, default_rate, terms_of, time_limit
from partwise.errors import Refused

CREATION = timedelta(minutes=3)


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
) -> Listing:
    """`project` is an id or a title, and may be left out if the account has only one."""
    listings.check_recruiting(round)
    if Listing.objects.filter(round=round).exclude(remote_id="").exists():
        raise Refused(f"Round {round.number} has a study on Prolific already.")
    client, chosen = Client(), choose_project(project)
    terms = checked_terms(client, round, chosen.workspace, minutes or round.minutes, hourly_rate)
    study = as_study(round, terms) | {"project": chosen.id, "filters": []}
    if screening:
        study["filters"] = filters.resolve(screening, client.all("/filters/", workspace_id=chosen.workspace))
    name = f"Partwise {round.study}, round {round.number} ({secrets.token_hex(4)})"
    fields = {"workspace": chosen.workspace, "project": chosen.id, "filters": dict(screening or {})}
    listing, new = Listing.objects.get_or_create(round=round, defaults={"internal_name": name, **fields})
    listing.round, now = round, timezone.now()
    unclaimed = Listing.objects.filter(pk=listing.pk, remote_id="", creating_until__lte=now)
    if not unclaimed.update(creating_until=now + CREATION):
        raise Refused("The draft is being created already. Look again in a moment.")
    try:
        created = None if new else find(client, listing)
        if created is None:
            listing.change(**fields)
            created = create(client, listing, study)
        listing.change(remote_id=created["id"], due_at=now)
    finally:
        listing.change(creating_until=now)
    listings.read_back(client, listing)
    return listing


def create(client: Client, listing: Listing, study: dict[str, Any]) -> dict[str, Any]:
    try:
        return client.post("/studies/", **study, internal_name=listing.internal_name)
    except Unreachable:
        if created := find(client, listing):
            return created
        raise


def find(client: Client, listing: Listing) -> dict[str, Any] | None:
    studies = client.all(f"/projects/{listing.project}/studies/")
    return next((study for study in studies if study.get("internal_name") == listing.internal_name), None)


def choose_project(wanted: str) -> Project:
    known = projects()
    found = [each for each in known if not wanted or wanted in (each.id, each.title, each.title.partition(" / ")[2])]
    if len(found) != 1:
        names = "; ".join(f"{each.title} ({each.id})" for each in known) or "none, so create one on Prolific"
        raise Refused(f"Name one project for the study. The account's projects: {names}.")
    return found[0]


def checked_terms(client: Client, round: Round, workspace: str, minutes: int, hourly_rate: float | None) -> Terms:
    terms = terms_of(round, listings.free_seats(round))
    if not terms.places:
        raise Refused(f"Round {round.number} has no free seat to recruit for.")
    if pay.time_limit(minutes) > LONGEST_MINUTES:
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


def delete_draft(round: Round) -> None:
    client, listing = Client(), listings.required(round)
    if listing.published:
        raise Refused("The study has been published, so it cannot be deleted. Close the round instead.")
    try:
        client.send("DELETE", listing.path)
    except Declined as error:
        if error.status != 404:
            raise
    listing.delete()
