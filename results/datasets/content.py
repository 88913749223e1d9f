"""Reading a frozen dataset, one chunk at a time."""

import hashlib
import zlib
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import orjson

from annotation.review.standing import in_chunks
from partwise.errors import Refused
from results.datasets.models import Dataset
from results.exports.choices import kinds_for
from results.exports.table import Table


def rows(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """The same records as `results.exports.rows` gave when it was frozen."""
    for piece in lines(dataset):
        yield from parse(piece)


def lines(dataset: Dataset) -> Iterator[bytes]:
    """The content as JSON Lines. If it turns out not to match the hash, the stream ends in an error."""
    digest = hashlib.sha256()
    for piece in unpacked(dataset, "content"):
        digest.update(piece)
        yield piece
    if digest.hexdigest() != dataset.sha256:
        raise Refused(f"{dataset} does not match its hash. If an annotator has just been erased, try again.")


def table(dataset: Dataset) -> Table:
    kinds = kinds_for(dataset.protocol, dataset.labels)
    as_row = itemgetter(*kinds)
    return Table(kinds, (list(map(as_row, parse(piece))) for piece in lines(dataset)), lambda: dataset.rows)


def unpacked(dataset: Dataset, field: str) -> Iterator[bytes]:
    for ((_, data),) in in_chunks(dataset.chunks.values_list("pk", field), 1):
        yield zlib.decompress(data)


def pack(piece: bytes) -> bytes:
    return zlib.compress(piece, 1)


def parse(piece: bytes) -> list[dict[str, Any]]:
    return list(map(orjson.loads, piece.splitlines()))
