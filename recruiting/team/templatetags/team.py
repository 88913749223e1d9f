from django import template

from annotation.models import Round
from recruiting.team import progress

register = template.Library()


@register.simple_tag
def own_progress(assignment_id: int | None) -> progress.OwnProgress | None:
    if assignment_id is None:
        return None
    return progress.of_member(assignment_id)


@register.simple_tag
def team_progress(round: Round) -> list[progress.Progress]:
    return progress.of_team(round.study, round)


@register.simple_tag
def seats_for_nobody(round: Round) -> int:
    return progress.seats_for_nobody(round)
