from django import template

from annotation.models import Round
from annotation.review.monitoring import Timing
from recruiting.prolific.admin import notices
from recruiting.prolific.models import listing_of
from recruiting.prolific.study import places

register = template.Library()
TONES = {
    "good": ("paid", "confirmed"),
    "info": ("payable", "paying", "intended", "sent"),
    "warn": ("late", "decide", "prepared"),
    "bad": ("refused", "in_doubt", "unknown"),
}


@register.filter
def tone(state: str) -> str:
    """The colour of a badge, for a person's standing or an action's state."""
    for name, states in TONES.items():
        if state in states:
            return name
    return ""


@register.simple_tag
def missing_places(round: Round) -> int:
    listing = listing_of(round)
    return places.missing(listing) if listing else 0


@register.simple_tag
def round_notices(round: Round, timing: Timing) -> list[str]:
    return notices.of_round(round, timing.shortfall)
