from argparse import ArgumentParser
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import orjson

from partwise.commands import PartwiseCommand, output_file
from partwise.errors import Refused
from training import storage
from training.engine.inputs import read_new_texts
from training.engine.installed import require_torch
from training.engine.saved import read_manifest
from training.jobs import cache_folder
from training.models import Run


class Command(PartwiseCommand):
    help = "Predict progressions for new texts: a line of JSON for each text, part and experiencer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "model", metavar="RUN|FOLDER", help="a run's number, or an unpacked model"
        )
        parser.add_argument("file", type=Path, help="texts, in any format that import_texts reads")
        parser.add_argument(
            "--language", default="en", metavar="CODE", help="for sentence splitting"
        )
        parser.add_argument("--output", type=Path, metavar="F")

    def handle(self, *args: Any, **options: Any) -> None:
        require_torch()
        with model_folder(options["model"]) as folder:
            kind = read_manifest(folder).kind
            texts = read_new_texts(options["file"], kind, options["language"])
            # Only now, so that a bad file is refused before PyTorch has taken its seconds to load.
            from training.engine.model import Model

            records = Model(folder, cache_folder()).predict_split(texts)
        with output_file(options["output"]) as file:
            file.writelines(orjson.dumps(record) + b"\n" for record in records)


def model_folder(name: str) -> AbstractContextManager[Path]:
    if not name.isdecimal():
        return nullcontext(Path(name))
    if run := Run.objects.filter(pk=name).first():
        return storage.unpacked(run)
    raise Refused(f"There is no run {name}. For a folder of that name, write ./{name}.")
