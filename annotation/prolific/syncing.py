"""The one job that keeps a round and its study on Prolific in step, and when it runs."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from annotation.models import Round
from annotation.prolific import decisions, listings, payouts, records, tracking
from annotation.prolific.client import Client
from annotation.prolific.models import Listing, Payout, listing_of
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job
from partwise.jobs.queue import enqueue

QUIET_FACTOR = 15
KEEP_JOBS = timedelta(minutes=10)
IN_DOUBT = (Payout.State.UNCLEAR, Payout.State.SENT)


def queue_due() -> None:
    """For settings.SCHEDULE."""
    if settings.PROLIFIC_API_TOKEN:
        for round in Round.objects.filter(listing__due_at__lte=timezone.now()).select_related("study"):
            queue(round)


def sync_soon(round: Round) -> None:
    # If a job is running and has passed the point that matters, the due time brings another.
    if listing := listing_of(round):
        listing.change(due_at=timezone.now())
        queue(round)


def queue(round: Round) -> None:
    key = f"prolific:{round.pk}"
    Job.objects.filter(key=key, finished_at__lt=timezone.now() - KEEP_JOBS).exclude(state__in=UNFINISHED).delete()
    enqueue(sync_job, {"round_id": round.pk}, title=f"Follow {round} on Prolific", key=key)


def sync_job(progress: Callable[..., Any], round_id: int) -> None:
    round = Round.objects.filter(pk=round_id).first()
    if round and (listing := listing_of(round)):
        sync(listing)


def sync(listing: Listing) -> None:
    """Every step is safe to run again. One that fails does not hold up the others."""
    client, round, problems = Client(), listing.round, []
    interval = timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    due_at = timezone.now() + interval
    listing.change(due_at=due_at)
    steps = [
        lambda: listings.carry_over(client, listing),
        lambda: tracking.verify_late(client, listing),
        lambda: decisions.send_approvals(client, round),
        lambda: send_payouts(client, round),
    ]
    try:
        look(client, listing)
        for step in steps:
            try:
                step()
            except Refused as error:
                problems.append(str(error))
    except Refused as error:
        problems.append(str(error))
    listing.change(error=" ".join(dict.fromkeys(problems)))
    if not problems and not is_busy(listing):
        later = None if is_over(listing) else timezone.now() + interval * QUIET_FACTOR
        Listing.objects.filter(pk=listing.pk, due_at=due_at).update(due_at=later)


def look(client: Client, listing: Listing) -> None:
    """Read the study and its submissions, changing nothing on Prolific."""
    listings.read_back(client, listing)
    tracking.refresh(client, listing)


def send_payouts(client: Client, round: Round) -> None:
    for payout in round.payouts.filter(state=Payout.State.CONFIRMED).order_by("pk"):
        payouts.send(client, payout)
    for payout in round.payouts.filter(state__in=IN_DOUBT).order_by("pk"):
        payouts.check_arrival(client, payout)


def is_busy(listing: Listing) -> bool:
    round = listing.round
    approving = round.payments.filter(payout=None, problem="").exclude(submission__status__in=records.PAID)
    in_flight = Q(state=Payout.State.CONFIRMED) | Q(state__in=IN_DOUBT, sent_at__gt=timezone.now() - payouts.SETTLING)
    resting = listing.status in (*listings.STOPPED, "PAUSED") or not listing.published
    return (
        not resting
        or (not listing.published and round.status == Round.Status.OPEN)
        or round.submissions.filter(status__in=records.WORKING).exists()
        or approving.exclude(submission__remote_id="").exists()
        or round.payouts.filter(in_flight).exists()
    )


def is_over(listing: Listing) -> bool:
    round = listing.round
    waiting = round.submissions.filter(status=records.AWAITING).exists() or round.payouts.filter(state__in=IN_DOUBT)
    return round.status == Round.Status.CLOSED and not waiting
