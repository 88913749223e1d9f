"""Freezing a study's answers as a dataset, and deleting one."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TypedDict

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotation import history, revisions
from annotation.models import Answer, Study
from annotation.people import lots
from annotation.review.standing import in_words
from annotation.studies import lock, study_scope
from corpora.cleaning import one_line
from corpora.parts import part_text
from partwise.errors import Refused
from partwise.heavy.changes import changing, check_unprotected
from partwise.heavy.locks import exclusive
from partwise.heavy.pieces import piece
from partwise.heavy.sweeping import delete_in_pieces
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress, quietly
from results.datasets import content, facts
from results.datasets.consensus import draw_consensus
from results.datasets.encoding import Place, encode
from results.datasets.models import Dataset
from results.exports.answers import answers_by_assignment, answers_by_text
from results.exports.choices import Export
from results.exports.columns import COMBINED, answer_kinds
from results.exports.table import records_of

ABANDONED = timedelta(days=1)
LONGEST_NAME = 100


class Frozen(TypedDict):
    """The result of a job."""

    dataset: int
    url: str


def freeze(
    study: Study,
    user: User | None = None,
    *,
    name: str = "",
    labels: str = "",
    include: str = "counted",
    progress: Progress = quietly,
    check: Callable[[Dataset], object] | None = None,
) -> Dataset:
    """If an earlier dataset is the same in every way, that one is returned.

    `check` can read the dataset before anyone else sees it. If it refuses, nothing is left behind.
    """
    export = Export(study, labels=labels, include=include)
    name = one_line(name)
    if len(name) > LONGEST_NAME:
        raise Refused(f"A dataset's name has at most {LONGEST_NAME} characters.")
    total = Answer.objects.filter(assignment__in=export.assignments).count()
    if not total:
        what = "answers that count"
        if export.labels == "adjudicated":
            what = "adjudicated progressions"
        left_out = in_words(export.left_out())
        raise Refused(f"The study '{study}' has no {what} to freeze. Left out: {left_out}.")

    # What a process that was killed has left.
    delete_in_pieces(unfinished(study.pk).filter(created_at__lt=timezone.now() - ABANDONED))
    revision = revisions.revision_of(study.pk)
    dataset = begin(export, name, user)
    try:
        fill(dataset, export, lambda done: progress(done, max(done, total), "Freezing"))
        # Or its card would be about other answers than its rows.
        revisions.check_unrevised(study.pk, revision)
        if check:
            check(dataset)
        return finish(dataset, user)
    finally:
        delete_in_pieces(unfinished(study.pk).filter(pk=dataset.pk))


def begin(export: Export, name: str, user: User | None) -> Dataset:
    dataset = Dataset(
        study=export.study,
        name=name,
        labels=export.labels,
        include=export.include,
        protocol_source=export.study.protocol_source,
        columns=list(answer_kinds(export.study.protocol, export.labels).items()),
        facts=facts.gather(export),
        created_by=user,
    )
    with transaction.atomic():
        # An erasure is either over once we have the lock, or will find this dataset.
        dataset.simulated = bool(lock(export.study.pk).simulated)
        dataset.save()
    return dataset


def fill(dataset: Dataset, export: Export, report: Callable[[int], object]) -> None:
    """Store the chunks. The hash is not saved yet, so the dataset stays unfinished."""
    study = export.study
    read = answers_by_text if export.labels in COMBINED else answers_by_assignment
    columns = list(answer_kinds(study.protocol))
    kept_lots = lots.kept(study)
    digest = hashlib.sha256()
    done = 0
    for rows in filter(None, read(study, export.assignments)):
        answers = records_of(columns, rows)
        lines, chunk = encode(dataset, answers, kept_lots, partial(wording_in_corpus, study))
        # One short transaction for each chunk, so that annotators never wait for the whole.
        with undisturbed(dataset):
            chunk.save()
        digest.update(lines)
        dataset.rows += lines.count(b"\n")
        done += len(rows)
        report(done)
    dataset.sha256 = digest.hexdigest()
    if dataset.labels == "consensus":
        draw_consensus(dataset, dataset.chunks.all())
        dataset.sha256, dataset.rows = content.measure(dataset.chunks.all())


def wording_in_corpus(study: Study, places: set[Place]) -> dict[Place, str]:
    texts = study.corpus.texts.filter(key__in={text_id for text_id, _ in places})
    parts = dict(texts.values_list("key", "parts"))
    return {(key, number): part_text(parts[key][number - 1]) for key, number in places}


def finish(dataset: Dataset, user: User | None) -> Dataset:
    alike = dataset.study.datasets.filter(
        sha256=dataset.sha256,
        changed_at=None,
        name=dataset.name,
        labels=dataset.labels,
        include=dataset.include,
        protocol_source=dataset.protocol_source,
    )
    # An erasure that is under way would not know of this dataset, so it goes first.
    with exclusive(study_scope(dataset.study_id)), undisturbed(dataset):
        for earlier in alike:
            if earlier.facts == dataset.facts:
                return earlier
        dataset.save(update_fields=["sha256", "rows"])
        message = f"Froze dataset {dataset.pk}, with {dataset.rows:,} rows."
        history.record(user, dataset.study, message, dataset)
    return dataset


def unfinished(study_id: int) -> QuerySet[Dataset]:
    return Dataset.with_unfinished.filter(study=study_id, sha256="").only("pk")


@contextmanager
def undisturbed(dataset: Dataset) -> Iterator[None]:
    """An erasure deletes unfinished datasets, since rows that were read before it may follow."""
    with piece():
        lock(dataset.study_id)
        if not unfinished(dataset.study_id).filter(pk=dataset.pk).exists():
            raise Refused(
                "An annotator was erased while the dataset was being frozen. Freeze it again."
            )
        yield


def queue_freezing(study: Study, user: User, **options: str) -> Job:
    """`options` are the name, labels and include of `freeze`."""
    arguments = {"study_id": study.pk, "user_id": user.pk, **options}
    return enqueue(run_freezing, arguments, title=f"Freeze a dataset of {study}", user=user)


def run_freezing(
    progress: Progress,
    study_id: int,
    user_id: int,
    name: str = "",
    labels: str = "",
    include: str = "counted",
) -> Frozen:
    study = Study.objects.get(pk=study_id)
    user = User.objects.filter(pk=user_id).first()
    dataset = freeze(study, user, name=name, labels=labels, include=include, progress=progress)
    return {"dataset": dataset.pk, "url": reverse("study-data", args=[study.slug]) + "#datasets"}


def delete(dataset: Dataset, user: User | None) -> None:
    with changing(study_scope(dataset.study_id)) as change, change.commit():
        lock(dataset.study_id)
        try:
            check_unprotected(dataset)
        except ProtectedError:
            raise Refused(f"A training run used {dataset}, so it stays.") from None
        history.record(user, dataset.study, f"Deleted dataset {dataset.pk}.", dataset)
        change.remove(Dataset, [dataset.pk])
