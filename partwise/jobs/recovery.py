"""Picking up jobs whose worker died, or whose message the broker lost."""

from django.utils import timezone

from partwise.jobs.models import Job
from partwise.jobs.queue import send, stale_before

MAX_ATTEMPTS = 3
GIVEN_UP = (
    f"This job was cut off {MAX_ATTEMPTS} times. "
    "The worker may have run out of memory or disk space."
)


def recover() -> None:
    now = timezone.now()
    stale = Job.objects.filter(alive_at__lt=stale_before())
    dead = stale.filter(state=Job.State.RUNNING)
    if dead.exists():  # On SQLite even an idle write takes the one lock.
        dead.filter(cancel_requested=True).update(state=Job.State.CANCELLED, finished_at=now)
        dead.filter(attempts__gte=MAX_ATTEMPTS).update(
            state=Job.State.FAILED,
            finished_at=now,
            error=GIVEN_UP,
        )
        dead.update(state=Job.State.QUEUED)
    for job in stale.filter(state=Job.State.QUEUED).order_by("pk"):
        # Every worker does this. Only the one whose update takes sends the message.
        if stale.filter(pk=job.pk, state=Job.State.QUEUED).update(alive_at=now):
            send(job)
