from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

import orjson

from analysis import reports
from analysis.contents import Contents
from analysis.options import ReportOptions
from analysis.rendering import as_html
from annotation.protocols import merges
from annotation.review.standing import in_words
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file
from partwise.progress import progress_bar
from results.exports.choices import LABELS

JSON_LAYOUT = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


class Command(PartwiseCommand):
    help = "Write a study's statistics: labels, progressions, agreement and experiments."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--format", choices=["html", "json"], help="html, unless --output ends in .json")
        add("--output", type=Path, metavar="FILE")
        add("--experiencer", default="", help="only the subject, a speaker, or 'marked' spans")
        add("--labels", choices=LABELS, default="", help="raw, unless all are adjudicated")
        named = ", ".join(merges.NAMED)
        add("--merge", default="", help=f"in place of the study's: none, {named}, or a=joy+relief")
        resamples = ReportOptions.resamples
        add("--resamples", type=int, default=resamples, metavar="N", help="0 for no intervals")
        add("--seed", type=int, default=0, metavar="N")
        width = ReportOptions.width
        add("--width", type=float, default=width, help="of alpha's interval, for the planner")

    def handle(self, *args: Any, **options: Any) -> None:
        study, path = get_study(options["slug"]), options["output"]
        given = {field.name: options[field.name] for field in fields(ReportOptions)}
        # The file is opened first, so that a wrong path is refused before the work is done.
        with output_file(path) as file:
            with progress_bar("%") as progress:
                report = reports.build(study, ReportOptions(**given), progress)
            if (options["format"] or format_for(path)) == "json":
                file.write(orjson.dumps(report, option=JSON_LAYOUT))
            else:
                file.write(as_html(report).encode())
        self.notice(outcome(report))


def format_for(path: Path | None) -> str:
    return "json" if path and path.suffix.lower() == ".json" else "html"


def outcome(report: Contents) -> str:
    kind = report["options"]["labels"]
    if report["study"]["simulated"]:
        kind += ", simulated"
    answers, left_out = report["sample"]["answers"], in_words(report["assignments_left_out"])
    return f"Answers in the report: {answers:,} ({kind}). Assignments left out: {left_out}."
