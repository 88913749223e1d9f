"""Reading the annotators' profiles. `assessing.refresh` brings them up to date first."""

from django.db.models import F, OrderBy, QuerySet

from annotation.models import COMPLETED, Annotator, Assignment
from annotation.review import quality
from annotation.review.quality import Flag

RELIABILITY = F("profile__reliability")
MARGIN = F("profile__reliability_margin")
# Someone about whom little is known comes first in neither order of reliability.
ORDERS: dict[str, list[str | OrderBy]] = {
    "name": ["pseudonym"],
    "work": [F("profile__answers").desc(nulls_last=True), "pk"],
    "fastest": [F("profile__pace").asc(nulls_last=True), "pk"],
    "best": [
        (RELIABILITY - MARGIN).desc(nulls_last=True),
        (F("profile__gold_asked") - F("profile__gold_passed")).asc(nulls_last=True),
        F("profile__answers").desc(nulls_last=True),
        "pk",
    ],
    "worst": [(RELIABILITY + MARGIN).asc(nulls_last=True), "pk"],
}


def flagged(annotators: QuerySet[Annotator]) -> QuerySet[Annotator]:
    return annotators.filter(profile__flags__0__isnull=False)


def flags(assignments: QuerySet[Assignment]) -> dict[int, list[Flag]]:
    """Each assignment's own flags, and its annotator's. Those that have none are left out."""
    found = quality.flags(assignments)
    theirs = assignments.filter(status__in=COMPLETED, annotator__profile__flags__0__isnull=False)
    for pk, round, of_person in theirs.values_list("pk", "round", "annotator__profile__flags"):
        said = {flag.name for flag in found.get(pk, [])}
        if round:
            said.add(quality.HURRIES)  # Their own round and arm are the fairer comparison.
        for flag in of_person:
            if flag["name"] not in said:
                found.setdefault(pk, []).append(Flag(**flag))
    return found
