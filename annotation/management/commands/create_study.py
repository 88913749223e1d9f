from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.loading import PRESETS, preset, with_settings
from annotation.studies import create_study
from corpora.models import corpus_named
from corpora.readers.files import read_text
from partwise.commands import PartwiseCommand
from partwise.errors import Refused


class Command(PartwiseCommand):
    help = "Create a study: a corpus with its own copy of a protocol."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--protocol", required=True, help=f"{', '.join(PRESETS)}, or a YAML file")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a protocol key")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["protocol"]
        if name not in PRESETS and not Path(name).is_file():
            raise Refused(f"The protocol '{name}' is neither a file nor one of {', '.join(PRESETS)}.")
        source = preset(name) if name in PRESETS else read_text(Path(name))
        refuse_doubtful(source)
        study = create_study(options["slug"], corpus_named(options["corpus"]), with_settings(source, options["set"]))
        self.notice(f"Created the study '{study}'. Next: partwise plan {study}")
