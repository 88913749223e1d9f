"""A dataset's consensus labels. Each depends on all of its votes, so they are drawn after those."""

import zlib

from django.db.models import QuerySet

from partwise.bulk import in_chunks
from partwise.heavy.pieces import piece
from results.datasets import content
from results.datasets.encoding import pack
from results.datasets.models import Chunk, Dataset
from results.exports.columns import answer_kinds
from results.exports.jsonl import json_lines
from results.exports.table import records_of


def draw_consensus(dataset: Dataset, chunks: QuerySet[Chunk]) -> None:
    from results.exports.consensus import consensus_chunks, gather

    names, ids = list(answer_kinds(dataset.protocol)), []
    opinions = gather(dataset.protocol, [])
    for [(pk, votes)] in in_chunks(chunks.values_list("pk", "votes"), 1):
        rows = content.parse(zlib.decompress(votes)) if votes else []
        if rows:
            ids.append(pk)
            opinions.add({name: [row.get(name) for row in rows] for name in names})
    columns = list(dataset.kinds)
    for pk, labels in zip(ids, consensus_chunks(opinions, columns), strict=True):
        lines = json_lines(records_of(columns, labels))
        packed = pack(lines)
        with piece():
            Chunk._base_manager.filter(pk=pk).update(content=packed)
