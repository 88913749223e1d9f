"""A final model's files, into the database and out again."""

import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

from partwise.errors import Refused
from training.models import ModelChunk, Run

# Each chunk is a transaction of its own, so on SQLite an annotator's answer never waits for a whole model.
CHUNK_BYTES = 2**21


def store(run: Run, folder: Path) -> str:
    """Returns the upload's name, which counts once the final fold records it."""
    upload = secrets.token_hex(16)
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            while data := file.read(CHUNK_BYTES):
                ModelChunk.objects.create(run=run, upload=upload, name=path.name, data=data)
    return upload


def require_model(run: Run) -> None:
    if run.results is None:
        raise Refused(f"Run {run.pk} has not finished, so it has no model yet.")
    if not run.has_model:
        raise Refused(f"Run {run.pk} kept no model, because its setting final_model is false.")


def _files(run: Run) -> Iterator[tuple[str, Iterator[bytes]]]:
    from training.engine.folds import FINAL
    from training.engine.saved import CARD, model_card

    require_model(run)
    yield CARD, iter([model_card(run.results or {}).encode()])
    chunks = run.chunks.filter(upload=run.folds.get(number=FINAL).notes["upload"])
    for name, pieces in groupby(chunks.order_by("pk").values_list("name", "pk"), lambda piece: piece[0]):
        yield name, (bytes(chunks.get(pk=pk).data) for _, pk in pieces)


def write_zip(run: Run, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, pieces in _files(run):
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(pieces)


def zipped(run: Run) -> tuple[str, IO[bytes]]:
    """A file name and an open temporary file, for a download."""
    require_model(run)
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_zip(run, file)
    file.seek(0)
    return f"{run.study.slug}-{run.recipe}-{run.pk}.zip", file


@contextmanager
def unpacked(run: Run) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name, pieces in _files(run):
            with (Path(folder) / name).open("wb") as file:
                file.writelines(pieces)
        yield Path(folder)
