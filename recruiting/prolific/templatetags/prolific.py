from django import template
from django.template.defaultfilters import pluralize

from annotation.models import Round
from annotation.planning import pay
from annotation.review.monitoring import Timing
from recruiting.prolific import bonuses, ledger, places, reconciling, records
from recruiting.prolific.models import listing_of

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
    return next((name for name, states in TONES.items() if state in states), "")


@register.simple_tag
def missing_places(round: Round) -> int:
    listing = listing_of(round)
    return places.missing(listing) if listing else 0


@register.simple_tag
def round_notices(round: Round, timing: Timing) -> list[str]:
    """What needs a researcher's attention. The round's page asks every few seconds, so the ledger is read sparingly."""
    notices = [f"{each.finding} {each.advice}" for each in reconciling.about_round(round)]
    has_comebacks = round.submissions.filter(has_left=True, status=records.AWAITING).exists()
    people = ledger.entries(round) if timing.shortfall or has_comebacks else []
    if twice := sum(entry.may_be_paid_twice for entry in people):
        notices.append(
            f"{twice} submission{pluralize(twice, ' awaits,s await')} review after a bonus for the reward, and would "
            f"be paid twice if not returned. {reconciling.AUTOMATIC_APPROVAL}"
        )
    if short := len(bonuses.still_short(people, timing.shortfall)):
        amount = pay.money(timing.shortfall, round.protocol.pay.currency)
        notices.append(
            f"The work takes longer than planned. The reward alone is {amount} short of the promised rate at the "
            f"median time. {short} finisher{pluralize(short, ' has,s have')} not had that top-up: see Payments."
        )
    return notices
