"""How an assignment was done, in four numbers. They are stored when it finishes, so that review reads no answers."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Any, NamedTuple

from annotation.models import Assignment
from annotation.protocols.questions.base import Shape
from annotation.protocols.schema import Protocol

# On fewer scales, the same point on each is no pattern.
FEWEST_SCALES = 3


class Measures(NamedTuple):
    pace: float | None
    unchanged: float | None
    flat: float | None


def measures_of(protocol: Protocol, answers: Sequence[tuple[Any, ...]]) -> Measures:
    """From each answer's (values, changed, seconds). Assignment's fields say what the measures mean."""
    scales = [question.key for question in protocol.part_questions if question.shape is Shape.NUMBER]
    times = [seconds for _, _, seconds in answers if seconds is not None]
    kept = [not changed for _, changed, _ in answers if changed is not None]
    points = [[values[key] for key in scales if values.get(key) is not None] for values, _, _ in answers]
    flat = [len(set(row)) == 1 for row in points if len(row) >= FEWEST_SCALES]
    return Measures(median(times) if times else None, fmean(kept) if kept else None, fmean(flat) if flat else None)


def measure(assignment: Assignment) -> None:
    assert assignment.round and assignment.ended_at
    answers = list(assignment.answers.values_list("values", "changed", "seconds"))
    duration = (assignment.ended_at - assignment.started_at).total_seconds()
    measures = measures_of(assignment.round.protocol, answers)
    Assignment.objects.filter(pk=assignment.pk).update(duration=duration, **measures._asdict())
