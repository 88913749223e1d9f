import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from partwise.accounts import first
from partwise.commands import PartwiseCommand
from partwise.server import prepare_address, serve


class Command(PartwiseCommand):
    help = "Run the web server and a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", help="where to listen (default: this machine only)")
        add("--port", type=int, default=8000)
        add("--no-worker", action="store_true", help="leave jobs to `partwise worker`")
        add("--processes", type=int, default=min(os.cpu_count() or 1, 4), help="web processes")

    def handle(self, *args: str, **options: Any) -> None:
        host, port = options["host"], options["port"]
        prepare_address(host, port)
        lines = [f"Partwise is running at {settings.PARTWISE_URL}/admin/"]
        if first.is_needed():
            lines.append("There is no account yet. Create yours at this link, which works once:")
            lines.append(first.link())
        serve(
            host,
            port,
            worker=not options["no_worker"],
            processes=options["processes"],
            announce=lambda: self.notice("\n".join(lines)),
        )
