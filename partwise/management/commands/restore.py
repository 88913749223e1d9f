import shutil
import sys
import tempfile
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from tqdm import tqdm

from partwise.backup.restoring import restore
from partwise.commands import PartwiseCommand
from partwise.errors import Refused


class Command(PartwiseCommand):
    help = "Fill an empty installation from a backup, which may come from the other database or an older version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a file that `partwise backup` wrote, or - for standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["file"]
        try:
            with (
                tempfile.TemporaryFile(dir=settings.PARTWISE_HOME) if name == "-" else open(name, "rb") as file,
                tqdm(unit=" rows", disable=None, leave=False) as bar,
            ):
                if name == "-":
                    shutil.copyfileobj(sys.stdin.buffer, file)

                def show(done: int, total: int) -> None:
                    bar.total = total
                    bar.update(done - bar.n)

                manifest = restore(file, show)
        except OSError as error:
            raise Refused(f"Cannot restore {name}: {error.strerror}. Nothing was restored.") from error
        rows = sum(listing.rows for listing in manifest.tables.values())
        self.notice(f"Restored {rows:,} rows, as of {manifest.made[:16]} UTC.")
