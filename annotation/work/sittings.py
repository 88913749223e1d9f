"""What never changes about an assignment. Texts and protocol are frozen, so a process keeps it."""

from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation.models import Annotator, Assignment, Round
from annotation.work.layout import Layout
from annotation.work.script import Script, readings
from partwise.prepared import prepared


class Sitting(NamedTuple):
    id: int
    # It changes when a personal link is revoked. This copy then finds no state.
    token: str
    study_id: int
    annotator_id: int
    script: Script
    codes: dict[str, str]
    # Their outside ID, unless its form would give it away.
    own_name: str
    renews_lease: bool


@lru_cache(maxsize=4096)
def sitting_for(token: str) -> Sitting:
    """Raises Assignment.DoesNotExist."""
    rows = texts_seated_with(token)
    if not rows:
        raise Assignment.DoesNotExist
    pk, study_id, annotator_id, round_token, layout, arm, reveal, *_ = rows[0]
    round = as_opened(round_token)
    script = Script(
        round.protocol,
        batch=readings(round.protocol, [row[-3:] for row in rows]),
        layout=Layout(**layout),
        capacity=round.capacity,
        prefill=arm == Assignment.Arm.PREFILL,
        seed=token,
        reveal=reveal,
    )
    own_name = ""
    if not round.recruiter.id_pattern:
        ((own_name,),) = outside_id_of(annotator_id)
    return Sitting(
        pk,
        token,
        study_id,
        annotator_id,
        script,
        round.codes,
        own_name,
        renews_lease=round.recruiter.has_regulars,
    )


@prepared
def texts_seated_with(token: str) -> QuerySet[Assignment, tuple[Any, ...]]:
    """A row for each of an assignment's texts: its own fields, then three of the text's."""
    own = ("pk", "study", "annotator", "round__token", "layout", "arm", "reveal")
    of_text = (f"batch__placements__text__{name}" for name in ("pk", "parts", "experiencers"))
    seated = Assignment.objects.filter(token=token, round__isnull=False)
    return seated.order_by("batch__placements__position").values_list(*own, *of_text)


@lru_cache(maxsize=256)
def as_opened(round_token: str) -> Round:
    """Only for what is frozen once a round has opened: its protocol, capacity and codes."""
    return Round.objects.get(token=round_token)


@prepared
def outside_id_of(annotator_id: int) -> QuerySet[Annotator, tuple[str]]:
    return Annotator.objects.filter(pk=annotator_id).values_list("outside_id")
