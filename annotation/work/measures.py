"""How an assignment was done. It is stored at the end, so that review reads no answers."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.models import Answer, Assignment
from annotation.protocols.questions.base import Shape, Value
from annotation.protocols.schema import Protocol
from partwise.prepared import prepared

# On fewer scales, the same point on each is no pattern.
FEWEST_SCALES = 3


class Measures(NamedTuple):
    pace: float | None
    unchanged: float | None
    flat: float | None


# An answer's values, the keys that changed, and its seconds.
Given = tuple[Mapping[str, Value], Sequence[str] | None, float | None]


def measures_of(protocol: Protocol, answers: Iterable[Given]) -> Measures:
    """Assignment's fields say what the measures mean."""
    scales = [each.key for each in protocol.part_questions if each.shape is Shape.NUMBER]
    times, kept, flat = [], [], []
    for values, changed, seconds in answers:
        if seconds is not None:
            times.append(seconds)
        if changed is not None:
            kept.append(not changed)
        points = [values[key] for key in scales if values.get(key) is not None]
        if len(points) >= FEWEST_SCALES:
            flat.append(points.count(points[0]) == len(points))
    return Measures(
        pace=median(times) if times else None,
        unchanged=fmean(kept) if kept else None,
        flat=fmean(flat) if flat else None,
    )


def measure(assignment: Assignment) -> None:
    """Sets its duration and its measures, and does not save them."""
    assert assignment.round and assignment.ended_at
    answers = answers_of(assignment.pk)
    elapsed = (assignment.ended_at - assignment.started_at).total_seconds()
    # The clock may have been set back meanwhile.
    is_known = elapsed >= 0 and all(seconds is not None for _, _, seconds in answers)
    assignment.duration = elapsed if is_known else None
    assignment.pace, assignment.unchanged, assignment.flat = measures_of(
        assignment.round.protocol, answers
    )


@prepared
def answers_of(assignment_id: int) -> QuerySet[Answer, Given]:
    answers = Answer.objects.filter(assignment=assignment_id)
    return answers.values_list("values", "changed", "seconds")
