"""Who holds which seat. Every change here happens under the study's lock."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import MAY_CONTINUE, Annotator, Assignment, Check, Round, Seat, Status, Study
from annotation.people import admission, identities
from annotation.people.admission import NoSeat, Person, Visitor
from annotation.studies import admit, lock
from annotation.work.arms import choose_reveal
from annotation.work.choosing import choose_arm, choose_layout, choose_seat, first_stage
from annotation.work.measures import Measures, measure
from partwise.errors import Refused
from partwise.prepared import insert, prepared
from partwise.statements import write
from partwise.turns import turn

# In plain SQL, since each arrival runs it while the others wait.
TAKE = "UPDATE annotation_seat SET taken = true WHERE id = %s"


@turn()
@transaction.atomic
def take_seat(round: Round, visitor: Visitor, *, now: datetime | None = None) -> Assignment:
    """Seat someone who has consented, or raise NoSeat. Asking again returns the same assignment."""
    study = lock(round.study_id)
    person = admission.recognise(round, visitor.outside_id)
    if earlier := admission.own_assignment(round, visitor, person):
        return earlier
    return seat_person(study, round, person, visitor, now=now)


def seat_person(
    study: Study,
    round: Round,
    person: Person,
    visitor: Visitor,
    *,
    simulated: bool = False,
    now: datetime | None = None,
) -> Assignment:
    """Raises NoSeat. `study` must be locked, in a transaction that this exception undoes."""
    now = now or timezone.now()
    (terms,) = current_terms(round.pk, now)
    round.status, round.lease_minutes, round.by_invitation, have_leases_lapsed = terms
    if round.status != Round.Status.OPEN:
        raise NoSeat("not_open")
    try:
        admit(study, simulated=simulated)
    except Refused:
        raise NoSeat("not_open") from None
    if have_leases_lapsed:
        expire_leases(study.pk, now)
    admission.check_may_sit(round, person)
    seat = choose_seat(round, person)
    if seat is None:
        raise admission.why_no_seat(round)
    mark_taken(seat.pk)
    layout = choose_layout(round, seat, person.annotator)
    assignment = Assignment(
        study=study,
        annotator=enrol(study, person, visitor.outside_id),
        round=round,
        batch_id=seat.batch_id,
        seat=seat,
        source=Assignment.Source.SIMULATED if simulated else Assignment.Source.ANNOTATOR,
        arm=choose_arm(round, seat),
        layout=layout._asdict(),
        reveal=choose_reveal(round, seat, person.annotator),
        stage=first_stage(layout),
        session_id=visitor.session_id,
        browser=visitor.browser,
        started_at=now,
        expires_at=now + timedelta(minutes=round.lease_minutes),
        shown_at=now.timestamp(),
    )
    return insert(assignment)


@prepared
def current_terms(round_id: int, now: datetime) -> QuerySet[Round, tuple[str, float, bool, bool]]:
    lapsed = Assignment.objects.filter(overdue(now), study=OuterRef("study"))
    terms = ("status", "lease_minutes", "by_invitation")
    return Round.objects.filter(pk=round_id).values_list(*terms, Exists(lapsed))


def mark_taken(seat_id: int) -> None:
    write(TAKE, seat_id)


def enrol(study: Study, person: Person, outside_id: str) -> Annotator:
    if person.annotator is None:
        return insert(Annotator(study=study, outside_id=outside_id))
    if outside_id and not person.annotator.outside_id:
        identities.claim(person.annotator, outside_id)
    return person.annotator


def overdue(now: datetime) -> Q:
    return Q(status=Status.ACTIVE, expires_at__lte=now)


def has_free_seat(round: Round) -> bool:
    lapsed = Assignment.objects.filter(overdue(timezone.now()), study=round.study_id, round=round)
    return bool(admission.first_seat_for(round, Person())) or lapsed.exists()


def expire_leases(study_id: int, now: datetime | None = None) -> None:
    """Free the seats whose lease has run out. Whoever needs the truth calls this, not a worker."""
    now = now or timezone.now()
    if any_lapsed(study_id, now):
        with transaction.atomic():
            lock(study_id)
            unseat(Assignment.objects.filter(overdue(now), study=study_id), Status.EXPIRED)


@prepared
def any_lapsed(study_id: int, now: datetime) -> QuerySet[Assignment, tuple[int]]:
    return Assignment.objects.filter(overdue(now), study=study_id).values_list("pk")[:1]


def unseat(holders: QuerySet[Assignment], status: str) -> None:
    for pk, seat in holders.select_for_update().values_list("pk", "seat"):
        Assignment.objects.filter(pk=pk).update(status=status)
        Seat.objects.filter(pk=seat).update(taken=False)


@transaction.atomic
def release(assignment: Assignment, status: str) -> None:
    """End an unfinished assignment's hold, as withdrawn, screened out, returned or expired."""
    lock(assignment.study_id)
    unfinished = Assignment.objects.filter(pk=assignment.pk, status__in=MAY_CONTINUE)
    unseat(unfinished.filter(status=Status.ACTIVE), Status.EXPIRED)
    unfinished.update(status=status, ended_at=None if status in MAY_CONTINUE else timezone.now())
    assignment.refresh_from_db()


