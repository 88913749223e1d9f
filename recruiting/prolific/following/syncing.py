"""The one job that keeps a round and its study on Prolific in step, and when it runs."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from annotation.models import Round
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job
from partwise.jobs.queue import enqueue
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, for_each
from recruiting.prolific.models import STOPPED, UNDER_WAY, Kind, Listing, State, listing_of
from recruiting.prolific.paying import decisions, payouts
from recruiting.prolific.readings import mirror, tracking
from recruiting.prolific.study import drafts, secure_urls, steering

QUIET_FACTOR = 15
KEEP_JOBS = timedelta(minutes=10)
BONUS_READS = 200
# A submission that timed out can still be submitted. Prolific would then approve it by itself, after 21 days.
WATCH_TIMED_OUT = timedelta(days=30)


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


def sync_if_behind(round: Round) -> None:
    listing = listing_of(round)
    if listing and steering.is_behind(listing):
        sync_soon(round)


def queue(round: Round) -> None:
    key = f"prolific:{round.pk}"
    Job.objects.filter(key=key, finished_at__lt=timezone.now() - KEEP_JOBS).exclude(state__in=UNFINISHED).delete()
    enqueue(sync_job, {"round_id": round.pk}, title=f"Follow {round} on Prolific", key=key)


def sync_job(progress: Callable[..., None], round_id: int) -> None:
    round = Round.objects.filter(pk=round_id).first()
    if round and (listing := listing_of(round, unconfirmed=True)):
        sync(listing)


def sync(listing: Listing) -> None:
    """Every step is safe to run again."""
    client = Client()
    interval = timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    due_at = timezone.now() + interval
    listing.change(due_at=due_at)
    try:
        problems = act(client, listing) if look(client, listing) else []
    except Refused as error:
        problems = [str(error)]
    listing.change(error=" ".join(dict.fromkeys(problems)))
    if not problems and not is_busy(listing):
        later = None if is_over(listing) else timezone.now() + interval * QUIET_FACTOR
        Listing.objects.filter(pk=listing.pk, due_at=due_at).update(due_at=later)


def look(client: Client, listing: Listing) -> bool:
    """Read the study and its submissions, changing nothing on Prolific. Returns whether there is a study."""
    if not listing.remote_id and not drafts.look_for(client, listing):
        return False
    mirror.read_back(client, listing)
    tracking.refresh(client, listing)
    return True


def act(client: Client, listing: Listing) -> list[str]:
    """Returns what went wrong. A step that fails does not hold up the others."""
    round, problems = listing.round, []
    steps = [
        lambda: tracking.verify_late(client, listing),
        lambda: steering.carry_over(client, listing),
        lambda: decisions.send_approvals(client, round),
        lambda: send_payouts(client, round),
        lambda: read_payouts(client, round),
        lambda: tracking.read_bonuses(client, round, BONUS_READS),
        lambda: secure_urls.refresh_keys(client, listing),
    ]
    for step in steps:
        try:
            step()
        except Refused as error:
            problems.append(str(error))
    return problems


def send_payouts(client: Client, round: Round) -> None:
    due = round.payouts.filter(action__state=State.INTENDED).order_by("pk")
    for_each(due, lambda payout: payouts.send(client, payout))


def read_payouts(client: Client, round: Round) -> None:
    sent = round.payouts.filter(action__state__in=UNDER_WAY).order_by("pk")
    for_each(sent, lambda payout: payouts.reread(client, payout))


def is_busy(listing: Listing) -> bool:
    round = listing.round
    # A payout that has not shown up in its time waits for a researcher.
    stuck = Q(kind=Kind.BONUS, state__in=UNDER_WAY, sent_at__lte=timezone.now() - lifecycle.SETTLING)
    resting = listing.status in (*STOPPED, "PAUSED", "UNPUBLISHED")
    return (
        not resting
        or (round.status == Round.Status.OPEN and steering.has_unfinished_seats(round))
        or round.submissions.filter(status__in=records.WORKING).exists()
        or lifecycle.unsettled(round).exclude(stuck).exists()
        or tracking.finishers(round).filter(bonuses_due=True).exists()
    )


def is_over(listing: Listing) -> bool:
    round = listing.round
    timed_out = tracking.finishers(round).filter(status=records.TIMED_OUT)
    return not (
        round.status != Round.Status.CLOSED
        or round.submissions.filter(status=records.AWAITING).exists()
        or lifecycle.unsettled(round).exists()
        or timed_out.filter(assignment__ended_at__gt=timezone.now() - WATCH_TIMED_OUT).exists()
    )
