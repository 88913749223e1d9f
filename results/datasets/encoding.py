"""Rows of answers as a chunk of a dataset, for freezing it and for erasing from it."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from annotation.people import lots
from results.datasets.models import Chunk, Dataset
from results.exports.columns import COMBINED
from results.exports.jsonl import json_lines
from results.exports.labels import combine
from results.exports.table import Record

# A text's id, and the number of one of its parts.
Place = tuple[str, int]
# Looks up what these parts say.
Wording = Callable[[set[Place]], Mapping[Place, str]]
place_of = itemgetter("text_id", "part")


class Encoded(NamedTuple):
    # The content, of which the hash is taken.
    lines: bytes
    # Not saved yet.
    chunk: Chunk


def encode(
    dataset: Dataset, answers: list[Record], kept_lots: lots.Kept, wording: Wording
) -> Encoded:
    """`answers` are annotators' own rows, from which any combined labels are drawn here."""
    chunk = Chunk(dataset=dataset)
    skipped = skipped_in(answers)
    if dataset.labels in COMBINED:
        chunk.votes = pack(json_lines(answers))
    if dataset.labels == "consensus":
        labels = []  # They come once all the votes are there: see results.datasets.consensus.
    elif dataset.labels in COMBINED:
        protocol = dataset.protocol
        combined = combine(
            answers, protocol.questions, dataset.labels, kept_lots, protocol.is_by_turns
        )
        columns = list(dataset.kinds)
        labels = [{name: row[name] for name in columns} for row in combined]
        # The most confident annotator may have skipped a part that another rated.
        skipped |= skipped_in(labels)
    else:
        labels = answers
    lines = json_lines(labels)
    chunk.content = pack(lines)
    texts = wording(skipped) if skipped else {}
    chunk.skipped_parts = [[*place, texts[place]] for place in sorted(skipped)]
    return Encoded(lines, chunk)


def skipped_in(rows: Sequence[Record]) -> set[Place]:
    """The parts that come before one that is rated here, and are not rated here themselves.

    Only work that counts is trained on, so only its rows rate a part.
    """
    rated = {place_of(row) for row in rows if row["status"] == "finished"}
    skipped = set()
    for text_id, number in rated:
        earlier = number - 1
        while earlier and (text_id, earlier) not in rated:
            skipped.add((text_id, earlier))
            earlier -= 1
    return skipped


def pack(lines: bytes) -> bytes:
    return zlib.compress(lines, 1)
