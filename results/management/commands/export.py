import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.review.standing import INCLUDE, in_words
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file
from partwise.errors import Refused
from results.exports.choices import LABELS, TABLES, Export
from results.exports.formats import FORMATS, stream
from results.exports.table import Chunk, Table

ENDINGS = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl", ".pq": "parquet"}
# Other formats' endings, under which CSV would mislead.
FOREIGN = (".json", ".xls", ".ods", ".tsv", ".zip", ".gz")


class Command(PartwiseCommand):
    help = "Write a study's answers, one row per annotator, text, part and experiencer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--format", choices=FORMATS, help="default: by the ending of --output, or else csv")
        parser.add_argument(
            "--include", choices=INCLUDE, default="counted", help="all adds unfinished, excluded and failed assignments"
        )
        parser.add_argument("--labels", choices=LABELS, default="", help="default: raw, unless all are adjudicated")
        parser.add_argument("--table", choices=TABLES, default="answers", help="default: answers")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument(
            "--bom",
            action=BooleanOptionalAction,
            help="start CSV with the byte-order mark that Excel needs (default: only with --output)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        export = Export(get_study(options["slug"]), options["table"], options["labels"], options["include"])
        path = options["output"]
        format = options["format"] or format_for(path, export.table)
        if path is None and format in ("xlsx", "parquet") and sys.stdout.isatty():
            raise Refused(f"A terminal cannot show {format}. Name a file with --output.")
        exported, left_out, table = export.assignments.count(), export.left_out(), export.build()
        if sys.stderr.isatty() and (path or not sys.stdout.isatty()):
            table = table._replace(chunks=with_progress(table))
        with output_file(path) as file:
            file.writelines(stream(table, format, bom=bool(path) if options["bom"] is None else options["bom"]))
        remedy = "; --include all adds them" if left_out and export.labels == "raw" else ""
        self.notice(f"Assignments exported: {exported:,}. Left out: {in_words(left_out)}{remedy}.")
        if export.study.simulated:
            self.notice("These answers are simulated.")


def format_for(path: Path | None, table: str) -> str:
    ending = path.suffix.lower() if path else ""
    if ending in FOREIGN:
        raise Refused(f"There is no {ending} export. End the name in .{', .'.join(FORMATS)}, or give --format.")
    return ENDINGS.get(ending, "jsonl" if table == "progressions" else "csv")


def with_progress(table: Table) -> Iterator[Chunk]:
    from tqdm import tqdm

    with tqdm(total=table.size() if table.size else None, unit=" rows", leave=False) as bar:
        for chunk in table.chunks:
            yield chunk
            bar.update(len(chunk))
