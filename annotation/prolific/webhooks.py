"""Prolific's events. Each is only a cue to read the truth, so repeats and their order do not matter."""

import base64
import hmac
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from annotation.models import Round
from annotation.prolific import arrivals, listings, records, syncing, tracking
from annotation.prolific.client import Client, Declined, as_object
from annotation.prolific.models import Hook, Listing
from partwise.errors import Refused

SUBMISSION_EVENT, STUDY_EVENT = "submission.status.change", "study.status.change"


def possible() -> bool:
    return settings.PARTWISE_URL.startswith("https://") and not listings.server_is_local()


def subscribe(round: Round) -> None:
    """For the whole workspace of the round's study. A repeat subscribes to nothing twice."""
    client, workspace = Client(), listings.required(round).workspace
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
    existing = client.all("/hooks/subscriptions/", workspace_id=workspace)
    ours = {each.get("event_type") for each in existing if each.get("target_url") == target and each.get("is_enabled")}
    for event in (SUBMISSION_EVENT, STUDY_EVENT):
        if event not in ours:
            body = {"workspace_id": workspace, "event_type": event, "target_url": target}
            response = client.send("POST", "/hooks/subscriptions/", body)
            proof = {"secret": response.headers.get("X-Hook-Secret", "")}
            client.send("POST", f"/hooks/subscriptions/{as_object(response)['id']}/", proof)
    Hook.objects.update_or_create(workspace=workspace, defaults={"secret": secrets[0]["value"]})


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
            approving = listing.round.payments.filter(payout=None, submission__remote_id=record.id).exists()
            if (approving and record.status == records.AWAITING) or listings.wanted_state(
                listing.round
            ) != listing.carried:
                syncing.sync_soon(listing.round)
    else:
        for listing in ours.filter(remote_id=resource):
            syncing.sync_soon(listing.round)
