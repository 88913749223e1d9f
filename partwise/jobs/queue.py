"""Queuing and cancelling jobs."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from partwise.jobs.models import UNFINISHED, Job, Worker

logger = logging.getLogger(__name__)


def enqueue(
    function: Callable[..., Any],
    arguments: dict[str, Any],
    *,
    title: str,
    user: Any = None,
    queue: str = "default",
    key: str = "",
) -> Job:
    """Have a worker call `function(progress, **arguments)`, once the current transaction has committed.

    The function must be named in settings.JOBS, and safe to run again after a crash. It may return JSON.
    """
    fields = {
        "function": name_of(function),
        "arguments": arguments,
        "title": title[:200],
        "user": user,
        "queue": queue,
    }
    if key:
        job, created = Job.objects.filter(state__in=UNFINISHED).get_or_create(key=key, defaults=fields)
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
    from kombu.exceptions import OperationalError
    from sqlalchemy.exc import SQLAlchemyError

    from partwise.celery import run_job

    try:
        run_job.apply_async([job.pk], queue=job.queue)
    except (OperationalError, SQLAlchemyError) as error:
        logger.warning("Job %s waits for the broker, and will be sent again: %s", job.pk, error)


def cancel(job: Job) -> bool:
    """A queued job ends now, a running one when it next reports progress. False if it had ended."""
    jobs = Job.objects.filter(pk=job.pk)
    was_unfinished = jobs.filter(state__in=UNFINISHED).update(cancel_requested=True)
    jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    return bool(was_unfinished)


def stale_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)


def worker_is_running(queue: str = "default") -> bool:
    return Worker.objects.filter(queue=queue, alive_at__gte=stale_before()).exists()


def visible_jobs(user: Any) -> QuerySet[Job]:
    return Job.objects.all() if user.is_superuser else Job.objects.filter(user=user)
