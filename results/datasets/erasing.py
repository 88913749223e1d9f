"""The one change that reaches a frozen dataset."""

import re
import zlib
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from annotation.models import Annotator, Assignment
from annotation.people import lots
from annotation.studies import lock
from partwise.bulk import in_chunks
from results.datasets import content
from results.datasets.consensus import draw_consensus
from results.datasets.encoding import Place, encode, place_of
from results.datasets.freezing import unfinished
from results.datasets.models import Dataset
from results.exports.columns import COMBINED
from results.exports.table import Record


@transaction.atomic
def erase_from_datasets(annotator: Annotator, answers: bool) -> None:
    """Leave nothing but someone's pseudonym in a study's datasets. With `answers`, no rows."""
    study = lock(annotator.study_id)
    # Whoever is freezing one of these finds it gone, and gives up.
    unfinished(study.pk).delete()
    kept_lots = lots.kept(study)
    for dataset in study.datasets.all():
        if rewrite_chunks(dataset, annotator, answers, kept_lots):
            if dataset.labels == "consensus":
                draw_consensus(dataset)
            hash_again(dataset)


def rewrite_chunks(
    dataset: Dataset, annotator: Annotator, answers: bool, kept_lots: lots.Kept
) -> bool:
    """Returns whether any changed."""
    # Rows are known by their assignment, since they may have been frozen under another name.
    theirs = set(annotator.assignments.values_list("pk", flat=True))
    # This spares parsing the chunks that hold none of them.
    sought = re.compile(rb'"assignment":(?:%b)\b' % b"|".join(b"%d" % pk for pk in theirs))
    own_rows = "votes" if dataset.labels in COMBINED else "content"
    stored = dataset.chunks.values_list("pk", own_rows, "skipped_parts")
    has_changed = False
    for [(pk, data, skipped)] in in_chunks(stored, 1):
        lines = zlib.decompress(data)
        if not sought.search(lines):
            continue
        before = content.parse(lines)
        after = []
        for row in before:
            if row["assignment"] not in theirs:
                after.append(row)
            elif not answers or row["source"] == Assignment.Source.ADJUDICATED:
                after.append(row | {"annotator": annotator.pseudonym})
        if after != before:
            replace_chunk(dataset, pk, after, kept_lots, wording_in(before, skipped))
            has_changed = True
    return has_changed


def wording_in(rows: list[Record], skipped: Iterable[tuple[str, int, str]]) -> dict[Place, str]:
    """All the parts that a chunk holds. One whose only row goes still belongs to the text."""
    wording = {(text_id, number): text for text_id, number, text in skipped}
    return wording | {place_of(row): str(row["text"]) for row in rows}


def replace_chunk(
    dataset: Dataset, pk: int, rows: list[Record], kept_lots: lots.Kept, wording: dict[Place, str]
) -> None:
    chunk = encode(dataset, rows, kept_lots, lambda places: wording).chunk
    chunk.pk = pk
    chunk.save(force_update=True)


def hash_again(dataset: Dataset) -> None:
    """The dataset is marked as changed, unless only its votes have: a majority names nobody."""
    sha256, rows = content.measure(dataset)
    if sha256 == dataset.sha256:
        return
    dataset.original_sha256 = dataset.original_sha256 or dataset.sha256
    dataset.sha256 = sha256
    dataset.rows = rows
    dataset.changed_at = timezone.now()
    dataset.save()
