"""Reading a frozen dataset, one chunk at a time. Nothing here looks at the study."""

import hashlib
import zlib
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import orjson
from django.db.models import QuerySet

from partwise.bulk import in_chunks
from partwise.errors import Refused
from results.datasets.manifest import Manifest, SkippedPart
from results.datasets.models import Chunk, Dataset
from results.exports.table import Record, Row, Table


def rows(dataset: Dataset) -> Iterator[Record]:
    """The same records as its export gave when it was frozen."""
    for piece in lines(dataset):
        yield from parse(piece)


def lines(dataset: Dataset) -> Iterator[bytes]:
    """The content as JSON Lines. If it does not match the hash, the stream ends in an error."""
    digest = hashlib.sha256()
    for piece in unpacked(dataset, "content"):
        digest.update(piece)
        yield piece
    if digest.hexdigest() != dataset.sha256:
        raise Refused(
            f"{dataset} does not match its hash. If an annotator has just been erased, try again."
        )


def table(dataset: Dataset) -> Table:
    def chunks() -> Iterator[list[Row]]:
        as_row = itemgetter(*dataset.kinds)
        for piece in lines(dataset):
            yield list(map(as_row, parse(piece)))

    return Table(dataset.kinds, chunks(), lambda: dataset.rows)


def manifest(dataset: Dataset) -> Manifest:
    """Read it before the rows. Then their hash tells of an erasure that came in between."""
    skipped = {}
    for parts in dataset.chunks.order_by("pk").values_list("skipped_parts", flat=True):
        for text_id, number, text in parts:
            skipped[text_id, number] = SkippedPart(text_id=text_id, part=number, text=text)
    return Manifest(
        sha256=dataset.sha256,
        simulated=dataset.simulated,
        columns=dict(dataset.columns),
        skipped_parts=list(skipped.values()),
        kind=dataset.facts["corpus"]["kind"],
    )


def unpacked(dataset: Dataset, field: str) -> Iterator[bytes]:
    for [(_, data)] in in_chunks(dataset.chunks.values_list("pk", field), 1):
        yield zlib.decompress(data)


def parse(piece: bytes) -> list[dict[str, Any]]:
    return list(map(orjson.loads, piece.splitlines()))


def measure(chunks: QuerySet[Chunk]) -> tuple[str, int]:
    """The hash of the content as it is stored now, and its number of rows."""
    digest, rows = hashlib.sha256(), 0
    for [(_, data)] in in_chunks(chunks.values_list("pk", "content"), 1):
        piece = zlib.decompress(data)
        digest.update(piece)
        rows += piece.count(b"\n")
    return digest.hexdigest(), rows
