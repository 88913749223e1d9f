"""The one change that reaches a frozen dataset."""

import hashlib
import zlib
from operator import itemgetter

from django.db import transaction
from django.utils import timezone

from annotation.datasets import content
from annotation.datasets.freezing import encode, unfinished
from annotation.datasets.models import Chunk, Dataset
from annotation.exports.answers import answer_kinds
from annotation.exports.choices import COMBINED
from annotation.exports.formats import json_lines
from annotation.exports.selection import in_chunks
from annotation.studies import lock


@transaction.atomic
def remove_annotator(study_id: int, pseudonym: str) -> None:
    """Take someone's answers out of all of a study's datasets, and mark those that held any as changed."""
    lock(study_id)
    unfinished(study_id).delete()
    for dataset in Dataset.objects.filter(study=study_id):
        if remove_rows(dataset, pseudonym):
            digest, dataset.rows = hashlib.sha256(), 0
            for lines in content.unpacked(dataset, "content"):
                digest.update(lines)
                dataset.rows += lines.count(b"\n")
            dataset.original_sha256 = dataset.original_sha256 or dataset.sha256
            dataset.sha256, dataset.changed_at = digest.hexdigest(), timezone.now()
            dataset.save()


def remove_rows(dataset: Dataset, pseudonym: str) -> bool:
    as_row, found = itemgetter(*answer_kinds(dataset.protocol)), False
    sought = json_lines(["annotator"], [[pseudonym]]).strip(b"{}\n")
    stored = dataset.chunks.values_list("pk", "votes" if dataset.labels in COMBINED else "content")
    for ((pk, data),) in in_chunks(stored, 1):
        if sought in (lines := zlib.decompress(data)):
            kept = [as_row(record) for record in content.parse(lines) if record["annotator"] != pseudonym]
            Chunk.objects.filter(pk=pk).update(**encode(dataset, kept)[1])
            found = True
    return found