def sit_down_again(assignment: Assignment) -> bool:
    """Give someone who lost their seat a free one on their batch, their own if it is free.

    The study must be locked, and the caller makes the assignment active or finished.
    """
    on_batch = Seat.objects.filter(batch=assignment.batch_id)
    free = list(on_batch.filter(taken=False).values_list("pk", flat=True))
    if not free:
        return False
    if assignment.seat_id not in free:
        assignment.seat_id = min(free)
        assignment.save(update_fields=["seat"])
    assert assignment.seat_id
    mark_taken(assignment.seat_id)
    return True


@transaction.atomic
def renew(assignment_id: int, study_id: int) -> bool:
    """Start the lease anew for someone who has come back. Returns whether they hold a seat."""
    lock(study_id)
    expire_leases(study_id)
    assignment = Assignment.objects.select_related("round").get(pk=assignment_id)
    if assignment.round is None or assignment.status not in MAY_CONTINUE:
        return False
    has_seat = assignment.status == Status.ACTIVE
    if not has_seat and not admission.holds_a_seat(assignment.annotator_id):
        has_seat = sit_down_again(assignment)
    if not has_seat:
        return False
    assignment.status = Status.ACTIVE
    assignment.expires_at = timezone.now() + timedelta(minutes=assignment.round.lease_minutes)
    assignment.save(update_fields=["status", "expires_at"])
    return True


def finish(assignment: Assignment, now: datetime) -> None:
    """Record the end of a batch. The study must be locked."""
    assignment.failed_checks = has_failed_checks(assignment)
    has_seat = assignment.status == Status.ACTIVE or win_seat_back(assignment)
    assignment.status = Status.FINISHED if has_seat else Status.SURPLUS
    assignment.ended_at = now
    measure(assignment)
    assignment.save(
        update_fields=["status", "failed_checks", "ended_at", "duration", *Measures._fields]
    )


def has_failed_checks(assignment: Assignment) -> bool:
    assert assignment.round
    results = [passed for (passed,) in attention_results(assignment.pk)]
    passed_none = bool(results) and not any(results)
    return passed_none or results.count(False) > assignment.round.protocol.checks.failures_allowed


@prepared
def attention_results(assignment_id: int) -> QuerySet[Check, tuple[bool | None]]:
    checks = Check.objects.filter(assignment=assignment_id, kind=Check.Kind.ATTENTION)
    return checks.values_list("passed")


def win_seat_back(late: Assignment) -> bool:
    """A seat counts whoever finishes first, unless their work is not going to be used.

    A replacement who is still working loses it only if the batch has no other.
    """
    if late.failed_checks or late.held_back or late.review == Assignment.Review.EXCLUDED:
        return False
    if sit_down_again(late):
        return True
    unseat(Assignment.objects.filter(seat=late.seat_id, status=Status.ACTIVE), Status.REPLACED)
    return sit_down_again(late)
