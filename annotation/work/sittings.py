"""What never changes about an assignment. Texts and protocol are frozen, so a process keeps it."""

from functools import lru_cache
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.models import Annotator, Assignment, Placement, Round
from annotation.work.layout import Layout
from annotation.work.script import Script, readings
from annotation.work.spans import GivenExperiencer
from corpora.parts import Part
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
    found = seated_with(token)
    if not found:
        raise Assignment.DoesNotExist
    (assignment,) = found
    assert assignment.round_id and assignment.batch_id
    (round,) = rounds_with(assignment.round_id)
    script = Script(
        round.protocol,
        batch=readings(round.protocol, texts_in(assignment.batch_id)),
        layout=Layout(**assignment.layout),
        capacity=round.capacity,
        prefill=assignment.arm == Assignment.Arm.PREFILL,
        seed=token,
        reveal=assignment.reveal,
    )
    own_name = ""
    if not round.recruiter.id_pattern:
        ((own_name,),) = outside_id_of(assignment.annotator_id)
    return Sitting(
        assignment.pk,
        token,
        assignment.study_id,
        assignment.annotator_id,
        script,
        round.codes,
        own_name,
        renews_lease=round.recruiter.has_regulars,
    )


@prepared
def seated_with(token: str) -> QuerySet[Assignment]:
    return Assignment.objects.filter(token=token, round__isnull=False)


@prepared
def rounds_with(pk: int) -> QuerySet[Round]:
    return Round.objects.filter(pk=pk)


@prepared
def outside_id_of(annotator_id: int) -> QuerySet[Annotator, tuple[str]]:
    return Annotator.objects.filter(pk=annotator_id).values_list("outside_id")


@prepared
def texts_in(batch_id: int) -> QuerySet[Placement, tuple[int, list[Part], list[GivenExperiencer]]]:
    placed = Placement.objects.filter(batch=batch_id).order_by("position")
    return placed.values_list("text", "text__parts", "text__experiencers")
