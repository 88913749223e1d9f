"""Prolific's events. Each is only a cue to read the truth, so repeats and order do not matter."""

import base64
import hmac
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from annotation.models import Round
from partwise.errors import Refused
from recruiting.prolific import arrivals
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, Unreachable, as_object
from recruiting.prolific.following import syncing
from recruiting.prolific.models import Hook, Listing, required_listing
from recruiting.prolific.readings import tracking
from recruiting.prolific.study import spending

SUBMISSION_EVENT = "submission.status.change"
STUDY_EVENT = "study.status.change"


class Subscription(NamedTuple):
    id: str
    event: str


def possible() -> bool:
    return settings.PARTWISE_URL.startswith("https://") and not spending.server_is_local()


def subscribe(round: Round) -> None:
    """For the whole workspace of the round's study. A repeat subscribes to nothing twice."""
    client = Client()
    workspace = required_listing(round).workspace
    if not possible():
        raise Refused(
            "Webhooks need a public https address in PARTWISE_URL. Polling works without them."
        )
    secret = signing_secret(client, workspace)
    target = settings.PARTWISE_URL + reverse("prolific-events", args=[workspace])
    working = {each.event for each in subscriptions(client, workspace, target, enabled=True)}
    for leftover in subscriptions(client, workspace, target, enabled=False):
        # An earlier try got no further than creating it, or Prolific gave up on it.
        with suppress(Declined):
            client.send("DELETE", f"/hooks/subscriptions/{leftover.id}/")
    for event in (SUBMISSION_EVENT, STUDY_EVENT):
        if event not in working:
            add_subscription(client, workspace, target, event)
    Hook.objects.update_or_create(workspace=workspace, defaults={"secret": secret})


def signing_secret(client: Client, workspace: str) -> str:
    secrets = client.all("/hooks/secrets/", workspace_id=workspace)
    if not secrets:
        # Only now: this call would replace a secret that another tool relies on.
        client.send("POST", "/hooks/secrets/", {"workspace_id": workspace})
        secrets = client.all("/hooks/secrets/", workspace_id=workspace)
    if not secrets or not secrets[0].get("value"):
        raise Refused(
            "Prolific does not show the workspace's webhook secret. Polling works without it."
        )
    return secrets[0]["value"]


def subscriptions(
    client: Client, workspace: str, target: str, *, enabled: bool
) -> list[Subscription]:
    query = {"workspace_id": workspace, "is_enabled": "true" if enabled else "false"}
    return [
        Subscription(each.get("id", ""), each.get("event_type", ""))
        for each in client.all("/hooks/subscriptions/", **query)
        if each.get("target_url") == target and bool(each.get("is_enabled")) == enabled
    ]


def add_subscription(client: Client, workspace: str, target: str, event: str) -> None:
    wanted = {"workspace_id": workspace, "event_type": event, "target_url": target}
    response = client.send("POST", "/hooks/subscriptions/", wanted)
    answer = as_object(response)
    # Prolific's guide shows the subscription alone. Its OpenAPI file shows a list of several.
    listed = answer["results"] if isinstance(answer.get("results"), list) else [answer]
    ours = [each for each in listed if could_be(each, target, event)]
    if not ours:
        raise Unreachable("Prolific's answer does not name the new subscription. Try again.")
    proof = {"secret": response.headers.get("X-Hook-Secret", "")}
    client.send("POST", f"/hooks/subscriptions/{ours[-1]['id']}/", proof)


def could_be(subscription: object, target: str, event: str) -> bool:
    """An answer may hold no more than the id."""
    if not isinstance(subscription, dict) or not subscription.get("id"):
        return False
    same_event = subscription.get("event_type", event) == event
    return same_event and subscription.get("target_url", target) == target


def is_signed(hook: Hook, timestamp: str, body: bytes, signature: str) -> bool:
    digest = hmac.digest(hook.secret.encode(), timestamp.encode() + body, "sha256")
    return constant_time_compare(base64.b64encode(digest), signature)


def receive(hook: Hook, event: object) -> None:
    """Events cover the whole workspace, so many are not about our studies."""
    if not isinstance(event, dict) or not records.is_plain_id(event.get("resource_id")):
        return
    resource = str(event["resource_id"])
    if event.get("event_type") == SUBMISSION_EVENT:
        follow_submission(hook, resource)
        return
    for listing in Listing.objects.filter(workspace=hook.workspace, remote_id=resource):
        syncing.sync_soon(listing.round)


def follow_submission(hook: Hook, submission_id: str) -> None:
    """The event does not name the study, so the submission is read to learn whose it is."""
    try:
        record = records.read_one(Client(arrivals.WAIT_SECONDS), submission_id)
    except Declined:
        return
    ours = Listing.objects.filter(workspace=hook.workspace, remote_id__in=record.studies)
    for listing in ours.select_related("round"):
        round = listing.round
        tracking.store(round, [record])
        decisions = lifecycle.unsettled(round).filter(submission__remote_id=record.id)
        # An approval waits while its submission is still active.
        can_be_approved_now = record.status == records.AWAITING and decisions.exists()
        # A submission to what we take for a draft means that it was published.
        if can_be_approved_now or not listing.published:
            syncing.sync_soon(round)
        else:
            syncing.sync_if_behind(round)
