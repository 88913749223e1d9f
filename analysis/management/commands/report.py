from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

import orjson
from tqdm import tqdm

from analysis import merges, reports
from analysis.options import ReportOptions
from analysis.rendering import as_html
from annotation.review.standing import in_words
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file
from results.exports.choices import LABELS


class Command(PartwiseCommand):
    help = "Write a study's statistics: labels, progressions, agreement and the pre-fill experiment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--format", choices=["html", "json"], help="html, unless the output's name ends in .json")
        add("--output", type=Path, metavar="FILE")
        add("--experiencer", default="", help="only the protocol's subject, such as writer, or 'marked' for the spans")
        add("--labels", choices=LABELS, default="", help="raw, unless the study has only adjudicated labels")
        add("--merge", default="", help=f"{', '.join(merges.NAMED)}, or your own: positive=joy+relief,bad=fear+anger")
        add("--resamples", type=int, default=ReportOptions.resamples, metavar="N", help="0 for no intervals")
        add("--seed", type=int, default=0, metavar="N")

    def handle(self, *args: Any, **options: Any) -> None:
        study, path = get_study(options["slug"]), options["output"]
        chosen = ReportOptions(**{field.name: options[field.name] for field in fields(ReportOptions)})
        is_json = options["format"] == "json" if options["format"] else path and path.suffix.lower() == ".json"
        with output_file(path) as file, tqdm(total=100, bar_format="{l_bar}{bar}", disable=None, leave=False) as bar:

            def progress(done: int, total: int, message: str) -> None:
                bar.set_description(message, refresh=False)
                bar.update(done - bar.n)

            report = reports.build(study, chosen, progress)
            bar.close()
            layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
            file.write(orjson.dumps(report, option=layout) if is_json else as_html(report).encode())
        kind = f"{report['options']['labels']}{', simulated' * report['study']['simulated']}"
        left_out = in_words(report["assignments_left_out"])
        self.notice(
            f"Answers in the report: {report['sample']['answers']:,} ({kind}). Assignments left out: {left_out}."
        )
