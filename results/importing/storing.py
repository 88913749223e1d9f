"""Checked rows as the database takes them, and the assignments that they join."""

from collections import defaultdict
from typing import NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Assignment, Status, Study, new_token
from partwise.jsontext import to_json
from results.importing.rows import ADJUDICATED, Origin, Row

PROVENANCE = ("round", "batch", "assignment")
EXCLUDED = Assignment.Review.EXCLUDED.value
STATUSES = frozenset(Status.values)

Cell = str | float | None
# What the assignments of one piece of work share: the annotator, the source, the arms, the numbers.
Work = tuple[Cell, ...]


class State(NamedTuple):
    """The fields of an assignment that decide whether it counts."""

    status: str
    failed_checks: bool
    held_back: bool
    review: str


class Joined(NamedTuple):
    pk: int
    is_excluded: bool


ANSWER_FIELDS = (
    *("assignment", "text", "part", "experiencer"),
    *("values", "confidence", "prefilled", "changed", "seconds", "position"),
)
ASSIGNMENT_FIELDS = (
    *("study", "annotator", "source", "arm", "reveal", "provenance"),
    *State._fields,
    *("review_reason", "token", "stage", "ended_at"),
)


def as_answer(row: Row, assignment: int) -> tuple[Cell, ...]:
    changed = None if row.changed is None else to_json(row.changed)
    answer = (assignment, row.text, row.part, row.experiencer, to_json(row.values), row.confidence)
    return (*answer, row.prefilled, changed, row.seconds, row.position)


def as_assignment(study: Study, annotator: int, origin: Origin) -> tuple[Cell, ...]:
    numbers = {name: getattr(origin, name) for name in PROVENANCE}
    provenance = {name: number for name, number in numbers.items() if number is not None}
    work = (study.pk, annotator, origin.source, origin.arm, origin.reveal, to_json(provenance))
    state = state_of(origin)
    reason = "Excluded in the imported file." if state.review else ""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return (*work, *state, reason, new_token(), "end", now)


def state_of(origin: Origin) -> State:
    return State(
        status=origin.standing if origin.standing in STATUSES else Status.FINISHED.value,
        failed_checks=origin.standing == "failed_checks",
        held_back=origin.standing == "held_back",
        review=EXCLUDED if origin.standing == "excluded" else "",
    )


class Earlier:
    """Rows join the assignment that an earlier import made for the same work."""

    def __init__(self, assignments: QuerySet[Assignment]) -> None:
        self.by_work: dict[Work, list[tuple[int, State]]] = defaultdict(list)
        fields = ("pk", "annotator", "source", "arm", "reveal", "provenance", *State._fields)
        imported = assignments.filter(round=None).order_by("pk").values_list(*fields)
        for pk, annotator, source, arm, reveal, provenance, *state in imported.iterator():
            work = (annotator, source, arm, reveal, *map(provenance.get, PROVENANCE))
            self.by_work[work].append((pk, State(*state)))

    def find(self, annotator: int, origin: Origin) -> Joined | None:
        numbers = (origin.round, origin.batch, origin.assignment)
        work = (annotator, origin.source, origin.arm, origin.reveal, *numbers)
        for pk, stored in self.by_work.get(work, ()):
            if takes_rows_of(stored, origin):
                return Joined(pk, stored.review == EXCLUDED)
        return None


def takes_rows_of(stored: State, origin: Origin) -> bool:
    """A researcher's exclusion holds for more rows of the same work, whatever a file says."""
    wanted = state_of(origin)
    if stored.review == EXCLUDED:
        return origin.source != ADJUDICATED or wanted.review == EXCLUDED
    return stored._replace(review="") == wanted
