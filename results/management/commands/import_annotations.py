from argparse import ArgumentParser
from typing import Any

from partwise.commands import PartwiseCommand
from partwise.progress import progress_bar
from results.importing.annotations import import_annotations


class Command(PartwiseCommand):
    help = "Read answers into a study: one of our exports, a table of your own, or the x-enVENT release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE")
        parser.add_argument("--study", required=True, metavar="SLUG", help="x-enVENT creates it if need be")
        parser.add_argument(
            "--adjudicated", action="store_true", help="store as adjudicated; of x-enVENT, take the aggregated labels"
        )
        parser.add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
        parser.add_argument("--sheet", metavar="NAME", help="which sheet of an xlsx file")

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = {name: options[name] for name in ("adjudicated", "encoding", "sheet")}
        with progress_bar("rows") as progress:
            outcome = import_annotations(options["file"], options["study"], **chosen, progress=progress)
        for notice in outcome.notices:
            self.notice(notice)
        self.stdout.write(outcome.message)
