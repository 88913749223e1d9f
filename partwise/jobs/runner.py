"""Running one job: claim it, keep its heartbeat, record how it ended."""

import logging
import threading
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import Error, OperationalError, connection
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from partwise.errors import Refused
from partwise.jobs.models import Job

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 0.5


class Cancelled(Exception):
    """The job was cancelled, or given to another worker."""


class Progress:
    """What a job's function calls to report: `progress(done, total, message)`. The call raises Cancelled to stop it.

    A call only sets attributes. The heartbeat thread stores them, so they show from inside a transaction too.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.fields: dict[str, Any] = {}
        self.stopped = False

    def __call__(self, done: int, total: int, message: str = "") -> None:
        if self.stopped:
            raise Cancelled
        self.fields = {"done": done, "total": total, "message": message}


def run(job_id: int) -> None:
    """Run the job here, unless it is not waiting: a message that arrives twice finds it claimed."""
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
    if job is None:
        return
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempts=job.attempts)
    if not waiting.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, alive_at=timezone.now()):
        return
    job.refresh_from_db()
    # The attempt number fences off a worker that was taken for dead and carries on.
    mine = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)
    progress, over = Progress(job), threading.Event()
    threading.Thread(target=beat, args=(mine, progress, over), daemon=True).start()
    try:
        outcome = call(job, progress)
        mine.update(**progress.fields, **outcome, finished_at=timezone.now())
    finally:
        over.set()


def call(job: Job, progress: Progress) -> dict[str, Any]:
    try:
        function = import_string(settings.JOBS.get(job.function, job.function))
        return {"state": Job.State.DONE, "result": function(progress, **job.arguments)}
    except Cancelled:
        return {"state": Job.State.CANCELLED}
    except Refused as error:
        return {"state": Job.State.FAILED, "error": str(error)}
    except Exception as error:
        if isinstance(error, OperationalError) or (isinstance(error, Error) and not connection.is_usable()):
            raise  # The database is gone, full or locked. The job stays claimed, and recovery queues it again.
        logger.exception("Job %s failed", job.pk)
        return {"state": Job.State.FAILED, "error": f"Unexpected {type(error).__name__}. The worker's log has details."}


def beat(mine: QuerySet[Job], progress: Progress, over: threading.Event) -> None:
    while not over.wait(HEARTBEAT_SECONDS):
        with suppress(Error):
            if not mine.filter(cancel_requested=False).update(alive_at=timezone.now(), **progress.fields):
                progress.stopped = True
        if connection.errors_occurred:
            connection.close()
    connection.close()
