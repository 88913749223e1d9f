"""Keeping a study's profiles of its annotators up to date.

Working them out reads every answer, so they are stored. A small study's are renewed by whoever
asks for them, and a large study's by a job.
"""

from collections import Counter
from contextlib import suppress
from hashlib import blake2b
from typing import NamedTuple

import orjson
from django.conf import settings
from django.db.models import Count, Max
from django.db.models.fields.json import KT
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.models import COMPLETED, Annotator, Answer, Assessment, Check, Profile, Study
from annotation.review.findings import Assessor, Found
from annotation.review.standing import included, raw_assignments
from annotation.revisions import Revised
from annotation.studies import lock
from partwise.bulk import batched, insert_rows
from partwise.heavy.locks import exclusive
from partwise.heavy.pieces import piece
from partwise.jobs.queue import enqueue, worker_is_running
from partwise.jsontext import to_json
from partwise.progress import Progress

# Raise it when the figures or the flags change, so that stored ones are worked out again.
FORMAT = 1
# Answers times questions. So many take about a second.
VALUES_AT_ONCE = 100_000
# In one transaction. With its biases, each takes a few kilobytes.
PROFILES_AT_ONCE = 500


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
    """Those who ask at the same time take turns, and only the first has any work."""
    with exclusive(f"assessment {study.pk}"):
        assessment = Assessment.objects.filter(study=study, fingerprint=fingerprint(study)).first()
        while assessment is None:
            with suppress(Revised):
                assessment = try_to_assess(study)
    return assessment


def try_to_assess(study: Study) -> Assessment | None:
    """None if someone was erased or renamed meanwhile, which the findings would not show.

    The profiles are replaced in pieces. The assessment comes last, so until then they count as old.
    """
    # Taken first, so that answers which arrive meanwhile make it look old rather than new.
    assessment = Assessment(study=study, as_of=timezone.now(), fingerprint=fingerprint(study))
    erased, pseudonyms = answers_erased(study), pseudonyms_in(study)
    assessor: Assessor = import_string(settings.ASSESSOR)
    findings, work = assessor(study), work_by_annotator(study)
    if not pseudonyms.items() <= pseudonyms_in(study).items():
        return None
    found = {pk: findings.people.get(name, Found()) for pk, name in pseudonyms.items()}

    for some in batched(pseudonyms, PROFILES_AT_ONCE):
        rows = [profile_row(pk, work[pk], found[pk]) for pk in some if pk in work]
        with piece():
            lock(study.pk)
            if answers_erased(study) != erased:
                return None
            Profile.objects.filter(annotator__in=some).delete()
            insert_rows(Profile, ["annotator", *Work._fields, *Found._fields], rows)
    assessment.disputes = findings.disputes
    with piece():
        lock(study.pk)
        if answers_erased(study) != erased:
            return None
        assessment.save()
    return assessment


def answers_erased(study: Study) -> int:
    return study.annotators.filter(erased=Annotator.Erased.ANSWERS).count()


def pseudonyms_in(study: Study) -> dict[int, str]:
    return dict(study.annotators.order_by("pk").values_list("pk", "pseudonym"))


def profile_row(annotator: int, work: Work, found: Found) -> tuple[str | float | None, ...]:
    *figures, biases, flags = found
    return annotator, *work, *figures, to_json(biases), to_json([flag._asdict() for flag in flags])


def forget(study_id: int) -> None:
    """For an erasure: disputes quote answers, and everyone's figures are drawn from everyone's."""
    profiles = Profile.objects.filter(annotator__study=study_id)
    Assessment.objects.filter(study=study_id).delete()
    for some in batched(list(profiles.values_list("pk", flat=True)), PROFILES_AT_ONCE):
        with piece():
            Profile.objects.filter(pk__in=some).delete()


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
