import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from partwise.backup.restoring import restore
from partwise.commands import PartwiseCommand
from partwise.errors import Refused
from partwise.home import scratch_file
from partwise.progress import progress_bar


class Command(PartwiseCommand):
    help = "Fill an empty installation from a backup of either database, and any older version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="what `partwise backup` wrote, or - for standard input")

    def handle(self, *args: str, **options: Any) -> None:
        name = options["file"]
        try:
            with opened(name) as file, progress_bar("rows") as progress:
                manifest = restore(file, progress)
        except OSError as error:
            problem = f"Cannot restore {name}: {error.strerror}."
            raise Refused(f"{problem} Nothing was restored.") from error
        self.notice(f"Restored {manifest.rows:,} rows, as of {manifest.made[:16]} UTC.")


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    if name != "-":
        with open(name, "rb") as file:
            yield file
        return
    # A zip is read from its end, which a pipe does not allow.
    with scratch_file() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        yield copy
