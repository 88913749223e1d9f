"""Picking up jobs whose worker died, or whose message the broker lost."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from partwise.jobs.models import Job
from partwise.jobs.queue import send

MAX_ATTEMPTS = 3
GIVEN_UP = (
    f"This job was cut off {MAX_ATTEMPTS} times. "
    "The worker may have run out of memory or disk space."
)


def silent(state: str) -> QuerySet[Job]:
    """A sign of life from the future is from before the clock was set back."""
    now, patience = timezone.now(), timedelta(seconds=settings.JOB_STALE_SECONDS)
    return Job.objects.filter(state=state).exclude(alive_at__range=(now - patience, now + patience))


def recover() -> None:
    now = timezone.now()
    dead = silent(Job.State.RUNNING)
    if dead.exists():  # On SQLite even an idle write takes the one lock.
        dead.filter(cancel_requested=True).update(state=Job.State.CANCELLED, finished_at=now)
        dead.filter(attempts__gte=MAX_ATTEMPTS).update(
            state=Job.State.FAILED,
            finished_at=now,
            error=GIVEN_UP,
        )
        dead.update(state=Job.State.QUEUED)


def send_again(queues: Sequence[str]) -> None:
    """For a worker that is idle: only it can tell that a waiting job's message is lost.

    So no copies pile up behind a long job, or while no worker runs.
    """
    waiting = silent(Job.State.QUEUED).filter(queue__in=queues)
    for job in waiting.order_by("pk"):
        # Of several idle workers, only the one whose update takes sends the message.
        if waiting.filter(pk=job.pk).update(alive_at=timezone.now()):
            send(job)
