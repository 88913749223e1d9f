import os
import sys
import zipfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from partwise.backup.writing import back_up
from partwise.commands import PartwiseCommand, output_file
from partwise.errors import Refused
from partwise.progress import progress_bar


class Command(PartwiseCommand):
    help = "Write everything in the database to one file. Annotators can carry on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the file to write, or - for standard output")

    def handle(self, *args: str, **options: Any) -> None:
        path = None if options["file"] == "-" else Path(options["file"])
        if path is None and sys.stdout.isatty():
            raise Refused("A backup is not text. Name a file, or redirect the output to one.")
        # Naming the database itself, as the thing to back up, must not destroy it.
        if path and os.path.isfile(path) and path.stat().st_size and not zipfile.is_zipfile(path):
            raise Refused(
                f"{path} exists and is no backup. Name a new file to write the backup to."
            )
        with output_file(path, private=True) as file, progress_bar("rows") as progress:
            manifest = back_up(file, progress)
        self.notice(f"Backed up {manifest.rows:,} rows. Keep the file safe: it holds Prolific IDs.")
