"""Keeping a study's reports, and the job that computes one."""

from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from typing import TypedDict

import orjson
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, QuerySet

from analysis.contents import Contents, StoredOptions
from analysis.models import Report
from analysis.options import ReportOptions
from annotation.models import Answer, Assignment, Study
from annotation.revisions import Revised
from annotation.studies import lock
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.jsontext import to_json
from partwise.progress import Progress, quietly
from results.exports.choices import Export

# Raise it when the report's content changes, so that stored reports are computed again.
FORMAT = 5
KEPT = 10


class JobResult(TypedDict):
    url: str
    report: int


def settled(study: Study, options: ReportOptions) -> ReportOptions:
    """The options, checked, and with the kind of labels and the merge decided."""
    options.check(study)
    labels = Export(study, labels=options.labels).labels
    return replace(options, labels=labels, merge=options.merge or study.protocol.merge)


def size(study: Study, options: ReportOptions) -> int:
    """How many stored answers the report reads."""
    counted = _assignments(study, settled(study, options).labels)
    return Answer.objects.filter(assignment__in=counted).count()


def build(study: Study, options: ReportOptions, progress: Progress = quietly) -> Contents:
    """`progress` counts to 100."""
    from analysis import computing  # A process that only shows reports never loads pandas.

    return computing.contents(study, settled(study, options), size(study, options), progress)


def fingerprint(study: Study, labels: str) -> str:
    """Changes when an assignment starts or stops counting, or answers come or go."""
    assignments = _assignments(study, labels)
    # A stored answer is never edited. One that replaces it has a higher key.
    answers = Answer.objects.filter(assignment__in=assignments).aggregate(Count("pk"), Max("pk"))
    counted = list(assignments.order_by("pk").values_list("pk", flat=True))
    # The planner's costs follow from the protocol and from the texts that could be planned.
    texts = study.corpus.usable_texts().count()
    state = [FORMAT, study.protocol_source, texts, counted, answers]
    return _digest(orjson.dumps(state))


def current(study: Study, options: ReportOptions) -> Report | None:
    """The stored report that is up to date, if there is one."""
    options = settled(study, options)
    of_these_answers = study.reports.filter(fingerprint=fingerprint(study, options.labels))
    found = of_these_answers.filter(options=options.as_stored()).last()
    if found:
        _update_left_out(found)
    return found


def refresh(report: Report) -> bool:
    """Returns whether the report is still about the answers that count, and if so updates it."""
    is_current = report.fingerprint == fingerprint(report.study, report.options["labels"])
    if is_current:
        _update_left_out(report)
    return is_current


def is_readable(report: Report) -> bool:
    """Whether it has all that the pages show. One that was stored before an upgrade may not."""
    return report.read().keys() >= Contents.__required_keys__


def store(study: Study, options: ReportOptions, progress: Progress = quietly) -> Report:
    options = settled(study, options)
    report = None
    while report is None:
        with suppress(Revised):
            report = _try_to_store(study, options, progress)
    older = study.reports.order_by("-pk").values_list("pk", flat=True)[KEPT:]
    study.reports.filter(pk__in=list(older)).delete()
    return report


def erasures_in(study: Study) -> set[tuple[int, str]]:
    """With the names that were hidden, of which a digest stays."""
    changed = study.annotators.exclude(erased="", digests=[])
    return set(changed.values_list("pk", "erased"))


def queue(study: Study, options: ReportOptions, user: User) -> Job:
    arguments = {"study_id": study.pk, "options": settled(study, options).as_stored()}
    # A job's page is its owner's, so each researcher gets their own.
    key = f"report-{user.pk}-{_digest(orjson.dumps(arguments))}"
    return enqueue(run_report, arguments, title=f"Report on {study}", user=user, key=key)


def run_report(progress: Progress, study_id: int, options: StoredOptions) -> JobResult:
    study, chosen = Study.objects.get(pk=study_id), ReportOptions(**options)
    report = current(study, chosen) or store(study, chosen, progress)
    progress(100, 100, "")
    return {"url": report.get_absolute_url(), "report": report.pk}


def _try_to_store(study: Study, options: ReportOptions, progress: Progress) -> Report | None:
    """None if someone was erased meanwhile. That deletes the stored reports, but not this one."""
    # Taken first, so that answers which arrive meanwhile make the report look old rather than new.
    before, erasures = fingerprint(study, options.labels), erasures_in(study)
    content = to_json(build(study, options, progress))
    with transaction.atomic():
        lock(study.pk)
        if erasures_in(study) != erasures:
            return None
        stored = options.as_stored()
        return study.reports.create(options=stored, fingerprint=before, content=content)


def _update_left_out(report: Report) -> None:
    """People start and stop all the time, which changes no statistic and so needs no new report."""
    contents = report.read()
    left_out = dict(Export(report.study, labels=report.options["labels"]).left_out())
    if contents["assignments_left_out"] != left_out:
        contents["assignments_left_out"] = left_out
        report.content = to_json(contents)
        # Not save(), which would bring back a report that an erasure has just deleted.
        Report.objects.filter(pk=report.pk).update(content=report.content)


def _assignments(study: Study, labels: str) -> QuerySet[Assignment]:
    return Export(study, labels=labels).assignments


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()
