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
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `partwise worker`")
        parser.add_argument("--processes", type=int, default=min(os.cpu_count() or 1, 4), help="web processes")

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        prepare_address(host, port)
        lines = [f"Partwise is running at {settings.PARTWISE_URL}/admin/"]
        if first.is_needed():
            lines += ["There is no account yet. Create yours at this link, which works once:", first.link()]
        serve(
            host,
            port,
            worker=not options["no_worker"],
            processes=options["processes"],
            announce=lambda: self.notice("\n".join(lines)),
        )
