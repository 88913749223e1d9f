import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.review.standing import INCLUDE, in_words
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file
from partwise.errors import Refused
from partwise.progress import progress_bar
from results.exports.choices import LABELS, TABLES, Export
from results.exports.formats import FORMATS, stream
from results.exports.table import Chunk, Table

ENDINGS = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl", ".pq": "parquet"}
# Other formats' endings, under which CSV would mislead.
FOREIGN = (".json", ".xls", ".ods", ".tsv", ".zip", ".gz")


class Command(PartwiseCommand):
    help = "Write a study's answers, one row per annotator, text, part and experiencer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--format", choices=FORMATS, help="default: by the ending of --output, or else csv")
        add(
            "--include",
            choices=INCLUDE,
            default="counted",
            help="all adds unfinished, excluded and failed assignments",
        )
        add("--labels", choices=LABELS, default="", help="default: raw, unless all are adjudicated")
        add("--table", choices=TABLES, default="answers", help="default: answers")
        add("--output", type=Path, metavar="FILE", help="default: standard output")
        add(
            "--bom",
            action=BooleanOptionalAction,
            help="start CSV with Excel's byte-order mark (default: only with --output)",
        )

    def handle(self, *args: str, **options: Any) -> None:
        study = get_study(options["slug"])
        export = Export(study, options["table"], options["labels"], options["include"])
        path = options["output"]
        format = options["format"] or format_for(path, export.table)
        bom = path is not None if options["bom"] is None else options["bom"]
        to_terminal = path is None and sys.stdout.isatty()
        if to_terminal and format in ("xlsx", "parquet"):
            raise Refused(f"A terminal cannot show {format}. Name a file with --output.")

        exported = export.assignments.count()
        left_out = export.left_out()
        table = export.build()
        # A bar would get in between rows that go to the same terminal.
        if sys.stderr.isatty() and not to_terminal:
            table = table._replace(chunks=with_progress(table))
        with output_file(path) as file:
            file.writelines(stream(table, format, bom=bom))

        remedy = "; --include all adds them" if left_out and export.labels == "raw" else ""
        self.notice(f"Assignments exported: {exported:,}. Left out: {in_words(left_out)}{remedy}.")
        if study.simulated:
            self.notice("These answers are simulated.")


def format_for(path: Path | None, table: str) -> str:
    ending = path.suffix.lower() if path else ""
    if ending in FOREIGN:
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise Refused(f"There is no {ending} export. End the name in {endings}, or give --format.")
    return ENDINGS.get(ending, "jsonl" if table == "progressions" else "csv")


def with_progress(table: Table) -> Iterator[Chunk]:
    total = table.size() if table.size else 0
    done = 0
    with progress_bar("rows") as progress:
        for chunk in table.chunks:
            yield chunk
            done += len(chunk)
            progress(done, total, "Exporting")
