"""What someone gets on sitting down: the seat, the order of their pages, and the pre-fill arm."""

import random
from collections import Counter
from collections.abc import Sequence

from django.db.models import Count

from annotation.models import HOLDING, Annotator, Assignment, Placement, Round, Seat, Status
from annotation.people import admission
from annotation.people.admission import Person
from annotation.protocols.parts import ExamplePart, PracticePart
from annotation.protocols.schema import Protocol
from annotation.work.layout import Layout, draw_layout


def choose_seat(round: Round, person: Person) -> Seat | None:
    free = admission.seats_for(round, person).select_related("batch").order_by("pk")
    if round.paired:
        # The fullest batch first, so that stopping early leaves complete pairs.
        started = free.filter(batch__seats__taken=True).annotate(partners=Count("batch__seats"))
        return started.order_by("-partners", "pk").first() or free.first()
    return free.first()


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


def choose_layout(round: Round, seat: Seat, annotator: Annotator | None) -> Layout:
    placed = Placement.objects.filter(batch=seat.batch_id).order_by("position")
    lengths = list(placed.values_list("text__part_count", flat=True))
    earlier = Assignment.objects.filter(batch=seat.batch_id).count()
    seed = f"{round.seed}:{round.number}:{seat.batch.number}:{earlier}"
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
    holders = round.assignments.filter(status__in=HOLDING)
    # Partners share an arm, or agreement could not be compared between the arms.
    if partner := holders.filter(batch=seat.batch_id).values_list("arm", flat=True).first():
        return partner
    batches = holders.values_list("arm").annotate(Count("batch", distinct=True))
    sizes = Counter(dict(batches))
    # The smaller arm, and between equals a lot.
    rng = random.Random(f"{round.seed}:{round.number}:{seat.batch.number}")
    return min(rng.sample(Assignment.Arm.values, 2), key=sizes.__getitem__)
