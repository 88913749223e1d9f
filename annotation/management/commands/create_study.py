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
        add = parser.add_argument
        add("slug")
        add("--corpus", required=True, metavar="NAME")
        add("--protocol", required=True, help=f"{', '.join(PRESETS)}, or a YAML file")
        add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a protocol key")

    def handle(self, *args: str, **options: Any) -> None:
        source = protocol_named(options["protocol"])
        refuse_doubtful(source)
        corpus = corpus_named(options["corpus"])
        study = create_study(options["slug"], corpus, with_settings(source, options["set"]))
        self.notice(f"Created the study '{study}'. Next: partwise plan {study}")


def protocol_named(name: str) -> str:
    if name in PRESETS:
        return preset(name)
    if not Path(name).is_file():
        raise Refused(f"The protocol '{name}' is neither a file nor one of {', '.join(PRESETS)}.")
    return read_text(Path(name))
