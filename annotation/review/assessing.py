"""Keeping a study's profiles of its annotators up to date.

Working them out reads every answer, so they are stored. A small study's are renewed by whoever
asks for them, and a large study's by a job.
"""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import Count, Max
from django.db.models.fields.json import KT
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.models import COMPLETED, Answer, Assessment, Check, Profile, Study
from annotation.review.findings import Assessor, Findings, Found
from annotation.review.standing import included, raw_assignments
from annotation.studies import lock
from partwise.bulk import insert_rows
from partwise.jobs.queue import enqueue, worker_is_running
from partwise.jsontext import to_json
from partwise.progress import Progress

# Raise it when the figures or the flags change, so that stored ones are worked out again.
FORMAT = 1
# Answers times questions. So many take about a second.
VALUES_AT_ONCE = 100_000


class Work(NamedTuple):
    """Of someone's finished assignments, whether or not they count."""

    assignments: int
    rounds: int
    checks_passed: int
    checks_asked: int
    gold_passed: int
    gold_asked: int


class State(NamedTuple):
    # None until the first job has ended.
    assessment: Assessment | None
    is_current: bool

    @property
    def waits_for_a_worker(self) -> bool:
        return not self.is_current and not worker_is_running()


def refresh(study: Study) -> State:
    """Call it before reading profiles, and outside the study's lock."""
    stored = Assessment.objects.filter(study=study).first()
    if stored and stored.fingerprint == fingerprint(study):
        return State(stored, True)
    if is_small(study):
        return State(assess(study), True)
    title = f"Assess the annotators of {study}"
    enqueue(run_assessment, {"study_id": study.pk}, title=title, key=f"assess-{study.pk}")
    return State(stored, False)


def fingerprint(study: Study) -> str:
    """Changes when work is finished, starts or stops counting, or is added to by an import."""
    finished = raw_assignments(study).filter(status__in=COMPLETED)
    keys = [list(each.order_by("pk").values_list("pk")) for each in (finished, included(study))]
    imported = Answer.objects.filter(assignment__in=finished.filter(round=None))
    state = [FORMAT, study.protocol_source, keys, imported.aggregate(Count("pk"), Max("pk"))]
    return blake2b(orjson.dumps(state), digest_size=16).hexdigest()


def is_small(study: Study) -> bool:
    most = VALUES_AT_ONCE // len(study.protocol.questions)
    return not Answer.objects.filter(assignment__in=included(study))[most:].exists()


def run_assessment(progress: Progress, study_id: int) -> None:
    assess(Study.objects.get(pk=study_id))


def assess(study: Study) -> Assessment:
    assessment = None
    while assessment is None:
        assessment = try_to_assess(study)
    return assessment


def try_to_assess(study: Study) -> Assessment | None:
    """None if someone was erased or renamed meanwhile, which the findings would not show."""
    # Taken first, so that answers which arrive meanwhile make it look old rather than new.
    assessment = Assessment(study=study, as_of=timezone.now(), fingerprint=fingerprint(study))
    people = identities_in(study)
    assessor: Assessor = import_string(settings.ASSESSOR)
    findings = assessor(study)
    assessment.disputes = findings.disputes
    rows = list(profile_rows(study, findings, {pk: name for pk, name, _ in people}))
    with transaction.atomic():
        lock(study.pk)
        if not people <= identities_in(study):
            return None
        Assessment.objects.filter(study=study).delete()
        assessment.save()
        insert_rows(Profile, ["assessment", "annotator", *Work._fields, *Found._fields], rows)
    return assessment


def identities_in(study: Study) -> set[tuple[int, str, str]]:
    return set(study.annotators.values_list("pk", "pseudonym", "erased"))


def profile_rows(
    study: Study, findings: Findings, pseudonyms: dict[int, str]
) -> Iterator[tuple[str | float | None, ...]]:
    for pk, work in work_by_annotator(study).items():
        if pk in pseudonyms:
            *figures, biases, flags = findings.people.get(pseudonyms[pk], Found())
            named = [flag._asdict() for flag in flags]
            yield study.pk, pk, *work, *figures, to_json(biases), to_json(named)


def work_by_annotator(study: Study) -> dict[int, Work]:
    finished = raw_assignments(study).filter(status__in=COMPLETED)
    graded = Check.objects.filter(assignment__in=finished, passed__isnull=False)
    results = Counter(graded.values_list("assignment__annotator", "kind", "passed"))

    def score(annotator: int, kind: str) -> tuple[int, int]:
        passed = results[annotator, kind, True]
        return passed, passed + results[annotator, kind, False]

    counts = finished.values_list("annotator").annotate(
        assignments=Count("pk"),
        rounds=Count("round", distinct=True) + Count(KT("provenance__round"), distinct=True),
    )
    return {
        pk: Work(assignments, rounds, *score(pk, Check.Kind.ATTENTION), *score(pk, Check.Kind.GOLD))
        for pk, assignments, rounds in counts
    }
