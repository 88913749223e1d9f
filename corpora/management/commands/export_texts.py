from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from corpora.exporting import text_lines
from corpora.models import corpus_named
from partwise.commands import PartwiseCommand, output_file


class Command(PartwiseCommand):
    help = "Write a corpus as JSON Lines, in rank order: id, parts, status, reason, score and more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument(
            "--originals",
            action="store_true",
            help="add each changed text as the file had it",
        )
        parser.add_argument("--output", type=Path, metavar="F")

    def handle(self, *args: Any, **options: Any) -> None:
        corpus = corpus_named(options["corpus"])
        with output_file(options["output"]) as file:
            file.writelines(text_lines(corpus, options["originals"]))
