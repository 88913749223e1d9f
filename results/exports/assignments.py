"""Tables about assignments rather than parts."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, QuerySet

from annotation.models import Assignment, Check
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import as_posted
from annotation.review.standing import in_chunks, with_standing
from results.exports.table import Kind, Row, Table

CHUNK = 1000
WHO = ("pk", "annotator__pseudonym", "round__number", "batch__number")
WHO_KINDS: dict[str, Kind] = {"assignment": "integer", "annotator": "text", "round": "integer", "batch": "integer"}
ASSIGNMENT_KINDS: dict[str, Kind] = {
    "status": "text",
    "source": "text",
    "arm": "text",
    "checks_passed": "integer",
    "checks_failed": "integer",
    "review": "text",
    "review_reason": "text",
    "consented_at": "text",
    "ended_at": "text",
}
CHECK_KINDS: dict[str, Kind] = {
    "kind": "text",
    "passed": "boolean",
    "seconds": "number",
    "question": "text",
    "expected": "list",
    "given": "choices",
}


def assignments_table(assignments: QuerySet[Assignment]) -> Table:
    fields = (*WHO, "standing", "source", "arm", "review", "review_reason", "started_at", "ended_at")

    def chunks() -> Iterator[list[Row]]:
        for chunk in in_chunks(with_standing(assignments).values_list(*fields), CHUNK):
            checks = Check.objects.filter(assignment__in=[row[0] for row in chunk], kind=Check.Kind.ATTENTION)
            results = {(pk, ok): n for pk, ok, n in checks.values_list("assignment", "passed").annotate(Count("pk"))}
            yield [
                (
                    *(pk, *about, source, arm or None, results.get((pk, True), 0), results.get((pk, False), 0)),
                    *(review or None, without_ids(reason)),
                    # An import has a time of its own, but nobody consented then.
                    *(moment(time if source in ("annotator", "simulated") else None) for time in (started, ended)),
                )
                for pk, *about, source, arm, review, reason, started, ended in chunk
            ]

    return Table(WHO_KINDS | ASSIGNMENT_KINDS, chunks(), assignments.count)


def moment(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds") if time else None


def feedback_table(assignments: QuerySet[Assignment]) -> Table:
    written = assignments.exclude(feedback="").values_list(*WHO, "feedback")
    chunks: Iterator[list[Row]] = (
        [(*who, without_ids(feedback)) for *who, feedback in chunk] for chunk in in_chunks(written, CHUNK)
    )
    return Table(WHO_KINDS | {"feedback": "text"}, chunks, written.count)


def checks_table(assignments: QuerySet[Assignment]) -> Table:
    """One row for each question that a check, practice part or gold part expected an answer to."""

    def chunks() -> Iterator[list[Row]]:
        for chunk in in_chunks(assignments.values_list(*WHO), CHUNK):
            who = {row[0]: row for row in chunk}
            checks = Check.objects.filter(assignment__in=list(who)).order_by("assignment", "position")
            found = checks.values_list("assignment", "kind", "passed", "seconds", "expected", "values")
            yield [
                (*who[pk], *about, key, right, None if values.get(key) is None else as_posted(values[key]))
                for pk, *about, expected, values in found
                for key, right in sorted(expected.items())
            ]

    return Table(WHO_KINDS | CHECK_KINDS, filter(None, chunks()))
