"""Prolific's events. Each is only a cue to read the truth, so repeats and their order do not matter."""

import base64
import hmac
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from annotation.models import Round
from partwise.errors import Refused
from recruiting.prolific import arrivals
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, Unreachable, as_object
from recruiting.prolific.following import syncing
from recruiting.prolific.models import Hook, Listing
from recruiting.prolific.readings import tracking
from recruiting.prolific.study import spending

SUBMISSION_EVENT, STUDY_EVENT = "submission.status.change", "study.status.change"


def possible() -> bool:
    return settings.PARTWISE_URL.startswith("https://") and not spending.server_is_local()


def subscribe(round: Round) -> None:
    """For the whole workspace of the round's study. A repeat subscribes to nothing twice."""
    client, workspace = Client(), spending.required(round).workspace
    if not possible():
        raise Refused("Webhooks need a public https address in PARTWISE_URL. Polling works without them.")
    secrets = client.all("/hooks/secrets/", workspace_id=workspace)
    if not secrets:
        # Only now: this call would replace a secret that another tool relies on.
        client.send("POST", "/hooks/secrets/", {"workspace_id": workspace})
        secrets = client.all("/hooks/secrets/", workspace_id=workspace)
    if not secrets or not secrets[0].get("value"):
        raise Refused("Prolific does not show the workspace's webhook secret. Polling works without it.")
    target = settings.PARTWISE_URL + reverse("prolific-events", args=[workspace])
    working = {each.get("event_type") for each in subscriptions(client, workspace, target, enabled=True)}
    for leftover in subscriptions(client, workspace, target, enabled=False):
        # An earlier try got no further than creating it, or Prolific gave up on it.
        with suppress(Declined):
            client.send("DELETE", f"/hooks/subscriptions/{leftover['id']}/")
    for event in (SUBMISSION_EVENT, STUDY_EVENT):
        if event not in working:
            add_subscription(client, {"workspace_id": workspace, "event_type": event, "target_url": target})
    Hook.objects.update_or_create(workspace=workspace, defaults={"secret": secrets[0]["value"]})


def subscriptions(client: Client, workspace: str, target: str, *, enabled: bool) -> list[dict[str, Any]]:
    listed = client.all("/hooks/subscriptions/", workspace_id=workspace, is_enabled=str(enabled).lower())
    return [each for each in listed if each.get("target_url") == target and bool(each.get("is_enabled")) == enabled]


def add_subscription(client: Client, wanted: dict[str, str]) -> None:
    response = client.send("POST", "/hooks/subscriptions/", wanted)
    answer = as_object(response)
    # Prolific's guide shows the subscription alone, and its OpenAPI file a list, which may hold others too.
    listed = answer["results"] if isinstance(answer.get("results"), list) else [answer]
    ours = [each for each in listed if is_about(each, wanted)]
    if not ours:
        raise Unreachable("Prolific's answer does not name the new subscription. Try again.")
    proof = {"secret": response.headers.get("X-Hook-Secret", "")}
    client.send("POST", f"/hooks/subscriptions/{ours[-1]['id']}/", proof)


def is_about(subscription: object, wanted: dict[str, str]) -> bool:
    if not isinstance(subscription, dict) or not subscription.get("id"):
        return False
    return all(subscription.get(name, wanted[name]) == wanted[name] for name in ("event_type", "target_url"))


def is_signed(hook: Hook, timestamp: str, body: bytes, signature: str) -> bool:
    expected = base64.b64encode(hmac.digest(hook.secret.encode(), timestamp.encode() + body, "sha256"))
    return constant_time_compare(expected, signature)


def receive(hook: Hook, event: Any) -> None:
    """Events cover the whole workspace, so many are not about our studies."""
    if not isinstance(event, dict) or not records.PLAIN_ID.fullmatch(resource := str(event.get("resource_id"))):
        return
    ours = Listing.objects.filter(workspace=hook.workspace).select_related("round")
    if event.get("event_type") == SUBMISSION_EVENT:
        try:
            record = records.read_one(Client(arrivals.WAIT_SECONDS), resource)
        except Declined:
            return
        for listing in ours.filter(remote_id__in=record.studies):
            tracking.store(listing.round, [record])
            approving = lifecycle.unsettled(listing.round).filter(submission__remote_id=record.id).exists()
            if (approving and record.status == records.AWAITING) or not listing.published:
                syncing.sync_soon(listing.round)
            else:
                syncing.sync_if_behind(listing.round)
    else:
        for listing in ours.filter(remote_id=resource):
            syncing.sync_soon(listing.round)
