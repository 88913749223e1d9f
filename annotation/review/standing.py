"""Which assignments an export holds."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict

from django.db.models import Case, Count, F, QuerySet, Value, When
from django.utils import timezone

from annotation.models import COUNTED, Assignment, Status, Study
from annotation.work.seats import overdue

if TYPE_CHECKING:
    from django_stubs_ext import WithAnnotations

INCLUDE = ("counted", "all")
STANDINGS = (*Status.values, "excluded", "failed_checks", "held_back")


class Standing(TypedDict):
    standing: str


def with_standing(
    assignments: QuerySet[Assignment],
) -> "QuerySet[WithAnnotations[Assignment, Standing]]":
    """Adds `standing`, the `status` of exports: "finished" if the answers count, or why not."""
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


def included(study: Study) -> QuerySet[Assignment]:
    """Those that the default export holds."""
    return raw_assignments(study).filter(COUNTED)


def not_counted(assignments: QuerySet[Assignment]) -> Counter[str]:
    """How many of them an export leaves out, by reason."""
    others = with_standing(assignments.exclude(COUNTED))
    return Counter(dict(others.values_list("standing").annotate(Count("pk")).order_by("standing")))


def in_words(reasons: Mapping[str, int]) -> str:
    """Such as "3 (1 excluded, 2 failed checks)"."""
    each = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in reasons.items())
    return f"{sum(reasons.values()):,} ({each})" if reasons else "0"
