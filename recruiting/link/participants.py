"""Who came through a round's link under an id, so that they can be given credit."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied

from annotation.models import COMPLETED, Round
from annotation.review.standing import with_standing
from partwise.errors import Refused


class Participant(NamedTuple):
    outside_id: str
    assignment: int
    standing: str
    # Whether they reached the last page, whether or not their answers count.
    completed: bool


def participants(round: Round, user: User) -> list[Participant]:
    """One for each batch that was begun. Those who were erased are left out."""
    if not user.has_perm("annotation.pay"):
        raise PermissionDenied("Seeing annotators' IDs needs the permission to pay.")
    if not round.protocol.link.id_parameter:
        raise Refused(f"The link of round {round.number} takes no id.")
    named = with_standing(round.assignments.exclude(annotator__outside_id="")).order_by("pk")
    rows = named.values_list("annotator__outside_id", "pk", "standing", "status")
    return [
        Participant(who, pk, standing, status in COMPLETED) for who, pk, standing, status in rows
    ]
