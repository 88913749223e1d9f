"""What someone gets on sitting down: the seat, the order of their pages, and the pre-fill arm."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import QuerySet

from annotation.models import HOLDING, Annotator, Assignment, Placement, Round, Seat, Status
from annotation.people import admission
from annotation.people.admission import Person
from annotation.protocols.parts import ExamplePart, PracticePart
from annotation.protocols.schema import Protocol
from annotation.work.arms import dealt, place_of_batch
from annotation.work.layout import Layout, draw_layout
from partwise.prepared import prepared

SEATS_LOOKED_AT = 100


def choose_seat(round: Round, person: Person) -> Seat | None:
    first = admission.first_seat_for(round, person)
    if first is None or not round.paired:
        return first
    # The fullest batch first, so that stopping early leaves complete pairs. Seats are taken in
    # order, so the batches that have been started come early among the free seats.
    near = admission.seats_for(round, person).order_by("pk")[:SEATS_LOOKED_AT]
    free = list(near.values_list("pk", "batch"))
    taken = Seat.objects.filter(batch__in={batch for _, batch in free}, taken=True)
    partners = Counter(taken.values_list("batch", flat=True))
    pk, batch = max(free, key=lambda seat: partners[seat[1]])
    return Seat(pk=pk, round=round, batch_id=batch)


def has_had_gold(annotator: Annotator) -> bool:
    """Nobody sees a text twice, so only someone's first batch in a study has the gold texts."""
    seated = annotator.assignments.filter(round__isnull=False)
    return seated.exclude(status=Status.SCREENED_OUT).exists()


def knows_the_task(annotator: Annotator, round: Round) -> bool:
    """Whether they have been through this round's instructions and practice."""
    begun = annotator.assignments.filter(round__isnull=False, work_done__gt=0)
    if begun.filter(round=round).exists():
        return True
    if not round.recruiter.has_regulars:
        return False
    earlier = Round.objects.filter(pk__in=begun.values("round"))
    return any(opening_of(each.protocol) == opening_of(round.protocol) for each in earlier)


def opening_of(protocol: Protocol) -> tuple[str, Sequence[ExamplePart], Sequence[PracticePart]]:
    return protocol.wording.instructions, protocol.example, protocol.practice


@prepared
def texts_of(batch_id: int) -> QuerySet[Placement, tuple[int, int]]:
    """For each, its batch's number and its own length."""
    placed = Placement.objects.filter(batch=batch_id).order_by("position")
    return placed.values_list("batch__number", "text__part_count")


@prepared
def sittings_on(batch_id: int) -> QuerySet[Assignment, tuple[str, str]]:
    return Assignment.objects.filter(batch=batch_id).values_list("status", "arm")


def choose_layout(round: Round, seat: Seat, annotator: Annotator | None) -> Layout:
    numbers, lengths = zip(*texts_of(seat.batch_id), strict=True)
    seed = f"{round.seed}:{round.number}:{numbers[0]}:{len(sittings_on(seat.batch_id))}"
    if annotator is None:
        return draw_layout(round.protocol, lengths, gold=True, seed=seed)
    answered = list(annotator.questionnaires.values_list("when", flat=True))
    gold = not has_had_gold(annotator)
    layout = draw_layout(round.protocol, lengths, gold=gold, seed=seed, answered=answered)
    return layout._replace(opening=not knows_the_task(annotator, round))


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
