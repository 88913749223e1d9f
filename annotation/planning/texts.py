"""Texts as planning sees them: by how much work each is."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Batch, Placement, Study
from annotation.work.script import Reading, work_by_part
from annotation.work.spans import given_experiencers
from corpora.models import Text
from partwise.errors import Refused

MOST_NAMED = 10


class PlannedText(NamedTuple):
    id: int
    key: str
    parts: int
    work: int


def work_of(batch: Sequence[PlannedText]) -> int:
    return sum(text.work for text in batch)


def measured(study: Study, texts: QuerySet[Text]) -> list[PlannedText]:
    protocol, texts = study.protocol, texts.order_by("pk")
    if protocol.experiencers not in ("marked", "given"):
        rows = texts.values_list("pk", "key", "part_count")
        return [PlannedText(pk, key, parts, work=parts) for pk, key, parts in rows]
    found = []
    for pk, key, parts, given in texts.values_list("pk", "key", "part_count", "experiencers"):
        reading = Reading(None, [""] * parts, given_experiencers(given, protocol.subject))
        found.append(PlannedText(pk, key, parts, sum(work_by_part(protocol, reading))))
    return found


def batches_of(study: Study) -> QuerySet[Batch]:
    """A plain join would also reach rounds that are hidden: see partwise.heavy."""
    return Batch.objects.filter(round__in=study.rounds.all())


def placements_of(study: Study) -> QuerySet[Placement]:
    return study.placements.filter(batch__round__in=study.rounds.all())


def unplanned_texts(study: Study) -> list[PlannedText]:
    planned = placements_of(study).filter(text=OuterRef("pk"), extra_round=0)
    texts = measured(study, study.corpus.usable_texts().filter(~Exists(planned)))
    if not texts:
        remedy = "Accept some in the review" if study.corpus.needs_review else "Import more"
        raise Refused(
            f"The corpus '{study.corpus}' has no texts left to plan for this study. "
            f"{remedy} first, or plan more opinions on those that you have."
        )
    return texts


def check_fit(texts: Sequence[PlannedText], capacity: int) -> None:
    too_long = [text for text in texts if text.work > capacity]
    if not too_long:
        return
    too_long.sort(key=lambda text: -text.work)
    named = the_first_few([f"'{text.key}' ({text.work})" for text in too_long])
    raise Refused(
        f"A batch holds {capacity} parts, and these texts have more: {named}. "
        f"Raise the capacity to {too_long[0].work}, reject them in the review, "
        "or import with a maximum length."
    )


def the_first_few(names: Sequence[str]) -> str:
    named = ", ".join(names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        return f"{named} and {len(names) - MOST_NAMED} more"
    return named
