"""The opinions that are planned and not yet given."""

from collections import Counter, defaultdict

from django.db.models import Min

from annotation.models import Answer, Round, Seat, Status, Study
from annotation.review.standing import included


def coming_opinions(study: Study) -> Counter[int]:
    """By text, its free and held seats in rounds that are not closed."""
    running = study.rounds.exclude(status=Round.Status.CLOSED)
    free = Seat.objects.filter(round__in=running, taken=False)
    held = study.assignments.filter(round__in=running, status=Status.ACTIVE)
    coming = Counter[int]()
    for seats in (free, held):
        coming.update(seats.values_list("batch__placements__text", flat=True))
    return coming - given_elsewhere(study)


def given_elsewhere(study: Study) -> Counter[int]:
    """By text, the seats of unopened rounds for which an opinion has been imported since.

    Someone who collects answers with another tool plans here, and never opens the round.
    """
    unopened = study.rounds.filter(opened_at=None, planned_after__isnull=False)
    earliest = unopened.aggregate(earliest=Min("planned_after"))["earliest"]
    if earliest is None:
        return Counter()
    arrivals = imported_since(study, earliest)
    # The latest seats choose first, since fewer of the opinions came after them.
    seats = Seat.objects.filter(round__in=unopened).order_by("-round__planned_after")
    filled = Counter[int]()
    for text, planned_after in seats.values_list("batch__placements__text", "round__planned_after"):
        waiting = arrivals.get(text)
        if waiting and waiting[-1] > (planned_after or 0):
            waiting.pop()
            filled[text] += 1
    return filled


def imported_since(study: Study, answer: int) -> dict[int, list[int]]:
    """By text, the key of the first answer of each later opinion, the oldest first."""
    imported = Answer.objects.filter(assignment__in=included(study).filter(round=None))
    opinions = imported.values_list("text", "assignment__annotator").annotate(first=Min("pk"))
    found = defaultdict(list)
    for text, _, first in opinions.filter(first__gt=answer).order_by("first"):
        found[text].append(first)
    return found
