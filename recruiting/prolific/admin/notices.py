"""What the round's own page warns of.

It asks every few seconds, so only those people are read from the ledger who could matter.
"""

from django.db.models import Q
from django.template.defaultfilters import pluralize

from annotation.models import COMPLETED, Round
from annotation.planning import pay
from recruiting.prolific.calls import records
from recruiting.prolific.models import TOP_UP, State
from recruiting.prolific.paying import bonuses, ledger, reconciling

# One person without a top-up is enough for the notice, and is usually among the first few.
FIRST_LOOK = 50


def of_round(round: Round, shortfall: int) -> list[str]:
    notices = [f"{each.finding} {each.advice}" for each in reconciling.about_round(round)]
    if twice := count_paid_twice(round):
        await_review = pluralize(twice, "submission awaits review,submissions await review")
        notices.append(
            f"{twice} {await_review} after a bonus for the reward, "
            f"and would be paid twice if not returned. {reconciling.AUTOMATIC_APPROVAL}"
        )
    if shortfall and is_anyone_short(round, shortfall):
        amount = pay.money(shortfall, round.protocol.pay.currency)
        notices.append(
            f"The work takes longer than planned. The reward alone is {amount} short of the "
            "promised rate at the median time. Not everyone has had that top-up: see Payments."
        )
    return notices


def count_paid_twice(round: Round) -> int:
    """How many may be paid the reward a second time, by Prolific's automatic approval."""
    may_have_bonus = Q(has_left=True) | ~Q(foreign_bonuses=[])
    suspects = round.submissions.filter(may_have_bonus, status=records.AWAITING)
    if not suspects.exists():
        return 0
    people = ledger.entries_of(round, round.assignments.filter(submission__in=suspects))
    return sum(entry.may_be_paid_twice for entry in people)


def is_anyone_short(round: Round, shortfall: int) -> bool:
    is_paid = Q(arrived=True) | Q(payout__action__state=State.CONFIRMED)
    topped_up = round.payments.filter(is_paid, purpose=TOP_UP).values("assignment")
    others = round.assignments.filter(status__in=COMPLETED).exclude(pk__in=topped_up)
    first = list(others.order_by("pk").values_list("pk", flat=True)[:FIRST_LOOK])
    if not first:
        return False
    for group in (round.assignments.filter(pk__in=first), others.filter(pk__gt=first[-1])):
        people = ledger.entries_of(round, group) if group.exists() else []
        if any(bonuses.is_short(entry, shortfall) for entry in people):
            return True
    return False
