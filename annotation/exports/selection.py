"""Which assignments an export holds."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Case, Count, F, QuerySet, Value, When
from django.utils import timezone

from annotation.models import COUNTED, Assignment, Status, Study
from annotation.seats import overdue

INCLUDE = ("counted", "all")


def with_standing(assignments: QuerySet[Assignment]) -> QuerySet[Any]:
    """Adds `standing`, which exports call `status`: "finished" if the answers count, or else why they do not."""
    return assignments.annotate(
        standing=Case(
            When(COUNTED, then=Value("finished")),
            When(review=Assignment.Review.EXCLUDED, then=Value("excluded")),
            When(status=Status.FINISHED, then=Value("failed_checks")),
            When(overdue(timezone.now()), then=Value("expired")),
            default=F("status"),
        )
    )


def raw_assignments(study: Study) -> QuerySet[Assignment]:
    return study.assignments.exclude(source=Assignment.Source.ADJUDICATED)


def included(study: Study, include: str = "counted") -> QuerySet[Assignment]:
    return raw_assignments(study) if include == "all" else raw_assignments(study).filter(COUNTED)


def left_out(study: Study) -> Counter[str]:
    """How many assignments the default export leaves out, by reason."""
    others = with_standing(raw_assignments(study).exclude(COUNTED))
    return Counter(dict(others.values_list("standing").annotate(Count("pk")).order_by("standing")))


def in_chunks(rows: QuerySet[Any, Any], size: int) -> Iterator[list[Any]]:
    """Rows that start with their primary key, in its order. Each chunk is a short query, so nothing stays locked."""
    last = 0
    while chunk := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        yield chunk
        last = chunk[-1][0]
