"""What a report says beyond the answers: how the study was run, and what more work would cost."""

import math
from collections.abc import Mapping

from django.db.models import Count

from analysis.contents import Cost, Costs, Forecast, StudyFacts
from annotation.models import Assignment, Study
from annotation.planning import pay
from annotation.planning.texts import measured, work_of
from annotation.protocols.schema import Protocol
from annotation.recruiters import recruiter_of
from results.exports.choices import Export


def facts(export: Export) -> StudyFacts:
    study, protocol = export.study, export.study.protocol
    by_source = export.assignments.values_list("source").annotate(Count("pk")).order_by("source")
    paid = export.assignments.filter(round__reward__gt=0).exclude(source=Assignment.Source.IMPORTED)
    terms = paid.values_list("round__reward", "round__minutes").distinct()
    return {
        "slug": study.slug,
        "title": protocol.title,
        "simulated": bool(study.simulated),
        "kind": study.corpus.kind,
        "recruiting": protocol.recruiting,
        "sources": dict(by_source),
        "currency": protocol.pay.currency,
        "rewards": [{"reward": reward, "minutes": minutes} for reward, minutes in sorted(terms)],
    }


def costs(study: Study, forecasts: Mapping[str, Forecast]) -> Costs | None:
    """As `plan` would price it, if its batches were full. None if there are no texts to plan."""
    protocol = study.protocol
    usable = measured(study, study.corpus.usable_texts())
    texts, work = len(usable), work_of(usable)
    if not texts:
        return None
    found: Costs = {"texts": texts, "annotators": {}, "paired_texts": {}}
    for key, forecast in forecasts.items():
        for seats in forecast["reliability"]:
            found["annotators"][seats] = _cost(protocol, work, protocol.capacity, int(seats))
        found["paired_texts"][key] = {
            width: _cost(protocol, needed * work / texts, 2 * protocol.capacity, seats=2)
            for width, needed in forecast["paired_texts"].items()
            if needed
        }
    return found


def _cost(protocol: Protocol, work: float, capacity: int, seats: int) -> Cost:
    batches = math.ceil(work / capacity)
    terms = pay.terms_for(protocol, min(math.ceil(work), capacity))
    return {
        "minutes": batches * seats * terms.minutes,
        "amount": recruiter_of(protocol).with_fee(batches * seats * terms.reward),
    }
