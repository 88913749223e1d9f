"""A researcher's decisions on assignments. None deletes an answer, and each is recorded in the study's history."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from annotation import history, quality
from annotation.exports.selection import raw_assignments
from annotation.models import COMPLETED, USABLE, Annotator, Assignment, Round, Seat, Status, Study
from annotation.monitoring import UNDECIDED
from annotation.redacting import without_any_ids
from annotation.seats import expire_leases
from annotation.studies import lock
from partwise.errors import Refused

Review = Assignment.Review
MAX_REASON = 1000
CHUNK = 900

# Sent with `round` and `count`, inside the transaction, when seats that were done are free again.
seats_reopened = Signal()


@contextmanager
def deciding(assignment: Assignment) -> Iterator[Study]:
    with transaction.atomic():
        study = lock(assignment.study_id)
        assignment.refresh_from_db()
        yield study


def accept(assignment: Assignment, user: Any) -> None:
    """Accepted answers count even if the attention checks failed. A surplus finisher gets their seat, if it is free."""
    with deciding(assignment) as study:
        if assignment.status not in COMPLETED:
            raise Refused(f"{assignment} is not finished, so it cannot be accepted.")
        if set_review(assignment, Review.ACCEPTED):
            history.record(user, study, f"Accepted assignment {assignment.pk}.", assignment)
        take_free_seat(assignment, study, user)


@transaction.atomic
def accept_unremarkable(study: Study, round: Round | None, user: Any) -> int:
    """Accept all that are finished and undecided, passed their checks and have no flag. Returns how many."""
    lock(study.pk)
    assignments = round.assignments.all() if round else raw_assignments(study)
    flagged = quality.flags(assignments)
    waiting = assignments.filter(UNDECIDED, failed_checks=False).values_list("pk", flat=True)
    ids = [pk for pk in waiting if pk not in flagged]
    for start in range(0, len(ids), CHUNK):
        Assignment.objects.filter(pk__in=ids[start : start + CHUNK]).update(review=Review.ACCEPTED)
    history.record_many(user, study, Assignment, {pk: f"Accepted assignment {pk}." for pk in ids})
    return len(ids)


def exclude(assignment: Assignment, reason: str, user: Any) -> None:
    """The answers leave exports and statistics. The seat stays taken until it is reopened."""
    reason = " ".join(reason.replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON:
        raise Refused(f"Give a reason for the exclusion, in up to {MAX_REASON:,} characters.")
    reason = without_any_ids(reason)
    with deciding(assignment) as study:
        if set_review(assignment, Review.EXCLUDED, reason):
            history.record(user, study, f"Excluded assignment {assignment.pk}: {reason}", assignment)


def undo(assignment: Assignment, user: Any) -> None:
    """Take back an acceptance or exclusion, and a reopening too while the seat is still free."""
    with deciding(assignment) as study:
        if set_review(assignment, ""):
            history.record(user, study, f"Undid the decision on assignment {assignment.pk}.", assignment)
        take_free_seat(assignment, study, user)


def take_free_seat(assignment: Assignment, study: Study, user: Any) -> None:
    expire_leases(study.pk)
    free = Seat.objects.filter(assignments=assignment, taken=False)
    if assignment.status == Status.SURPLUS and free.update(taken=True):
        set_status(assignment, Status.FINISHED)
        history.record(user, study, f"Gave assignment {assignment.pk} its seat back.", assignment)


def reopen_seat(assignment: Assignment, user: Any) -> bool:
    """Make a finished assignment surplus. Returns whether the seat is free, or went to someone who also finished."""
    with deciding(assignment) as study:
        if assignment.status != Status.FINISHED or assignment.seat_id is None:
            raise Refused(f"{assignment} is not the finished holder of a seat, so there is none to reopen.")
        heir = vacate(assignment, Status.SURPLUS)
        outcome = f" It now counts assignment {heir.pk}, which had also finished." if heir else ""
        history.record(user, study, f"Reopened the seat of assignment {assignment.pk}.{outcome}", assignment)
        return heir is None


def vacate(holder: Assignment, status: str) -> Assignment | None:
    """Pass a finished holder's seat to the next usable surplus finisher, or free it. The study must be locked."""
    # Whoever finished before the holder has been passed over already, or had this seat until it was reopened.
    later = Assignment.objects.filter(seat=holder.seat_id, status=Status.SURPLUS, ended_at__gte=holder.ended_at)
    heir = later.filter(USABLE).order_by("ended_at").first()
    set_status(holder, status)
    if heir:
        set_status(heir, Status.FINISHED)
    else:
        Seat.objects.filter(assignments=holder).update(taken=False)
        seats_reopened.send(Round, round=holder.round, count=1)
    return heir


def set_blocked(annotator: Annotator, blocked: bool, user: Any) -> None:
    """A blocked annotator gets no further seat in the study, and may finish the one that they hold."""
    with transaction.atomic():
        study = lock(annotator.study_id)
        annotator.blocked = blocked
        if study.annotators.filter(pk=annotator.pk, blocked=not blocked).update(blocked=blocked):
            history.record(user, study, f"{'Blocked' if blocked else 'Unblocked'} annotator {annotator}.", annotator)


def set_review(assignment: Assignment, review: str, reason: str = "") -> bool:
    """Returns whether anything changed."""
    changed = (assignment.review, assignment.review_reason) != (review, reason)
    assignment.review, assignment.review_reason = review, reason
    assignment.save(update_fields=["review", "review_reason"])
    return changed


def set_status(assignment: Assignment, status: str) -> None:
    assignment.status = status
    assignment.save(update_fields=["status"])
