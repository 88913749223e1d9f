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

from partwise.jobs.models import Worker

logger = logging.getLogger(__name__)


def keep_schedule(queues: Sequence[str] = ()) -> NoReturn:
    """`queues` are those that this process works on."""
    while True:
        try:
            close_old_connections()
            for queue in queues:
                Worker.objects.update_or_create(queue=queue, defaults={"alive_at": timezone.now()})
            for name in settings.SCHEDULE:
                import_string(name)()
            if settings.HEARTBEAT_FILE:
                Path(settings.HEARTBEAT_FILE).touch()
        except Exception:  # An outage of the database or the broker must not end the loop.
            logger.exception("The scheduler will try again")
        time.sleep(settings.JOB_STALE_SECONDS / 6)
