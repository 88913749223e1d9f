"""Tables about assignments rather than parts."""

from collections.abc import Iterator

from django.db.models import Count, Q, QuerySet

from annotation.exports.selection import in_chunks, with_standing
from annotation.exports.table import Row, Table
from annotation.models import Assignment, Check
from annotation.protocols.questions import as_posted

CHUNK = 2000
WHO = {"assignment": "pk", "annotator": "annotator__pseudonym", "round": "round__number", "batch": "batch__number"}


def assignments_table(assignments: QuerySet[Assignment]) -> Table:
    attention = Q(checks__kind=Check.Kind.ATTENTION)
    counted = with_standing(assignments).annotate(
        checks_passed=Count("checks", filter=attention & Q(checks__passed=True)),
        checks_failed=Count("checks", filter=attention & Q(checks__passed=False)),
    )
    plain = ("source", "arm", "checks_passed", "checks_failed", "review", "review_reason")
    fields = WHO | {"status": "standing"} | {name: name for name in plain}

    def chunks() -> Iterator[list[Row]]:
        for chunk in in_chunks(counted.values_list(*fields.values(), "started_at", "ended_at"), CHUNK):
            yield [(*row[:-2], *(time and time.isoformat(timespec="seconds") for time in row[-2:])) for row in chunk]

    return Table([*fields, "consented_at", "ended_at"], chunks())


def feedback_table(assignments: QuerySet[Assignment]) -> Table:
    written = assignments.exclude(feedback="").values_list(*WHO.values(), "feedback")
    return Table([*WHO, "feedback"], in_chunks(written, CHUNK))


def checks_table(assignments: QuerySet[Assignment]) -> Table:
    """One row for each question that a check, practice part or gold part expected an answer to."""
    who = [f"assignment__{field}" for field in WHO.values()]
    checks = Check.objects.filter(assignment__in=assignments)

    def chunks() -> Iterator[list[Row]]:
        for chunk in in_chunks(
            checks.values_list("pk", *who, "kind", "passed", "seconds", "expected", "values"), CHUNK
        ):
            yield [
                (*about, key, right, as_posted(values.get(key)))
                for _, *about, expected, values in chunk
                for key, right in expected.items()
            ]

    return Table([*WHO, "kind", "passed", "seconds", "question", "expected", "given"], chunks())
