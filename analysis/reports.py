"""A study's report: computing it, keeping it, and the job that does both. pandas loads only when one is computed."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from hashlib import blake2b
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from analysis.models import Report
from analysis.options import ReportOptions
from annotation.models import Answer, Study
from annotation.studies import lock
from partwise.jobs.models import Job
from partwise.jobs.queue import enqueue
from partwise.progress import Progress, quietly
from results.exports.choices import Export

# Raise it when the report's content changes, so that stored reports are computed again.
FORMAT = 3
KEPT = 10
READING_SHARE = 0.45


def settled(study: Study, options: ReportOptions) -> ReportOptions:
    """The options, checked, and with the kind of labels decided."""
    options.check(study.protocol)
    return replace(options, labels=Export(study, labels=options.labels).labels)


def size(study: Study, options: ReportOptions) -> int:
    """How many stored answers the report reads."""
    assignments = Export(study, labels=settled(study, options).labels).assignments
    return Answer.objects.filter(assignment__in=assignments).count()


def build(study: Study, options: ReportOptions, progress: Progress = quietly) -> dict[str, Any]:
    """`progress` counts to 100."""
    from analysis import frame
    from analysis.statistics.report import compute

    options, protocol = settled(study, options), study.protocol
    questions = frame.questions_of(protocol.codebook(), options.merge)
    statistics = compute(
        frame.build(_tables(study, options, progress), questions),
        questions,
        resamples=options.resamples,
        seed=options.seed,
        # With some experiencers left out, an annotator who marked none of the others would vanish from the comparison.
        with_spans=protocol.experiencers == "marked" and not options.experiencer and options.labels == "raw",
        progress=lambda share, step: progress(int(100 * (READING_SHARE + (1 - READING_SHARE) * share)), 100, step),
    )
    return {
        "study": {"slug": study.slug, "title": protocol.title, "simulated": bool(study.simulated)},
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "options": asdict(options),
        "assignments_left_out": dict(Export(study, labels=options.labels).left_out()),
        **statistics,
    }


def _tables(study: Study, options: ReportOptions, progress: Progress) -> Iterator[Any]:
    import pandas as pd

    table, subject = Export(study, labels=options.labels).build(), study.protocol.subject
    done, total = 0, size(study, options)
    for chunk in table.chunks:
        done += len(chunk)
        progress(int(100 * READING_SHARE * done / max(total, done, 1)), 100, "Reading answers")
        rows = pd.DataFrame(chunk, columns=table.columns, dtype=object)
        if options.experiencer:
            rows = rows[(rows["experiencer"] == subject) == (options.experiencer == subject)]
        yield rows


def fingerprint(study: Study, labels: str) -> str:
    """Changes when an assignment starts or stops counting, and when answers are added, replaced or erased."""
    assignments = Export(study, labels=labels).assignments
    answers = Answer.objects.filter(assignment__in=assignments).aggregate(Count("pk"), Max("pk"))
    counted = list(assignments.order_by("pk").values_list("pk", flat=True))
    state = [FORMAT, study.protocol.title, study.protocol.codebook(), counted, answers]
    return blake2b(orjson.dumps(state), digest_size=16).hexdigest()


def current(study: Study, options: ReportOptions) -> Report | None:
    """The stored report that is up to date, if there is one."""
    options = settled(study, options)
    found = study.reports.filter(options=asdict(options), fingerprint=fingerprint(study, options.labels)).last()
    if found:
        _update_left_out(found)
    return found


def refresh(report: Report) -> bool:
    """Returns whether the report is still about the answers that count, and if so brings it up to date."""
    is_current = report.fingerprint == fingerprint(report.study, report.options["labels"])
    if is_current:
        _update_left_out(report)
    return is_current


def _update_left_out(report: Report) -> None:
    """People start and stop all the time, which changes no statistic and so needs no new report."""
    content = orjson.loads(report.content)
    left_out = dict(Export(report.study, labels=report.options["labels"]).left_out())
    if content["assignments_left_out"] != left_out:
        report.content = orjson.dumps(content | {"assignments_left_out": left_out}).decode()
        Report.objects.filter(pk=report.pk).update(content=report.content)


def store(study: Study, options: ReportOptions, progress: Progress = quietly) -> Report:
    options = settled(study, options)
    while True:
        # Taken first, so that answers which arrive meanwhile make the report look old rather than new.
        before, erasures = fingerprint(study, options.labels), erasures_in(study)
        content = orjson.dumps(build(study, options, progress)).decode()
        with transaction.atomic():
            lock(study.pk)
            # An erasure deletes the stored reports, and must not miss one that was being computed.
            if erasures_in(study) == erasures:
                report = study.reports.create(options=asdict(options), fingerprint=before, content=content)
                break
    study.reports.filter(pk__in=list(study.reports.order_by("-pk").values_list("pk", flat=True)[KEPT:])).delete()
    return report


def erasures_in(study: Study) -> set[tuple[int, str]]:
    return set(study.annotators.exclude(erased="").values_list("pk", "erased"))


def queue(study: Study, options: ReportOptions, user: Any) -> Job:
    arguments = {"study_id": study.pk, "options": asdict(settled(study, options))}
    key = f"report-{user.pk}-{blake2b(orjson.dumps(arguments), digest_size=16).hexdigest()}"
    return enqueue(run_report, arguments, title=f"Report on {study}", user=user, key=key)


def run_report(progress: Progress, study_id: int, options: dict[str, Any]) -> dict[str, Any]:
    study, chosen = Study.objects.get(pk=study_id), ReportOptions(**options)
    report = current(study, chosen) or store(study, chosen, progress)
    progress(100, 100, "")
    return {"url": report.get_absolute_url(), "report": report.pk}
