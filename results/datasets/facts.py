"""What a data card needs from the study, taken at the moment of freezing."""

from typing import TypedDict

from annotation.models import COLLECTED, COMPLETED, Assignment, Round
from annotation.review import monitoring
from results.exports.choices import Export


class CorpusFacts(TypedDict):
    name: str
    kind: str
    language: str


class RoundFacts(TypedDict):
    number: int
    paired: bool
    reward: int
    currency: str
    estimated_minutes: int
    completed: int
    median_seconds: float | None
    hourly_pay: float | None
    shortfall: int
    # Empty unless the round ran with other wording or settings than the dataset's protocol.
    protocol_source: str


class Facts(TypedDict):
    corpus: CorpusFacts
    # Assignments, by reason.
    left_out: dict[str, int]
    # Assignments that were imported from another study's export, and keep their source.
    from_elsewhere: int
    rounds: list[RoundFacts]


def gather(export: Export) -> Facts:
    corpus = export.study.corpus
    opened = export.study.rounds.filter(opened_at__isnull=False).order_by("number")
    return {
        "corpus": {"name": corpus.name, "kind": corpus.kind, "language": corpus.language},
        "left_out": dict(export.left_out()),
        "from_elsewhere": export.assignments.filter(round=None, source__in=COLLECTED).count(),
        "rounds": [round_facts(round) for round in opened],
    }


def round_facts(round: Round) -> RoundFacts:
    completed = round.assignments.filter(status__in=COMPLETED, source=Assignment.Source.ANNOTATOR)
    timing = monitoring.timing(round)
    differs = round.protocol != round.study.protocol
    return {
        "number": round.number,
        "paired": round.paired,
        "reward": round.reward,
        "currency": round.protocol.pay.currency,
        "estimated_minutes": round.minutes,
        "completed": completed.count(),
        "median_seconds": timing.median_seconds,
        "hourly_pay": timing.hourly_pay,
        "shortfall": timing.shortfall,
        "protocol_source": round.protocol_source if differs else "",
    }
