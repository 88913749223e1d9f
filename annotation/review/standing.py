"""Which assignments an export holds."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import Case, Count, F, QuerySet, Value, When
from django.utils import timezone

from annotation.models import COUNTED, Assignment, Status, Study
from annotation.work.seats import overdue

INCLUDE = ("counted", "all")
STANDINGS = (*Status.values, "excluded", "failed_checks", "held_back")


def with_standing(assignments: QuerySet[Assignment]) -> QuerySet[Any]:
    """Adds `standing`, which exports call `status`: "finished" if the answers count, or else why they do not."""
    return assignments.annotate(
        standing=Case(
            When(COUNTED, then=Value("finished")),
            When(review=Assignment.Review.EXCLUDED, then=Value("excluded")),
            When(status=Status.FINISHED, held_back=True, then=Value("held_back")),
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
    return not_counted(raw_assignments(study))


def not_counted(assignments: QuerySet[Assignment]) -> Counter[str]:
    others = with_standing(assignments.exclude(COUNTED))
    return Counter(dict(others.values_list("standing").annotate(Count("pk")).order_by("standing")))


def in_words(reasons: Mapping[str, int]) -> str:
    """Such as "3 (1 excluded, 2 failed checks)"."""
    each = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in reasons.items())
    return f"{sum(reasons.values()):,} ({each})" if reasons else "0"
