"""Who holds which seat. Every change here happens under the study's lock."""

import random
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from annotation.models import HOLDING, MAY_CONTINUE, Annotator, Assignment, Check, Placement, Round, Seat, Status
from annotation.studies import admit, lock
from annotation.work.arms import choose_reveal
from annotation.work.layout import Layout, draw_layout
from annotation.work.measures import measure
from partwise.errors import Refused


class NoSeat(Exception):
    """`reason` is one of: not_open, full, blocked, busy, id_in_use."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Visitor(NamedTuple):
    outside_id: str = ""
    session_id: str = ""
    browser: str = ""


def own_assignment(round: Round, visitor: Visitor) -> Assignment | None:
    """The visitor's assignment in this round. An ID is no secret, so the session or the browser must match too."""
    if not visitor.outside_id:
        return None
    annotator = Annotator.objects.filter(study=round.study_id, outside_id=visitor.outside_id)
    found = round.assignments.filter(annotator__in=annotator).first()
    if found is None:
        return None
    proofs = [(visitor.session_id, found.session_id), (visitor.browser, found.browser)]
    if any(given and constant_time_compare(given, stored) for given, stored in proofs):
        return found
    raise NoSeat("id_in_use")


def started_in_browser(round: Round, visitor: Visitor) -> Assignment | None:
    """The latest assignment of this round that the visitor's browser began, whoever was using it."""
    if not visitor.browser:
        return None
    return round.assignments.filter(browser=visitor.browser).order_by("pk").last()


@transaction.atomic
def take_seat(round: Round, visitor: Visitor, *, simulated: bool = False, now: datetime | None = None) -> Assignment:
    """Seat someone who has consented, or raise NoSeat. Asking again returns the same assignment."""
    study = lock(round.study_id)
    now, outside_id = now or timezone.now(), visitor.outside_id
    if earlier := own_assignment(round, visitor):
        return earlier
    round.refresh_from_db(fields=["status", "lease_minutes"])
    if round.status != Round.Status.OPEN:
        raise NoSeat("not_open")
    try:
        admit(study, simulated=simulated)
    except Refused:
        raise NoSeat("not_open") from None
    expire_leases(study.pk, now)
    annotator = study.annotators.filter(outside_id=outside_id).first() if outside_id else None
    if annotator and annotator.blocked:
        raise NoSeat("blocked")
    if annotator and annotator.assignments.filter(status=Status.ACTIVE).exists():
        raise NoSeat("busy")
    seat = choose_seat(round, outside_id)
    if seat is None:
        raise NoSeat("full")
    Seat.objects.filter(pk=seat.pk).update(taken=True)
    layout = choose_layout(round, seat, annotator)
    return Assignment.objects.create(
        study=study,
        annotator=annotator or Annotator.objects.create(study=study, outside_id=outside_id),
        round=round,
        batch_id=seat.batch_id,
        seat=seat,
        source=Assignment.Source.SIMULATED if simulated else Assignment.Source.ANNOTATOR,
        arm=choose_arm(round, seat),
        layout=layout._asdict(),
        reveal=choose_reveal(round, seat, annotator),
        stage="before" if "before" in layout.questionnaire else "instructions",
        session_id=visitor.session_id,
        browser=visitor.browser,
        started_at=now,
        expires_at=now + timedelta(minutes=round.lease_minutes),
        shown_at=now.timestamp(),
    )


def choose_seat(round: Round, outside_id: str) -> Seat | None:
    free = round.seats.filter(taken=False).select_related("batch").order_by("pk")
    # Within a study a text is in one batch only, but another study may use the same corpus.
    elsewhere = Assignment.objects.filter(annotator__outside_id=outside_id).exclude(study=round.study_id)
    if outside_id and (batches := list(elsewhere.values_list("batch", flat=True))):
        seen = Placement.objects.filter(batch__in=batches).values("text")
        free = free.exclude(batch__in=Placement.objects.filter(study=round.study_id, text__in=seen).values("batch"))
    if round.paired:
        # The fullest batch first, so that stopping early leaves complete pairs.
        started = free.filter(batch__seats__taken=True).annotate(partners=Count("batch__seats"))
        return started.order_by("-partners", "pk").first() or free.first()
    return free.first()


def has_had_a_batch(annotator: Annotator) -> bool:
    return annotator.assignments.filter(round__isnull=False).exists()


