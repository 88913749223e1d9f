"""The one change that reaches a frozen dataset."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from django.utils import timezone

from annotation.models import Assignment
from annotation.people import lots
from annotation.people.erasure import Erasure
from results.datasets import content
from results.datasets.consensus import draw_consensus
from results.datasets.encoding import Place, encode, place_of
from results.datasets.freezing import unfinished
from results.datasets.models import Chunk, Dataset
from results.exports.table import Record


class Rewritten(NamedTuple):
    rows: list[Record]
    wording: dict[Place, str]


def erase_from_datasets(erasure: Erasure) -> None:
    """Leave nothing but someone's pseudonym in a study's datasets. With `answers`, no rows.

    A dataset that holds any gets a hidden copy of its chunks, which replaces them at the commit.
    """
    study, change = erasure.annotator.study, erasure.change
    rewriter = Rewriter(erasure)
    for dataset in study.datasets.all():
        if not any(rewriter.rows_after(dataset, chunk) for chunk in chunks_of(dataset)):
            continue
        old, new = [], []
        for chunk in chunks_of(dataset):
            old.append(chunk.pk)
            copy = rewriter.copy(dataset, chunk)
            change.create(copy)
            new.append(copy.pk)
        copies = Chunk._base_manager.filter(dataset=dataset, pk__gte=new[0])
        if dataset.labels == "consensus":
            draw_consensus(dataset, copies)
        erasure.at_commit.append(partial(change.remove, Chunk, old))
        erasure.at_commit.append(partial(hash_again, dataset, *content.measure(copies)))
    # Whoever is freezing one of these finds it gone, and gives up.
    erasure.at_commit.append(
        lambda: change.remove(Dataset, unfinished(study.pk).values_list("pk", flat=True))
    )


def chunks_of(dataset: Dataset) -> Iterator[Chunk]:
    for pk in list(dataset.chunks.order_by("pk").values_list("pk", flat=True)):
        yield Chunk.objects.get(pk=pk)


class Rewriter:
    def __init__(self, erasure: Erasure) -> None:
        self.erasure = erasure
        # Rows are known by their assignment, since they may have been frozen under another name.
        self.theirs = set(erasure.annotator.assignments.values_list("pk", flat=True))
        # This spares parsing the chunks that hold none of them.
        ids = b"|".join(b"%d" % pk for pk in self.theirs)
        self.sought = re.compile(rb'"assignment":(?:%b)\b' % ids)

    @cached_property
    def kept_lots(self) -> lots.Kept:
        return {**lots.kept(self.erasure.annotator.study), **self.erasure.lots}

    def rows_after(self, dataset: Dataset, chunk: Chunk) -> Rewritten | None:
        """None if the chunk stays as it is."""
        lines = zlib.decompress(chunk.votes or chunk.content)
        if not self.sought.search(lines):
            return None
        before = content.parse(lines)
        after = []
        for row in before:
            if row["assignment"] not in self.theirs:
                after.append(row)
            elif not self.erasure.answers or row["source"] == Assignment.Source.ADJUDICATED:
                after.append(row | {"annotator": self.erasure.pseudonym})
        if after == before:
            return None
        return Rewritten(after, wording_in(before, chunk.skipped_parts))

    def copy(self, dataset: Dataset, chunk: Chunk) -> Chunk:
        """Not saved yet."""
        if rewritten := self.rows_after(dataset, chunk):
            rows, wording = rewritten
            return encode(dataset, rows, self.kept_lots, lambda places: wording).chunk
        unchanged = {"content": chunk.content, "votes": chunk.votes}
        return Chunk(dataset=dataset, skipped_parts=chunk.skipped_parts, **unchanged)


def wording_in(rows: list[Record], skipped: Iterable[tuple[str, int, str]]) -> dict[Place, str]:
    """All the parts that a chunk holds. One whose only row goes still belongs to the text."""
    wording = {(text_id, number): text for text_id, number, text in skipped}
    return wording | {place_of(row): str(row["text"]) for row in rows}


def hash_again(dataset: Dataset, sha256: str, rows: int) -> None:
    """The dataset is marked as changed, unless only its votes have: a majority names nobody."""
    if sha256 == dataset.sha256:
        return
    dataset.original_sha256 = dataset.original_sha256 or dataset.sha256
    dataset.sha256 = sha256
    dataset.rows = rows
    dataset.changed_at = timezone.now()
    dataset.save()
