"""A dataset as training data, by one function on the server and on a machine with a download."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from annotation.protocols.questions.base import CodebookEntry
from corpora.readers.files import File, load
from partwise.errors import Refused
from results.datasets.manifest import ANSWERS, CODEBOOK, MANIFEST, Manifest, read_manifest, unzip
from training.engine import inputs
from training.engine.examples import Data, prepare
from training.engine.families import Settings
from training.engine.rows import Record, share_column

TAKE_THE_ZIP = "Freeze a dataset, and train from its zip."


class Frozen(NamedTuple):
    rows: Iterable[Record]
    codebook: Sequence[CodebookEntry]
    sha256: str
    # An export has none.
    manifest: Manifest | None

    def examples(self, settings: Settings) -> Data:
        if self.manifest is None:
            return prepare(self.rows, self.codebook, settings)
        skipped = [part.model_dump() for part in self.manifest.skipped_parts]
        data = prepare(chain(self.rows, skipped), self.codebook, settings, self.manifest.kind)
        return replace(data, simulated=self.manifest.simulated)


def read_download(path: Path, codebook: Path | None) -> Frozen:
    """A dataset's zip, or answers and a codebook. Those may be an unpacked zip, or an export."""
    if path.suffix.lower() == ".zip":
        files = unzip(path)
        if not {ANSWERS, CODEBOOK} <= files.keys():
            raise Refused(f"{path.name} is not the zip of a frozen dataset.")
        return _read(files[ANSWERS], codebook or files[CODEBOOK], files.get(MANIFEST))
    if codebook is None:
        raise Refused(f"Name the {CODEBOOK} that goes with {path.name}, or give a dataset's zip.")
    beside = [file.with_name(MANIFEST) for file in (path, codebook)]
    return _read(path, codebook, next(filter(Path.is_file, beside), None))


def _read(answers: File, codebook: File, manifest_file: File | None) -> Frozen:
    source = load(answers)
    questions = inputs.read_codebook(codebook)
    keys = [question["key"] for question in questions]
    for question in questions:
        keys += [share_column(question["key"], option["key"]) for option in question["options"]]
    rows = inputs.read_export(source, keys)
    digest = hashlib.sha256(source.data).hexdigest()
    manifest = read_manifest(manifest_file) if manifest_file else None
    # An export may lie beside the files of a dataset, whose manifest says nothing about it.
    if manifest and manifest.sha256 != digest:
        manifest = None
    return Frozen(rows, questions, digest, manifest)


def what_is_unknown(frozen: Frozen, data: Data) -> list[str]:
    """Where training on an export differs from a run on the server."""
    notices = []
    if blank := sum(example.parts.count("") for example in data.examples):
        notices.append(f"Parts that have no row, and are read as empty: {blank:,}. {TAKE_THE_ZIP}")
    if frozen.manifest is None and all(row.get("source") == "adjudicated" for row in frozen.rows):
        notices.append(f"Adjudicated rows do not say whether they are simulated. {TAKE_THE_ZIP}")
    return notices
