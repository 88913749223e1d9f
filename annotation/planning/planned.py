"""A planned round: as it is shown, and as it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from annotation.models import Batch, Placement, Round, Seat
from annotation.planning.texts import PlannedText, work_of
from partwise.heavy.changes import Change
from partwise.heavy.locks import exclusive


@dataclass
class PlannedRound:
    """An unsaved round, and the texts in each of its batches."""

    round: Round
    batches: list[list[PlannedText]]
    # For more opinions, the share of the labels' error that they are expected to remove, if known.
    gain: float | None = None

    @property
    def texts(self) -> list[PlannedText]:
        return [text for batch in self.batches for text in batch]

    @property
    def seats(self) -> int:
        return len(self.batches) * self.round.seats_per_batch

    @property
    def rewards(self) -> int:
        return self.seats * self.round.reward

    @property
    def cost(self) -> int:
        return self.round.recruiter.with_fee(self.rewards)


class BatchJson(TypedDict):
    texts: list[str]
    parts: int
    work: int
    seats: int


class RoundJson(TypedDict):
    number: int
    paired: bool
    extra: bool
    minutes: int
    reward: int
    cost: int
    gain: float | None
    batches: list[BatchJson]


def round_as_json(planned: PlannedRound) -> RoundJson:
    round = planned.round
    batches = [
        BatchJson(
            texts=[text.key for text in batch],
            parts=parts_of(batch),
            work=work_of(batch),
            seats=round.seats_per_batch,
        )
        for batch in planned.batches
    ]
    return RoundJson(
        number=round.number,
        paired=round.paired,
        extra=round.extra,
        minutes=round.minutes,
        reward=round.reward,
        cost=planned.cost,
        gain=planned.gain,
        batches=batches,
    )


def parts_of(batch: Sequence[PlannedText]) -> int:
    return sum(text.parts for text in batch)


def insert_round(planned: PlannedRound, first_number: int, change: Change) -> None:
    round = planned.round
    change.create(round)
    numbered = enumerate(planned.batches, first_number)
    batches = ((round.pk, number, parts_of(batch), work_of(batch)) for number, batch in numbered)
    ids = change.insert(Batch, ["round", "number", "parts", "work"], batches)

    extra_round = round.number if round.extra else 0
    placements, seats = [], []
    for pk, batch in zip(ids, planned.batches, strict=True):
        for position, text in enumerate(batch):
            placements.append((round.study_id, pk, text.id, position, extra_round))
        # Seats are given out in this order, so a batch is filled before the next is begun.
        seats += [(round.pk, pk, False)] * round.seats_per_batch
    change.insert(Placement, ["study", "batch", "text", "position", "extra_round"], placements)
    # Arms go by a seat's place in its round, so no other round's seats may come between.
    with exclusive("seats"):
        change.insert(Seat, ["round", "batch", "taken"], seats)
