from typing import NamedTuple

from django import template

from annotation.models import Assignment
from annotation.people.admission import NoSeat
from recruiting import onwards

register = template.Library()


class Parting(NamedTuple):
    token: str
    pseudonym: str
    return_address: str
    has_next: bool


@register.simple_tag
def parting(assignment_id: int | None) -> Parting | None:
    if assignment_id is None:
        return None
    ended = Assignment.objects.select_related("annotator", "round").get(pk=assignment_id)
    assert ended.round
    address = ended.round.protocol.link.return_address(ended.annotator.outside_id)
    try:
        onwards.first_with_room(ended.round.recruiter.further_rounds(ended), ended.annotator)
    except NoSeat:
        return Parting(ended.token, ended.annotator.pseudonym, address, has_next=False)
    return Parting(ended.token, ended.annotator.pseudonym, address, has_next=True)
