"""Tables about assignments rather than parts."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, QuerySet

from annotation.models import COLLECTED, Assignment, Check
from annotation.people.redacting import without_ids
from annotation.protocols.questions.base import as_posted
from annotation.review.standing import with_standing
from partwise.bulk import in_chunks
from results.exports.table import Kind, Row, Table

CHUNK = 1000
# The fields that every one of these tables starts with, and their columns.
WHO = ("pk", "annotator__pseudonym", "round__number", "batch__number")
WHO_KINDS: dict[str, Kind] = {
    "assignment": "integer",
    "annotator": "text",
    "round": "integer",
    "batch": "integer",
}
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
    "reveal": "text",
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
    return Table(WHO_KINDS | ASSIGNMENT_KINDS, assignment_rows(assignments), assignments.count)


def assignment_rows(assignments: QuerySet[Assignment]) -> Iterator[list[Row]]:
    fields = (
        "standing",
        "source",
        "arm",
        "review",
        "review_reason",
        "started_at",
        "ended_at",
        "reveal",
    )
    for chunk in in_chunks(with_standing(assignments).values_list(*WHO, *fields), CHUNK):
        results = attention_results([row[0] for row in chunk])
        rows: list[Row] = []
        for pk, *who, standing, source, arm, review, reason, started, ended, reveal in chunk:
            if source not in COLLECTED:
                started = ended = None  # An import has a time, but nobody consented then.
            state = (standing, source, arm or None)
            checks = (results[pk, True], results[pk, False])
            decision = (review or None, without_ids(reason))
            times = (moment(started), moment(ended))
            rows.append((pk, *who, *state, *checks, *decision, *times, reveal or None))
        yield rows


def attention_results(assignments: list[int]) -> Counter[tuple[int, bool | None]]:
    """How many checks there are, by assignment and whether they were passed."""
    checks = Check.objects.filter(assignment__in=assignments, kind=Check.Kind.ATTENTION)
    counts = checks.values_list("assignment", "passed").annotate(Count("pk"))
    return Counter({(pk, passed): count for pk, passed, count in counts})


def moment(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds") if time else None


def feedback_table(assignments: QuerySet[Assignment]) -> Table:
    written = assignments.exclude(feedback="")
    return Table(WHO_KINDS | {"feedback": "text"}, feedback_rows(written), written.count)


def feedback_rows(assignments: QuerySet[Assignment]) -> Iterator[list[Row]]:
    for chunk in in_chunks(assignments.values_list(*WHO, "feedback"), CHUNK):
        yield [(*who, without_ids(feedback)) for *who, feedback in chunk]


def checks_table(assignments: QuerySet[Assignment]) -> Table:
    """One row for each question that a check, practice part or gold part expected an answer to."""
    return Table(WHO_KINDS | CHECK_KINDS, check_rows(assignments))


def check_rows(assignments: QuerySet[Assignment]) -> Iterator[list[Row]]:
    fields = ("assignment", "kind", "passed", "seconds", "expected", "values")
    for chunk in in_chunks(assignments.values_list(*WHO), CHUNK):
        who = {row[0]: row for row in chunk}
        checks = Check.objects.filter(assignment__in=list(who)).order_by("assignment", "position")
        rows: list[Row] = []
        for pk, *outcome, expected, values in checks.values_list(*fields):
            for key, right in sorted(expected.items()):
                given = None if values.get(key) is None else as_posted(values[key])
                rows.append((*who[pk], *outcome, key, right, given))
        if rows:
            yield rows
