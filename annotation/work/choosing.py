"""What someone gets on sitting down: the seat, the order of their pages, and the pre-fill arm."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.models import (
    HOLDING,
    Annotator,
    Assignment,
    Placement,
    Questionnaire,
    Round,
    Seat,
    Status,
)
from annotation.people import admission
from annotation.people.admission import Person
from annotation.protocols.parts import ExamplePart, PracticePart
from annotation.protocols.schema import Protocol
from annotation.work.arms import dealt, place_of_batch
from annotation.work.layout import Layout, draw_layout
from partwise.bulk import count_of
from partwise.prepared import prepared

SEATS_LOOKED_AT = 100


def choose_seat(round: Round, person: Person) -> Seat | None:
    first = admission.first_seat_for(round, person)
    if first is None or not round.paired:
        return first
    # The fullest batch first, so that stopping early leaves complete pairs. Seats are taken in
    # order, so the batches that have been started come early among the free seats.
    seats = admission.new_seats(round.pk, round.study_id, person.selves).order_by("pk")
    free = list(seats.values_list("pk", "batch")[:SEATS_LOOKED_AT])
    taken = Seat.objects.filter(batch__in={batch for _, batch in free}, taken=True)
    partners = Counter(taken.values_list("batch", flat=True))
    pk, batch = max(free, key=lambda seat: partners[seat[1]])
    return Seat(pk=pk, round=round, batch_id=batch)


class Earlier(NamedTuple):
    """A batch that someone has had before."""

    round_id: int
    status: str
    work_done: int


@prepared
def earlier_batches(annotator_id: int) -> QuerySet[Assignment, tuple[int, str, int]]:
    seated = Assignment.objects.filter(annotator=annotator_id, round__isnull=False)
    return seated.values_list("round", "status", "work_done")


@prepared
def questionnaires_of(annotator_id: int) -> QuerySet[Questionnaire, tuple[str]]:
    return Questionnaire.objects.filter(annotator=annotator_id).values_list("when")


def has_had_gold(earlier: Sequence[Earlier]) -> bool:
    """Nobody sees a text twice, so only someone's first batch in a study has the gold texts."""
    return any(batch.status != Status.SCREENED_OUT for batch in earlier)


def knows_the_task(earlier: Sequence[Earlier], round: Round) -> bool:
    """Whether they have been through this round's instructions and practice."""
    begun = {batch.round_id for batch in earlier if batch.work_done}
    if round.pk in begun:
        return True
    if not round.recruiter.has_regulars:
        return False
    others = Round.objects.filter(pk__in=begun)
    return any(opening_of(each.protocol) == opening_of(round.protocol) for each in others)


def opening_of(protocol: Protocol) -> tuple[str, Sequence[ExamplePart], Sequence[PracticePart]]:
    return protocol.wording.instructions, protocol.example, protocol.practice


@prepared
def texts_of(batch_id: int) -> QuerySet[Placement, tuple[int, int, int]]:
    """For each, its own length, its batch's number, and how many have sat on that batch."""
    placed = Placement.objects.filter(batch=batch_id).order_by("position")
    sittings = count_of(Assignment.objects.filter(batch=batch_id))
    return placed.values_list("text__part_count", "batch__number", sittings)


@prepared
def sittings_on(batch_id: int) -> QuerySet[Assignment, tuple[str, str]]:
    return Assignment.objects.filter(batch=batch_id).values_list("status", "arm")


def choose_layout(round: Round, seat: Seat, annotator: Annotator | None) -> Layout:
    lengths, numbers, sittings = zip(*texts_of(seat.batch_id), strict=True)
    seed = f"{round.seed}:{round.number}:{numbers[0]}:{sittings[0]}"
    if annotator is None:
        return draw_layout(round.protocol, lengths, gold=True, seed=seed)
    answered = [when for (when,) in questionnaires_of(annotator.pk)]
    earlier = [Earlier(*row) for row in earlier_batches(annotator.pk)]
    gold = not has_had_gold(earlier)
    layout = draw_layout(round.protocol, lengths, gold=gold, seed=seed, answered=answered)
    return layout._replace(opening=not knows_the_task(earlier, round))


def first_stage(layout: Layout) -> str:
    if "before" in layout.questionnaire:
        return "before"
    return "instructions" if layout.opening else "rate"


def choose_arm(round: Round, seat: Seat) -> str:
    prefill = round.protocol.prefill
    if prefill != "random":
        return Assignment.Arm.PREFILL if prefill == "always" else Assignment.Arm.BLANK
    # Partners share an arm, or agreement could not be compared between the arms.
    for status, arm in sittings_on(seat.batch_id):
        if status in HOLDING:
            return arm
    return dealt(Assignment.Arm.values, place_of_batch(round, seat), f"{round.seed}:{round.number}")
