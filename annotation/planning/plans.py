"""Planning a study's texts into batches and rounds."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Max, OuterRef

from annotation import history
from annotation.models import Batch, Placement, Round, Seat, Study
from annotation.planning import pay
from annotation.protocols.schema import Protocol
from annotation.studies import lock
from annotation.work.script import Reading, work_by_part
from annotation.work.spans import given_experiencers
from corpora.models import Corpus
from partwise.bulk import insert_rows
from partwise.errors import Refused

LIMITS = {"capacity": (1, 10_000), "rounds": (1, 1000), "paired": (0, 100_000), "annotators": (1, 100)}
LIMITS["seed"] = (0, 2**63 - 1)


@dataclass(frozen=True)
class Options:
    # None stands for the protocol's own.
    capacity: int | None = None
    rounds: int = 1
    paired: int = 0
    annotators: int = 2
    seed: int = 0

    def __str__(self) -> str:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return ", ".join(f"{name} {value}" for name, value in given.items())


class PlannedText(NamedTuple):
    id: int
    key: str
    parts: int
    work: int


@dataclass
class PlannedRound:
    """An unsaved round, and the texts in each of its batches."""

    round: Round
    batches: list[list[PlannedText]]
    seats_per_batch: int

    @property
    def seats(self) -> int:
        return len(self.batches) * self.seats_per_batch

    @property
    def cost(self) -> int:
        return self.round.recruiter.with_fee(self.seats * self.round.reward)


def preview_plan(study: Study, options: Options) -> list[PlannedRound]:
    """Plan the texts that are not yet planned, and store nothing. The same options give the same plan."""
    from annotation.planning import packing

    for name, (least, most) in LIMITS.items():
        value = getattr(options, name)
        if value is not None and not least <= value <= most:
            raise Refused(f"'{name}' is {value}. Give a number from {least} to {most:,}.")
    protocol = study.protocol
    capacity = options.capacity or protocol.capacity
    texts = unplanned_texts(study, capacity)
    plan: list[PlannedRound] = []
    last = study.rounds.aggregate(last=Max("number"))["last"] or 0

    def add_round(batches: list[list[PlannedText]], paired: bool) -> None:
        terms = pay.terms_for(protocol, max(map(work_of, batches)))
        round = Round(
            study=study,
            number=last + len(plan) + 1,
            paired=paired,
            capacity=capacity * (2 if paired else 1),
            seed=options.seed,
            **terms._asdict(),
        )
        plan.append(PlannedRound(round, batches, options.annotators if paired else 1))

    if options.paired:
        if options.paired > len(texts):
            raise Refused(f"{len(texts)} texts cannot fill {options.paired} paired batches. Ask for fewer.")
        chosen = packing.set_aside([text.work for text in texts], options.paired, 2 * capacity, options.seed)
        add_round([[texts[index] for index in batch] for batch in chosen], paired=True)
        taken = {index for batch in chosen for index in batch}
        texts = [text for index, text in enumerate(texts) if index not in taken]
    if texts:
        packed = packing.pack([text.work for text in texts], capacity, options.seed)
        batches = [[texts[index] for index in batch] for batch in packed]
        if options.rounds > len(batches):
            raise Refused(f"{len(batches)} batches cannot make {options.rounds} rounds. Ask for fewer rounds.")
        for group in packing.split_level(list(map(work_of, batches)), options.rounds):
            add_round([batches[index] for index in group], paired=False)
    return plan


def work_of(batch: list[PlannedText]) -> int:
    return sum(text.work for text in batch)


def unplanned_texts(study: Study, capacity: int) -> list[PlannedText]:
    protocol = study.protocol
    rows = study.corpus.usable_texts().filter(~Exists(study.placements.filter(text=OuterRef("pk")))).order_by("pk")
    if protocol.experiencers == "subject":
        texts = [PlannedText(pk, key, parts, parts) for pk, key, parts in rows.values_list("pk", "key", "part_count")]
    else:
        found = rows.values_list("pk", "key", "part_count", "experiencers")
        texts = [PlannedText(pk, key, parts, known_work(protocol, parts, given)) for pk, key, parts, given in found]
    if not texts:
        remedy = "Accept some in the review" if study.corpus.needs_review else "Import more"
        raise Refused(f"The corpus '{study.corpus}' has no texts left to plan for this study. {remedy} first.")
    if long := sorted((text for text in texts if text.work > capacity), key=lambda text: -text.work):
        named = ", ".join(f"'{text.key}' ({text.work})" for text in long[:10])
        more = f" and {len(long) - 10} more" if len(long) > 10 else ""
        raise Refused(
            f"A batch holds {capacity} parts, and these texts have more: {named}{more}. "
            f"Raise the capacity to {long[0].work}, reject them in the review, or import with a maximum length."
        )
    return texts


def known_work(protocol: Protocol, parts: int, given: list[Any]) -> int:
    return sum(work_by_part(protocol, Reading(None, [""] * parts, given_experiencers(given, protocol.subject))))


def make_plan(study: Study, options: Options, user: User | None = None) -> list[PlannedRound]:
    # Solving can take seconds, so it happens before the lock that annotators wait for.
    plan = preview_plan(study, options)
    with transaction.atomic():
        Corpus.objects.select_for_update(no_key=True).get(pk=study.corpus_id)  # Keeps the review from editing texts.
        current = lock(study.pk)
        texts = {text for planned in plan for batch in planned.batches for text in batch}
        if (
            current.protocol_source != study.protocol_source
            or study.rounds.filter(number__gte=plan[0].round.number).exists()
            or not texts.issubset(unplanned_texts(current, options.capacity or current.protocol.capacity))
        ):
            raise Refused("Someone has just changed this study or its texts. Look at it, then plan again.")
        number = Batch.objects.filter(round__study=study).aggregate(last=Max("number"))["last"] or 0
        for planned in plan:
            save_round(planned, number + 1)
            number += len(planned.batches)
        history.record(user, study, f"Planned {in_words(len(plan))} with {options}.")
    return plan


def save_round(planned: PlannedRound, first_number: int) -> None:
    round = planned.round
    round.save()
    numbered = enumerate(planned.batches, first_number)
    batches = ((round.pk, number, sum(text.parts for text in batch), work_of(batch)) for number, batch in numbered)
    insert_rows(Batch, ["round", "number", "parts", "work"], batches)
    ids = list(round.batches.order_by("number").values_list("pk", flat=True))
    placements = (
        (round.study_id, pk, text.id, position)
        for pk, batch in zip(ids, planned.batches, strict=True)
        for position, text in enumerate(batch)
    )
    insert_rows(Placement, ["study", "batch", "text", "position"], placements)
    seats = ((round.pk, pk, False) for pk in ids for _ in range(planned.seats_per_batch))
    insert_rows(Seat, ["round", "batch", "taken"], seats)


def plan_as_json(plan: list[PlannedRound]) -> dict[str, Any]:
    return {"rounds": [round_as_json(planned) for planned in plan]}


def round_as_json(planned: PlannedRound) -> dict[str, Any]:
    round = planned.round
    batches = [
        {
            "texts": [text.key for text in batch],
            "parts": sum(text.parts for text in batch),
            "work": work_of(batch),
            "seats": planned.seats_per_batch,
        }
        for batch in planned.batches
    ]
    figures = {"minutes": round.minutes, "reward": round.reward, "cost": planned.cost}
    return {"number": round.number, "paired": round.paired, **figures, "batches": batches}


@transaction.atomic
def discard_plan(study: Study, user: User | None = None) -> int:
    """Delete the rounds that never opened, and return how many there were."""
    lock(study.pk)
    unopened = study.rounds.filter(opened_at__isnull=True)
    count = unopened.delete()[1].get(Round._meta.label, 0)
    if count:
        history.record(user, study, f"Discarded {in_words(count)} that had not opened.")
    return count


def in_words(rounds: int) -> str:
    return "1 round" if rounds == 1 else f"{rounds} rounds"
