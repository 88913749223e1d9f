"""The loop behind recurring work. Every worker runs it, and so may a process of its own."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import import_string

from partwise.jobs import recovery, runner
from partwise.jobs.models import Worker

logger = logging.getLogger(__name__)
HOUR = 3600


def keep_schedule(queues: Sequence[str] = ()) -> NoReturn:
    """`queues` are those that this process works on."""
    next_hour = time.monotonic()
    while True:
        try:
            close_old_connections()
            one_pass(queues)
            if time.monotonic() >= next_hour:
                next_hour = time.monotonic() + HOUR
                call_all(settings.HOURLY)
        except Exception:  # An outage of the database or the broker must not end the loop.
            logger.exception("The scheduler will try again")
        time.sleep(settings.JOB_STALE_SECONDS / 6)


def one_pass(queues: Sequence[str]) -> None:
    for queue in queues:
        Worker.objects.update_or_create(queue=queue, defaults={"alive_at": timezone.now()})
    call_all(settings.SCHEDULE)
    if not runner.busy.is_set():
        recovery.send_again(queues)
    if settings.HEARTBEAT_FILE:
        Path(settings.HEARTBEAT_FILE).touch()


def call_all(functions: Sequence[str]) -> None:
    for name in functions:
        import_string(name)()
