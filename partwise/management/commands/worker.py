import os
import threading
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings

from partwise.celery import app
from partwise.commands import PartwiseCommand
from partwise.database import migration_lock
from partwise.jobs.models import QUEUES
from partwise.jobs.scheduler import keep_schedule
from partwise.processes import stop_after


class Command(PartwiseCommand):
    help = "Run background jobs, one at a time."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            choices=QUEUES,
            action="append",
            help="work on this queue only (default: all)",
        )
        # `serve` holds the other end of standard input, which closes however `serve` ends.
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *args: str, **options: Any) -> None:
        queues = options["queue"] or list(QUEUES)
        if options["supervised"]:
            stop_after(lambda: os.read(0, 1))
        if hasattr(os, "nice"):
            os.nice(10)  # Annotators come first.
        if not settings.REDIS_URL:
            # The embedded broker makes its tables on first use, which two must not try at once.
            with migration_lock(), app.connection_for_write() as broker:
                broker.channel().queue_declare(queues[0])
        threading.Thread(target=keep_schedule, args=(queues,), daemon=True).start()
        # As root, Celery advises an option that we do not have.
        warnings.simplefilter("ignore", SecurityWarning)
        app.Worker(
            queues=queues,
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
