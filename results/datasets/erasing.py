"""The one change that reaches a frozen dataset."""

import hashlib
import re
import zlib
from operator import itemgetter

from django.db import transaction
from django.utils import timezone

from annotation.models import Annotator, Assignment
from annotation.review.standing import in_chunks
from annotation.studies import lock
from results.datasets import content
from results.datasets.freezing import encode, unfinished
from results.datasets.models import Chunk, Dataset
from results.exports.answers import answer_kinds
from results.exports.choices import COMBINED


@transaction.atomic
def erase_from_datasets(annotator: Annotator, answers: bool) -> None:
    """Leave nothing but someone's pseudonym in a study's datasets, and with `answers` take out their rows.

    The datasets that this changes are marked.
    """
    lock(annotator.study_id)
    unfinished(annotator.study_id).delete()
    for dataset in Dataset.objects.filter(study=annotator.study_id):
        if rewrite_rows(dataset, annotator, answers):
            digest, dataset.rows = hashlib.sha256(), 0
            for lines in content.unpacked(dataset, "content"):
                digest.update(lines)
                dataset.rows += lines.count(b"\n")
            dataset.original_sha256 = dataset.original_sha256 or dataset.sha256
            dataset.sha256, dataset.changed_at = digest.hexdigest(), timezone.now()
            dataset.save()


def rewrite_rows(dataset: Dataset, annotator: Annotator, answers: bool) -> bool:
    """Rows are known by their assignment, since the annotator may have had another name when they were frozen."""
    theirs = set(annotator.assignments.values_list("pk", flat=True))
    sought = re.compile(rb'"assignment":(?:%b)\b' % b"|".join(b"%d" % pk for pk in theirs))
    as_row, changed = itemgetter(*answer_kinds(dataset.protocol)), False
    stored = dataset.chunks.values_list("pk", "votes" if dataset.labels in COMBINED else "content")
    for ((pk, data),) in in_chunks(stored, 1):
        lines = zlib.decompress(data)
        if not sought.search(lines):
            continue
        records, kept = content.parse(lines), []
        for record in records:
            if record["assignment"] not in theirs:
                kept.append(record)
            elif not answers or record["source"] == Assignment.Source.ADJUDICATED:
                kept.append(record | {"annotator": annotator.pseudonym})
        if kept != records:
            Chunk.objects.filter(pk=pk).update(**encode(dataset, list(map(as_row, kept)))[1])
            changed = True
    return changed
