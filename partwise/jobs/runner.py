"""Running one job: claim it, keep its heartbeat, record how it ended."""

import logging
import threading
from contextlib import suppress
from typing import TypedDict

from django.conf import settings
from django.db import Error, OperationalError, connection
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from partwise.errors import Refused
from partwise.jobs.models import Job

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 0.5
# Set while this process works on a job.
busy = threading.Event()


class Cancelled(Exception):
    """The job was cancelled, or given to another worker."""


class Reported(TypedDict, total=False):
    done: int
    total: int
    message: str


class Ending(TypedDict, total=False):
    state: Job.State
    # Whatever JSON the function returned.
    result: object
    error: str


class Reporter:
    """The `Progress` that a job's function gets. A call raises Cancelled to stop the job.

    A call only takes note. The heartbeat's thread stores it, so it shows during a transaction too.
    """

    def __init__(self) -> None:
        self.latest: Reported = {}
        self.is_stopped = False

    def __call__(self, done: int, total: int, message: str = "") -> None:
        if self.is_stopped:
            raise Cancelled
        self.latest = {"done": done, "total": total, "message": message}


def run(job_id: int) -> None:
    """Run the job here, unless it is not waiting: a message that arrives twice finds it claimed."""
    job = claim(job_id)
    if job is None:
        return
    # The attempt number fences off a worker that was taken for dead and carries on.
    mine = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)
    reporter = Reporter()
    over = threading.Event()
    threading.Thread(target=beat, args=(mine, reporter, over), daemon=True).start()
    busy.set()
    try:
        ending = call(job, reporter)
        mine.update(**reporter.latest, **ending, finished_at=timezone.now())
    finally:
        over.set()
        busy.clear()


def claim(job_id: int) -> Job | None:
    """Of workers that try at once, the conditional update lets one have it."""
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    job = queued.first()
    if job is None:
        return None
    is_mine = queued.filter(attempts=job.attempts).update(
        state=Job.State.RUNNING, attempts=F("attempts") + 1, alive_at=timezone.now()
    )
    if not is_mine:
        return None
    job.refresh_from_db()
    return job


def call(job: Job, reporter: Reporter) -> Ending:
    try:
        function = import_string(settings.JOBS.get(job.function, job.function))
        return {"state": Job.State.DONE, "result": function(reporter, **job.arguments)}
    except Cancelled:
        return {"state": Job.State.CANCELLED}
    except Refused as error:
        return {"state": Job.State.FAILED, "error": str(error)}
    except Exception as error:
        if is_outage(error):
            raise  # The job stays claimed, and recovery queues it again.
        logger.exception("Job %s failed", job.pk)
        message = f"Unexpected {type(error).__name__}. The worker's log has details."
        return {"state": Job.State.FAILED, "error": message}


def is_outage(error: Exception) -> bool:
    """Whether the database is gone, full or locked."""
    if isinstance(error, OperationalError):
        return True
    return isinstance(error, Error) and not connection.is_usable()


def beat(mine: QuerySet[Job], reporter: Reporter, over: threading.Event) -> None:
    wanted = mine.filter(cancel_requested=False)
    while not over.wait(HEARTBEAT_SECONDS):
        # A beat that fails is made up for by the next, on a new connection.
        with suppress(Error):
            if not wanted.update(alive_at=timezone.now(), **reporter.latest):
                reporter.is_stopped = True
        if connection.errors_occurred:
            connection.close()
    connection.close()
