"""A researcher's decisions on assignments. None deletes an answer, and each is in the history."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal

from annotation import history
from annotation.models import COMPLETED, USABLE, Annotator, Assignment, Round, Seat, Status, Study
from annotation.people.redacting import names_around, without_any_ids, without_names
from annotation.review import assessing, profiles
from annotation.review.monitoring import UNDECIDED
from annotation.review.standing import raw_assignments, with_standing
from annotation.studies import lock
from annotation.work.seats import expire_leases, sit_down_again
from partwise.bulk import batched
from partwise.errors import Refused
from partwise.heavy.pieces import piece

Review = Assignment.Review
MAX_REASON = 1000
CHUNK = 900

# Sent with `round` and `count`, inside the transaction, when seats that were done are free again.
seats_reopened = Signal()

# For each standing but "finished".
WHY_UNCOUNTED = {
    "surplus": "it does not hold its seat, which was reopened or went to someone else",
    "failed_checks": "it failed the attention checks",
    "held_back": "its annotator returned it, and nobody has accepted it since",
    "excluded": "it is excluded",
    "withdrawn": "the annotator withdrew",
}


class Decision(NamedTuple):
    """What came of a decision."""

    changed: bool
    counts: bool
    message: str


def decided(assignment: Assignment, changed: bool, what: str) -> Decision:
    standing = with_standing(Assignment.objects.filter(pk=assignment.pk)).get().standing
    if standing == "finished":
        return Decision(changed, True, f"{what} Its answers count.")
    reason = WHY_UNCOUNTED.get(standing, "it is not finished")
    return Decision(changed, False, f"{what} Its answers do not count, because {reason}.")


@contextmanager
def deciding(assignment: Assignment) -> Iterator[Study]:
    """Lock the study, and read the assignment again: its annotator may just have moved on."""
    with transaction.atomic():
        study = lock(assignment.study_id)
        assignment.refresh_from_db()
        yield study


def accept(assignment: Assignment, user: User | None) -> Decision:
    """Accepted answers count despite failed checks. A surplus finisher gets their seat, if free."""
    with deciding(assignment) as study:
        if assignment.status not in COMPLETED:
            raise Refused(f"{assignment} is not finished, so it cannot be accepted.")
        done = []
        if set_review(assignment, Review.ACCEPTED):
            done.append(f"Accepted assignment {assignment.pk}.")
        done += take_free_seat(assignment, study)
        return recorded(assignment, user, done, f"{assignment} was accepted already.")


def recorded(assignment: Assignment, user: User | None, done: list[str], why_not: str) -> Decision:
    """`done` has a sentence for each change."""
    for change in done:
        history.record(user, assignment.study, change, assignment)
    return decided(assignment, bool(done), " ".join(done) or f"Nothing changed. {why_not}")


def accept_unremarkable(study: Study, round: Round | None, user: User | None) -> int:
    """Accept all that are undecided, usable as they are, and have no flag. Returns how many.

    These count with or without it, and each is a decision of its own, so it goes in pieces.
    """
    count = 0
    for some in batched(unremarkable(study, round), CHUNK):
        with piece():
            lock(study.pk)
            still_waiting = Assignment.objects.filter(UNDECIDED, USABLE, pk__in=some)
            ids = list(still_waiting.order_by("pk").values_list("pk", flat=True))
            still_waiting.update(review=Review.ACCEPTED)
            messages = {pk: f"Accepted assignment {pk}." for pk in ids}
            history.record_many(user, study, Assignment, messages)
        count += len(ids)
    return count


def unremarkable(study: Study, round: Round | None) -> list[int]:
    """Without work that has no flag only because nothing has looked at it yet."""
    assessment = assessing.refresh(study).assessment
    if assessment is None:
        raise Refused("Nothing was accepted, since the flags are still being worked out.")
    assignments = round.assignments.all() if round else raw_assignments(study)
    flagged = profiles.flags(assignments)
    waiting = assignments.filter(UNDECIDED, USABLE, annotator__profile__isnull=False)
    ends = dict(waiting.values_list("pk", "ended_at"))
    # Asked last, so that it covers all that was read.
    is_current = assessment.fingerprint == assessing.fingerprint(study)
    assessed = (pk for pk, end in ends.items() if is_current or (end and end < assessment.as_of))
    return [pk for pk in assessed if pk not in flagged]


def exclude(assignment: Assignment, reason: str, user: User | None) -> Decision:
    """The answers leave exports and statistics. The seat stays taken until it is reopened."""
    reason = " ".join(reason.replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON:
        raise Refused(f"Give a reason for the exclusion, in up to {MAX_REASON:,} characters.")
    reason = without_names(without_any_ids(reason), names_around(assignment.annotator_id))
    with deciding(assignment) as study:
        if not set_review(assignment, Review.EXCLUDED, reason):
            return Decision(False, False, f"Nothing changed. {assignment} was excluded already.")
        history.record(user, study, f"Excluded assignment {assignment.pk}: {reason}", assignment)
        return Decision(True, False, f"Excluded assignment {assignment.pk}.")


def hold_back(assignments: QuerySet[Assignment]) -> None:
    """Their annotators took the work back, so it waits for a decision. The study must be locked."""
    taken_back = assignments.filter(held_back=False)
    # Whoever accepted it did not know of this yet.
    taken_back.filter(review=Review.ACCEPTED).update(review="")
    taken_back.update(held_back=True)


def undo(assignment: Assignment, user: User | None) -> Decision:
    """Take back an acceptance or exclusion, and a reopening too while the seat is still free."""
    with deciding(assignment) as study:
        done = []
        if set_review(assignment, ""):
            done.append(f"Undid the decision on assignment {assignment.pk}.")
        done += take_free_seat(assignment, study)
        why_not = f"{assignment} has no decision that can be undone."
        return recorded(assignment, user, done, why_not)


def take_free_seat(assignment: Assignment, study: Study) -> list[str]:
    expire_leases(study.pk)
    if assignment.status != Status.SURPLUS or not sit_down_again(assignment):
        return []
    set_status(assignment, Status.FINISHED)
    return [f"Gave assignment {assignment.pk} its seat back."]


def reopen_seat(assignment: Assignment, user: User | None) -> Decision:
    """Make a finished assignment surplus. Its seat is free, or goes to another who finished."""
    with deciding(assignment) as study:
        if assignment.status != Status.FINISHED or assignment.seat_id is None:
            raise Refused(
                f"{assignment} is not the finished holder of a seat, so there is none to reopen."
            )
        message = f"Reopened the seat of assignment {assignment.pk}."
        if heir := vacate(assignment, Status.SURPLUS):
            message += f" It now counts assignment {heir.pk}, which had also finished."
        history.record(user, study, message, assignment)
        return Decision(True, False, message)


def vacate(holder: Assignment, status: str) -> Assignment | None:
    """Pass a finished holder's seat to the next usable surplus finisher, or free it.

    The study must be locked.
    """
    surplus = Assignment.objects.filter(USABLE, seat=holder.seat_id, status=Status.SURPLUS)
    # Whoever finished before the holder was passed over, or had this seat until it was reopened.
    heir = surplus.filter(ended_at__gte=holder.ended_at).order_by("ended_at").first()
    set_status(holder, status)
    if heir:
        set_status(heir, Status.FINISHED)
    else:
        Seat.objects.filter(assignments=holder).update(taken=False)
        seats_reopened.send(Round, round=holder.round, count=1)
    return heir


def vacate_all(holders: QuerySet[Assignment]) -> None:
    """Withdraw finished holders, of whom one member of a team can be thousands."""
    surplus = Assignment.objects.filter(seat=OuterRef("seat"), status=Status.SURPLUS)
    for holder in holders.filter(Exists(surplus)):
        vacate(holder, Status.WITHDRAWN)
    by_round = Counter(holders.values_list("round", flat=True))
    Seat.objects.filter(pk__in=holders.values("seat")).update(taken=False)
    holders.update(status=Status.WITHDRAWN)
    for round in Round.objects.filter(pk__in=by_round):
        seats_reopened.send(Round, round=round, count=by_round[round.pk])


@transaction.atomic
def set_blocked(annotator: Annotator, blocked: bool, user: User | None) -> bool:
    """A blocked annotator may finish, and gets no further seat. Returns whether this is new."""
    study = lock(annotator.study_id)
    annotator.blocked = blocked
    if not study.annotators.filter(pk=annotator.pk, blocked=not blocked).update(blocked=blocked):
        return False
    action = "Blocked" if blocked else "Unblocked"
    history.record(user, study, f"{action} annotator {annotator}.", annotator)
    return True


def set_review(assignment: Assignment, review: str, reason: str = "") -> bool:
    """Returns whether anything changed."""
    changed = (assignment.review, assignment.review_reason) != (review, reason)
    assignment.review = review
    assignment.review_reason = reason
    assignment.save(update_fields=["review", "review_reason"])
    return changed


def set_status(assignment: Assignment, status: str) -> None:
    assignment.status = status
    assignment.save(update_fields=["status"])
