from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.exports.answers import answers_table
from annotation.exports.assignments import assignments_table, checks_table, feedback_table
from annotation.exports.formats import FORMATS
from annotation.exports.selection import INCLUDE, included, left_out
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file

TABLES = {"assignments": assignments_table, "checks": checks_table, "feedback": feedback_table}


class Command(PartwiseCommand):
    help = "Write a study's answers, one row per annotator, text, part and experiencer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--format", choices=FORMATS, default="csv")
        parser.add_argument("--include", choices=INCLUDE, default="counted")
        parser.add_argument("--table", choices=["answers", *TABLES], default="answers")
        parser.add_argument("--output", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_study(options["slug"])
        assignments = included(study, options["include"])
        table = (
            TABLES[options["table"]](assignments) if options["table"] in TABLES else answers_table(study, assignments)
        )
        with output_file(options["output"]) as file:
            file.writelines(FORMATS[options["format"]](table))
        if options["include"] != "all":
            others = left_out(study)
            reasons = f" ({', '.join(f'{n} {why}' for why, n in others.items())}); --include all adds them" * bool(
                others
            )
            self.notice(f"Assignments exported: {assignments.count()}. Left out: {others.total()}{reasons}.")
