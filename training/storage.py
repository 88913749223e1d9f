"""What a fold leaves behind, into the database and out again: its outcome, and a model's files."""

import io
import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.utils import timezone

from partwise.errors import Refused
from partwise.heavy.pieces import piece
from partwise.heavy.sweeping import delete_in_pieces
from partwise.home import scratch_file
from training.engine.card import last_files
from training.engine.outcomes import FINAL, Outcome
from training.models import ModelChunk, Run

# Each chunk is a transaction, so on SQLite an annotator's answer never waits for a whole model.
CHUNK_BYTES = 2**21


def save_outcome(run: Run, outcome: Outcome, model_folder: Path) -> None:
    """A worker that was taken for dead may finish the fold too. The first to record it counts."""
    import numpy as np

    arrays = io.BytesIO()
    np.savez_compressed(arrays, allow_pickle=False, **outcome.predictions)
    notes = dict(outcome.notes)
    upload = ""
    if outcome.fold == FINAL:
        upload = notes["upload"] = _store(run, model_folder)
    is_first = run.folds.filter(number=outcome.fold, finished_at=None).update(
        predictions=arrays.getvalue(),
        curves=outcome.curves,
        notes=notes,
        finished_at=timezone.now(),
    )
    if upload and is_first:
        delete_in_pieces(run.chunks.exclude(upload=upload))
    elif upload:
        delete_in_pieces(run.chunks.filter(upload=upload))


def outcomes(run: Run) -> list[Outcome]:
    import numpy as np

    return [
        Outcome(fold.number, dict(np.load(io.BytesIO(fold.predictions))), fold.curves, fold.notes)
        for fold in run.folds.all()
    ]


def _store(run: Run, folder: Path) -> str:
    """Returns the upload's name, which counts once the final fold records it."""
    upload = secrets.token_hex(16)
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        with path.open("rb") as file:
            while data := file.read(CHUNK_BYTES):
                with piece():
                    ModelChunk.objects.create(run=run, upload=upload, name=name, data=data)
    return upload


def require_model(run: Run) -> None:
    if run.results is None:
        raise Refused(f"Run {run.pk} has not finished, so it has no model yet.")
    if not run.has_model:
        raise Refused(f"Run {run.pk} kept no model, because its setting final_model is false.")


def _files(run: Run) -> Iterator[tuple[str, Iterator[bytes]]]:
    require_model(run)
    assert run.results is not None
    for name, content in last_files(run.results).items():
        yield name, iter([content])
    chunks = run.chunks.filter(upload=run.folds.get(number=FINAL).notes["upload"]).order_by("pk")
    for name in dict.fromkeys(chunks.values_list("name", flat=True)):
        # One query for each piece, so that only one is in memory.
        keys = list(chunks.filter(name=name).values_list("pk", flat=True))
        yield name, (bytes(chunks.get(pk=key).data) for key in keys)


def write_zip(run: Run, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, pieces in _files(run):
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(pieces)


def zipped(run: Run) -> tuple[str, IO[bytes]]:
    """A file name and an open temporary file, for a download."""
    require_model(run)
    file = scratch_file()  # The response closes it.
    write_zip(run, file)
    file.seek(0)
    return f"{run.study.slug}-{run.recipe}-{run.pk}.zip", file


@contextmanager
def unpacked(run: Run) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name, pieces in _files(run):
            path = Path(folder) / name
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                file.writelines(pieces)
        yield Path(folder)
