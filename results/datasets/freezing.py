"""Freezing a study's answers as a dataset."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import ProtectedError
from django.urls import reverse
from django.utils import timezone

from annotation import history
from annotation.models import Assignment, Study
from annotation.review.standing import in_words
from annotation.studies import lock
from corpora.cleaning import one_line
from partwise.errors import Refused
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress, quietly
from results.datasets import content, facts
from results.datasets.models import Dataset
from results.exports.answers import answer_kinds, answers_by_text, answers_table
from results.exports.choices import COMBINED, Export, combined, kinds_for
from results.exports.formats import json_lines
from results.exports.table import Chunk

ABANDONED = timedelta(days=1)


def freeze(
    study: Study,
    user: Any = None,
    *,
    name: str = "",
    labels: str = "",
    include: str = "counted",
    progress: Progress = quietly,
    check: Callable[[Dataset], object] = lambda dataset: None,
) -> Dataset:
    """If an earlier dataset is the same in every way, that one is returned.

    `check` can read the dataset before anyone else sees it. If it refuses, nothing is left behind.
    """
    export, name = Export(study, labels=labels, include=include), one_line(name)
    if len(name) > 100:
        raise Refused("A dataset's name has at most 100 characters.")
    raw = answers_table(study, export.assignments)
    total = raw.size() if raw.size else 0
    if not total:
        what = "adjudicated progressions" if export.labels == "adjudicated" else "answers that count"
        raise Refused(f"The study '{study}' has no {what} to freeze. Left out: {in_words(export.left_out())}.")
    unfinished(study.pk).filter(created_at__lt=timezone.now() - ABANDONED).delete()
    fields = {"name": name, "labels": export.labels, "include": include, "protocol_source": study.protocol_source}
    simulated = study.assignments.filter(source=Assignment.Source.SIMULATED).exists()
    dataset = Dataset(study=study, created_by=user, simulated=simulated, facts=facts.gather(export), **fields)
    with transaction.atomic():
        lock(study.pk)  # An erasure is either over by now, or will find this dataset.
        dataset.save()
    try:
        digest, done = hashlib.sha256(), 0
        # One short transaction per chunk, so that annotators never wait for the whole.
        for rows in answers_by_text(study, export.assignments) if export.labels in COMBINED else raw.chunks:
            lines, packed = encode(dataset, rows)
            with undisturbed(dataset):
                dataset.chunks.create(**packed)
            digest.update(lines)
            dataset.rows += lines.count(b"\n")
            done += len(rows)
            progress(done, max(done, total), "Freezing")
        dataset.sha256 = digest.hexdigest()
        check(dataset)
        with undisturbed(dataset):
            for earlier in study.datasets.filter(sha256=dataset.sha256, changed_at=None, **fields):
                if earlier.facts == dataset.facts:
                    return earlier
            dataset.save(update_fields=["sha256", "rows"])
            history.record(user, study, f"Froze dataset {dataset.pk}, with {dataset.rows:,} rows.", dataset)
        return dataset
    finally:
        unfinished(study.pk).filter(pk=dataset.pk).delete()


def unfinished(study_id: int) -> Any:
    return Dataset.with_unfinished.filter(study=study_id, sha256="").only("pk")


@contextmanager
def undisturbed(dataset: Dataset) -> Iterator[None]:
    with transaction.atomic():
        lock(dataset.study_id)
        if not unfinished(dataset.study_id).filter(pk=dataset.pk).exists():
            raise Refused("An annotator was erased while the dataset was being frozen. Freeze it again.")
        yield


def encode(dataset: Dataset, raw: Chunk) -> tuple[bytes, dict[str, bytes | None]]:
    """The content that comes of these raw rows, and a chunk's fields."""
    protocol, votes = dataset.protocol, None
    lines = json_lines(list(answer_kinds(protocol)), raw)
    if dataset.labels in COMBINED:
        (rows,) = combined(protocol, dataset.labels, [raw])
        votes, lines = content.pack(lines), json_lines(list(kinds_for(protocol, dataset.labels)), rows)
    return lines, {"content": content.pack(lines), "votes": votes}


def queue_freezing(study: Study, user: Any, **options: str) -> Job:
    arguments = {"study_id": study.pk, "user_id": user.pk, **options}
    return enqueue(run_freezing, arguments, title=f"Freeze a dataset of {study}", user=user)


def run_freezing(progress: Progress, study_id: int, user_id: int, **options: Any) -> dict[str, Any]:
    study, user = Study.objects.get(pk=study_id), get_user_model().objects.filter(pk=user_id).first()
    dataset = freeze(study, user, progress=progress, **options)
    return {"dataset": dataset.pk, "url": reverse("study-data", args=[study.slug]) + "#datasets"}


@transaction.atomic
def delete(dataset: Dataset, user: Any) -> None:
    history.record(user, dataset.study, f"Deleted dataset {dataset.pk}.", dataset)
    try:
        Dataset.objects.filter(pk=dataset.pk).delete()
    except ProtectedError:
        raise Refused(f"A training run used {dataset}, so it stays.") from None
