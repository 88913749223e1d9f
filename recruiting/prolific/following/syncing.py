"""The one job that keeps a round and its study on Prolific in step, and when it runs."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from annotation.models import Round
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import STOPPED, UNDER_WAY, Kind, Listing, listing_of
from recruiting.prolific.paying import approvals, payouts
from recruiting.prolific.readings import mirror, tracking, verifying
from recruiting.prolific.study import drafts, secure_urls, steering

# A study in which nothing is going on is polled this many times less often.
QUIET_FACTOR = 15
KEEP_JOBS = timedelta(minutes=10)
BONUS_READS = 200
# A submission that timed out can still be submitted, and Prolific would then approve it by itself.
WATCH_TIMED_OUT = timedelta(days=30)


def queue_due() -> None:
    """For settings.SCHEDULE."""
    if not settings.PROLIFIC_API_TOKEN:
        return
    now = timezone.now()
    # A later time was set before the clock was put back.
    latest = now + (QUIET_FACTOR + 1) * timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    due = Q(listing__due_at__lte=now) | Q(listing__due_at__gt=latest)
    for round in Round.objects.filter(due).select_related("study"):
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
    # There is one for each poll, and they would pile up.
    old_jobs = Job.objects.filter(key=key, finished_at__lt=timezone.now() - KEEP_JOBS)
    old_jobs.exclude(state__in=UNFINISHED).delete()
    enqueue(sync_job, {"round_id": round.pk}, title=f"Follow {round} on Prolific", key=key)


def sync_job(progress: Progress, round_id: int) -> None:
    round = Round.objects.filter(pk=round_id).first()
    if round is None:
        return  # Its plan has been discarded.
    if listing := listing_of(round, unconfirmed=True):
        sync(listing)


def sync(listing: Listing) -> None:
    """Every step is safe to run again."""
    client = Client()
    interval = timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    # Set first, so that there is another poll even if this one dies.
    due_at = timezone.now() + interval
    listing.change(due_at=due_at)
    try:
        problems = act(client, listing) if look(client, listing) else []
    except Refused as error:
        problems = [str(error)]
    listing.change(error=" ".join(dict.fromkeys(problems)))
    if problems or is_busy(listing):
        return
    later = None if is_over(listing) else timezone.now() + interval * QUIET_FACTOR
    # If the due time has changed, someone has meanwhile asked for another run.
    Listing.objects.filter(pk=listing.pk, due_at=due_at).update(due_at=later)


def look(client: Client, listing: Listing) -> bool:
    """Read the study and its submissions, and change nothing on Prolific.

    Returns whether there is a study.
    """
    if not listing.remote_id and not drafts.look_for(client, listing):
        return False
    mirror.read_back(client, listing)
    tracking.refresh(client, listing)
    return True


def act(client: Client, listing: Listing) -> list[str]:
    """Returns what went wrong. A step that fails does not hold up the others."""
    round = listing.round
    steps = [
        lambda: verifying.verify_late(client, listing),
        lambda: steering.carry_over(client, listing),
        lambda: approvals.send_due(client, round),
        lambda: payouts.send_due(client, round),
        lambda: payouts.read_sent(client, round),
        lambda: tracking.read_bonuses(client, round, BONUS_READS),
        lambda: secure_urls.refresh_keys(client, listing),
    ]
    problems = []
    for step in steps:
        try:
            step()
        except Refused as error:
            problems.append(str(error))
    return problems


def is_busy(listing: Listing) -> bool:
    """Whether something is likely to change within a poll or two."""
    round = listing.round
    if listing.status not in (*STOPPED, "PAUSED", "UNPUBLISHED"):
        return True
    if round.status == Round.Status.OPEN and steering.has_unfinished_seats(round):
        return True
    # A payout that has not shown up in its time waits for a researcher.
    long_ago = timezone.now() - lifecycle.SETTLING
    stuck = Q(kind=Kind.BONUS, state__in=UNDER_WAY, sent_at__lte=long_ago)
    return (
        round.submissions.filter(status__in=records.WORKING).exists()
        or lifecycle.unsettled(round).exclude(stuck).exists()
        or tracking.finishers(round).filter(bonuses_due=True).exists()
    )


def is_over(listing: Listing) -> bool:
    """Whether nothing is left to watch."""
    round = listing.round
    if round.status != Round.Status.CLOSED:
        return False
    may_still_submit = tracking.finishers(round).filter(
        status=records.TIMED_OUT, assignment__ended_at__gt=timezone.now() - WATCH_TIMED_OUT
    )
    awaiting = round.submissions.filter(status=records.AWAITING)
    return not (
        awaiting.exists() or lifecycle.unsettled(round).exists() or may_still_submit.exists()
    )
