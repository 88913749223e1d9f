"""Who a visitor is, whether they may sit, and where.

Under the study's lock the answers hold. Without it they are a forecast, good enough for a page.
What these queries read grows with one person's own work, and never with the round.
"""

from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils.crypto import constant_time_compare

from annotation.models import Annotator, Answer, Assignment, Placement, Round, Seat, Status
from annotation.people import identities
from partwise.prepared import prepared


class NoSeat(Exception):
    """`reason` is a key of annotation.work.views.common.ENDINGS."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Visitor(NamedTuple):
    """What a request says about who made it."""

    outside_id: str = ""
    session_id: str = ""
    browser: str = ""


class Person(NamedTuple):
    """What is on record about someone."""

    # None if they are new to the study.
    annotator: Annotator | None = None
    # The ids of every annotator that is them, in this study and in others.
    selves: Collection[int] = ()

    @classmethod
    def of(cls, annotator: Annotator) -> "Person":
        return cls(annotator, [annotator.pk])


def recognise(round: Round, outside_id: str) -> Person:
    """Answers that were imported under the ID as a name are theirs too."""
    if not outside_id:
        return Person()
    selves = []
    for each in annotators_called(outside_id, round.study_id):
        if each.outside_id != outside_id:
            is_them = identities.could_be_a_name(outside_id)
        else:
            is_them = each.study_id == round.study_id or round.recruiter.has_global_ids
        if is_them:
            selves.append(each)
    here = [each for each in selves if each.study_id == round.study_id]
    annotator = max(here, key=lambda each: each.outside_id == outside_id, default=None)
    return Person(annotator, [each.pk for each in selves])


@prepared
def annotators_called(outside_id: str, study_id: int) -> QuerySet[Annotator]:
    by_name = Q(study=study_id, pseudonym=outside_id)
    return Annotator.objects.filter(Q(outside_id=outside_id) | by_name)


def own_assignment(round: Round, visitor: Visitor, person: Person) -> Assignment | None:
    """The one that this visit resumes. An ID is no secret, so the session or browser must match."""
    if person.annotator is None:
        return None
    # Asked for an order, SQLite would walk through the whole round.
    theirs = sorted(round.assignments.filter(annotator=person.annotator), key=lambda each: -each.pk)
    if not theirs:
        return None
    for assignment in theirs:
        if proves(visitor.session_id, assignment.session_id):
            return assignment
    # Each batch is paid through its own session. If an earlier one has none, this may be it.
    is_new_session = visitor.session_id and all(each.session_id for each in theirs)
    if is_new_session and most_batches(round) != 1:
        return None
    for assignment in theirs:
        if proves(visitor.browser, assignment.browser):
            return assignment
    raise NoSeat("id_in_use")


def proves(given: str, stored: str) -> bool:
    return bool(given) and constant_time_compare(given, stored)


def started_in_browser(round: Round, visitor: Visitor) -> Assignment | None:
    """The round's latest assignment that the visitor's browser began, whoever was using it."""
    if not visitor.browser:
        return None
    return round.assignments.filter(browser=visitor.browser).order_by("pk").last()


def most_batches(round: Round) -> int | None:
    """For one person in this round. None stands for no limit."""
    if round.protocol.batches_per_person:
        return round.protocol.batches_per_person
    return None if round.recruiter.has_regulars else 1


def is_welcome(round: Round, person: Person) -> bool:
    return not round.by_invitation or round.invited.filter(pk__in=person.selves).exists()


def check_may_sit(round: Round, person: Person) -> None:
    annotator = person.annotator
    if not is_welcome(round, person):
        raise NoSeat("not_invited")
    if annotator is None:
        return
    if annotator.blocked:
        raise NoSeat("blocked")
    if holds_a_seat(annotator.pk):
        raise NoSeat("busy")
    statuses = [status for (status,) in statuses_in(round.pk, annotator.pk)]
    most = most_batches(round)
    has_left = Status.WITHDRAWN in statuses or Status.SCREENED_OUT in statuses
    if (most and len(statuses) >= most) or (has_left and not round.recruiter.has_regulars):
        raise NoSeat("no_more")


@prepared
def statuses_in(round_id: int, annotator_id: int) -> QuerySet[Assignment, tuple[str]]:
    return Assignment.objects.filter(round=round_id, annotator=annotator_id).values_list("status")


def holds_a_seat(annotator_id: int) -> bool:
    return bool(seats_held(annotator_id))


@prepared
def seats_held(annotator_id: int) -> QuerySet[Assignment, tuple[int]]:
    theirs = Assignment.objects.filter(annotator=annotator_id)
    return theirs.filter(status=Status.ACTIVE, seat__isnull=False).values_list("seat")


@prepared
def first_new_seat(round_id: int, study_id: int, *selves: int) -> QuerySet[Seat]:
    return new_seats(round_id, study_id, selves).order_by("pk")[:1]


def first_seat_for(round: Round, person: Person) -> Seat | None:
    return next(iter(first_new_seat(round.pk, round.study_id, *person.selves)), None)


def new_seats(round_id: int, study_id: int, selves: Collection[int]) -> QuerySet[Seat]:
    """The free seats whose texts are all new to them."""
    free = Seat.objects.filter(round=round_id, taken=False)
    if not selves:
        return free
    return free.exclude(batch__in=batches_had(study_id, selves))


@prepared
def new_batches(round_id: int, study_id: int, *selves: int) -> QuerySet[Seat, tuple[int]]:
    return new_seats(round_id, study_id, selves).values_list("batch").distinct()


def batches_open_to(round: Round, person: Person) -> list[int]:
    """As many of the batches that they could take as one person may."""
    if not is_welcome(round, person):
        return []
    batches = [batch for (batch,) in new_batches(round.pk, round.study_id, *person.selves)]
    most = most_batches(round)
    if most is None:
        return batches
    taken = len(statuses_in(round.pk, person.annotator.pk)) if person.annotator else 0
    return batches[: max(most - taken, 0)]


def batches_had(study_id: int, selves: Collection[int]) -> QuerySet[Placement, int]:
    """The study's batches that hold a text that they were given, or have imported answers for."""
    # Not `annotator__in`, which would refuse the stand-ins of a prepared query.
    theirs = Assignment.objects.filter(reduce(or_, [Q(annotator=pk) for pk in selves]))
    given = Placement.objects.filter(batch__in=theirs.values("batch")).values("text")
    imported = Answer.objects.filter(assignment__in=theirs.filter(batch=None)).values("text")
    had = Placement.objects.filter(study=study_id, text__in=given.union(imported))
    return had.values_list("batch", flat=True)


def why_no_seat(round: Round) -> NoSeat:
    """For someone who may sit, and for whom there is none."""
    return NoSeat("nothing_new" if first_seat_for(round, Person()) else "full")


def check_room(round: Round, person: Person) -> None:
    """Raise NoSeat where taking a seat would, unless a lease has run out unnoticed."""
    if round.status != Round.Status.OPEN:
        raise NoSeat("not_open")
    check_may_sit(round, person)
    if not first_seat_for(round, person):
        raise why_no_seat(round)
