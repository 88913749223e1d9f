"""What a data card needs from the study, taken at the moment of freezing."""

from typing import Any

from annotation.models import COMPLETED, Assignment, Round
from annotation.review import monitoring
from results.exports.choices import Export


def gather(export: Export) -> dict[str, Any]:
    study, corpus = export.study, export.study.corpus
    return {
        "corpus": {"name": corpus.name, "kind": corpus.kind, "language": corpus.language},
        "left_out": dict(export.left_out()),
        # Those imported from another study's export keep their source, and have no round here.
        "from_elsewhere": export.assignments.filter(round=None, source__in=["annotator", "simulated"]).count(),
        "rounds": [round_facts(round) for round in study.rounds.filter(opened_at__isnull=False).order_by("number")],
    }


def round_facts(round: Round) -> dict[str, Any]:
    completed = round.assignments.filter(status__in=COMPLETED, source=Assignment.Source.ANNOTATOR).count()
    facts = {
        "number": round.number,
        "paired": round.paired,
        "reward": round.reward,
        "currency": round.protocol.pay.currency,
        "estimated_minutes": round.minutes,
        "completed": completed,
        **monitoring.timing(round)._asdict(),
    }
    # Wording and settings may change between rounds, and the card must show what each round saw.
    differs = round.protocol != round.study.protocol
    return facts | {"protocol_source": round.protocol_source if differs else ""}
