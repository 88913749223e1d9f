"""Queuing and cancelling jobs."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from partwise.jobs.models import UNFINISHED, Job, Worker

logger = logging.getLogger(__name__)


def enqueue(
    function: Callable[..., object],
    arguments: Mapping[str, object],
    *,
    title: str,
    user: User | None = None,
    queue: str = "default",
    key: str = "",
) -> Job:
    """Have a worker call `function(progress, **arguments)`, once the transaction has committed.

    The function must be named in settings.JOBS, and safe to run again after a crash. Its arguments
    and what it returns are JSON. While a job with this `key` is unfinished, that one is returned.
    """
    fields = {
        "function": name_of(function),
        "arguments": arguments,
        "title": title[:200],
        "user": user,
        "queue": queue,
    }
    if key:
        unfinished = Job.objects.filter(state__in=UNFINISHED)
        job, created = unfinished.get_or_create(key=key, defaults=fields)
    else:
        job, created = Job.objects.create(**fields), True
    if created:
        transaction.on_commit(lambda: send(job))
    return job


def name_of(function: Callable[..., object]) -> str:
    """A function from outside the product, such as a benchmark's, goes by its path."""
    path = f"{function.__module__}.{function.__name__}"
    return next((name for name, own in settings.JOBS.items() if own == path), path)


def send(job: Job) -> None:
    # Imported here, since most commands queue nothing and Celery is slow to load.
    from kombu.exceptions import OperationalError
    from sqlalchemy.exc import SQLAlchemyError

    from partwise.celery import run_job

    try:
        run_job.apply_async([job.pk], queue=job.queue)
    except (OperationalError, SQLAlchemyError) as error:
        logger.warning("Job %s waits for the broker, and will be sent again: %s", job.pk, error)


def cancel(job: Job) -> bool:
    """A queued job ends now, a running one at its next report. False if it had ended."""
    jobs = Job.objects.filter(pk=job.pk)
    was_unfinished = jobs.filter(state__in=UNFINISHED).update(cancel_requested=True)
    waiting = jobs.filter(state=Job.State.QUEUED)
    waiting.update(state=Job.State.CANCELLED, finished_at=timezone.now())
    return bool(was_unfinished)


def stale_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)


def worker_is_running(queue: str = "default") -> bool:
    return Worker.objects.filter(queue=queue, alive_at__gte=stale_before()).exists()


def visible_jobs(user: User) -> QuerySet[Job]:
    return Job.objects.all() if user.is_superuser else Job.objects.filter(user=user)
