from argparse import ArgumentParser
from typing import Any

from partwise.commands import PartwiseCommand
from partwise.progress import progress_bar
from results.importing.annotations import TABLES, import_annotations


class Command(PartwiseCommand):
    help = "Read answers into a study: an export, a table of your own, or the x-enVENT release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", metavar="FILE")
        add("--study", required=True, metavar="SLUG", help="x-enVENT creates it if need be")
        add(
            "--adjudicated",
            action="store_true",
            help="store as adjudicated; of x-enVENT, take the aggregated labels",
        )
        add("--table", choices=list(TABLES), default="answers")
        add("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
        add("--sheet", metavar="NAME", help="which sheet of an xlsx file")

    def handle(self, *args: str, **options: Any) -> None:
        with progress_bar("rows") as progress:
            outcome = import_annotations(
                options["file"],
                options["study"],
                table=options["table"],
                adjudicated=options["adjudicated"],
                encoding=options["encoding"],
                sheet=options["sheet"],
                progress=progress,
            )
        for notice in outcome.notices:
            self.notice(notice)
        self.stdout.write(outcome.message)