def choose_layout(round: Round, seat: Seat, annotator: Annotator | None) -> Layout:
    """Nobody sees a text twice, so only someone's first batch in a study has the gold texts."""
    placed = Placement.objects.filter(batch=seat.batch_id).order_by("position")
    lengths = list(placed.values_list("text__part_count", flat=True))
    earlier = Assignment.objects.filter(batch=seat.batch_id).count()
    seed = f"{round.seed}:{round.number}:{seat.batch.number}:{earlier}"
    is_first = annotator is None or not has_had_a_batch(annotator)
    answered = list(annotator.questionnaires.values_list("when", flat=True)) if annotator else []
    return draw_layout(round.protocol, lengths, gold=is_first, seed=seed, answered=answered)


def choose_arm(round: Round, seat: Seat) -> str:
    prefill = round.protocol.prefill
    if prefill != "random":
        return Assignment.Arm.PREFILL if prefill == "always" else Assignment.Arm.BLANK
    holders = round.assignments.filter(status__in=HOLDING)
    # Partners share an arm, or agreement could not be compared between the arms.
    if partner := holders.filter(batch=seat.batch_id).values_list("arm", flat=True).first():
        return partner
    sizes = Counter(dict(holders.values_list("arm").annotate(Count("batch", distinct=True))))
    arms = random.Random(f"{round.seed}:{round.number}:{seat.batch.number}").sample(Assignment.Arm.values, 2)
    return min(arms, key=sizes.__getitem__)


def overdue(now: datetime) -> Q:
    return Q(status=Status.ACTIVE, expires_at__lte=now)


def has_free_seat(round: Round) -> bool:
    lapsed = Assignment.objects.filter(overdue(timezone.now()), study=round.study_id, round=round)
    return round.seats.filter(taken=False).exists() or lapsed.exists()


def expire_leases(study_id: int, now: datetime | None = None) -> None:
    """Free the seats whose lease has run out. Whoever needs the true state calls this, so no worker has to."""
    lapsed = Assignment.objects.filter(overdue(now or timezone.now()), study=study_id)
    if lapsed.exists():
        with transaction.atomic():
            lock(study_id)
            unseat(lapsed, Status.EXPIRED)


def unseat(holders: QuerySet[Assignment], status: str) -> None:
    for pk, seat in holders.select_for_update().values_list("pk", "seat"):
        Assignment.objects.filter(pk=pk).update(status=status)
        Seat.objects.filter(pk=seat).update(taken=False)


@transaction.atomic
def release(assignment: Assignment, status: str) -> None:
    """End an unfinished assignment's hold on its seat, as withdrawn, screened out, returned or expired."""
    lock(assignment.study_id)
    unfinished = Assignment.objects.filter(pk=assignment.pk, status__in=MAY_CONTINUE)
    unseat(unfinished.filter(status=Status.ACTIVE), Status.EXPIRED)
    unfinished.update(status=status, ended_at=None if status in MAY_CONTINUE else timezone.now())
    assignment.refresh_from_db()


def finish(assignment: Assignment, now: datetime) -> None:
    """Record the end of a batch. The study must be locked.

    A seat counts whoever finishes first, so a late finisher takes it back from a replacement who is still working,
    unless their own work is not going to be used.
    """
    results = list(assignment.checks.filter(kind=Check.Kind.ATTENTION).values_list("passed", flat=True))
    allowed = assignment.round.protocol.checks.failures_allowed if assignment.round else 0
    assignment.failed_checks = results.count(False) > allowed or (bool(results) and not any(results))
    if assignment.status != Status.ACTIVE:
        on_seat = Assignment.objects.filter(seat=assignment.seat_id)
        doubtful = assignment.failed_checks or assignment.held_back
        usable = not doubtful and assignment.review != Assignment.Review.EXCLUDED
        if usable and not on_seat.filter(status=Status.FINISHED).exists():
            unseat(on_seat.filter(status=Status.ACTIVE), Status.REPLACED)
            Seat.objects.filter(assignments=assignment).update(taken=True)
            assignment.status = Status.ACTIVE
    assignment.status = Status.FINISHED if assignment.status == Status.ACTIVE else Status.SURPLUS
    assignment.ended_at = now
    assignment.save(update_fields=["status", "failed_checks", "ended_at"])
    measure(assignment)
