"""Settling payouts by the bonuses that Prolific shows, which are bare amounts without a name.

All of this runs under the study's lock.
"""

from collections import Counter

from annotation.models import Round
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.models import UNDER_WAY, Action, Kind, Payment, State, Submission


def match_bonuses(submission: Submission) -> None:
    """Credit each bonus to at most one payment, and to none if two could claim it."""
    if not submission.bonuses:
        return
    sent = Payment.objects.filter(
        assignment=submission.assignment_id,
        payout__action__state__in=(*UNDER_WAY, State.CONFIRMED),
    )
    ours = list(sent.select_related("payout__action").order_by("payout__action__sent_at"))
    arrived = [payment.amount for payment in ours if payment.arrived]
    unexplained = Counter(submission.bonuses) - Counter(submission.foreign_bonuses + arrived)
    for amount, count in unexplained.items():
        awaited = [payment for payment in ours if payment.amount == amount and not payment.arrived]
        credited = [payment.pk for payment in claimants(awaited, count)]
        Payment.objects.filter(pk__in=credited).update(arrived=True)
        if count > len(awaited):
            submission.foreign_bonuses += [amount] * (count - len(awaited))
            submission.save(update_fields=["foreign_bonuses"])


def claimants(awaited: list[Payment], count: int) -> list[Payment]:
    """Which of the awaited payments `count` bonuses of their amount stand for."""
    if count >= len(awaited):
        return awaited
    # There are too few for all. Those that Prolific accepted must arrive, and the others need not.
    accepted = [payment for payment in awaited if was_accepted(payment)]
    return accepted[:count]


def was_accepted(payment: Payment) -> bool:
    return payment.payout is not None and payment.payout.action.answer == Action.Answer.ACCEPTED


def settle_payouts(round: Round) -> None:
    """A payout is paid once Prolific shows all its bonuses."""
    for action in round.actions.filter(kind=Kind.BONUS, state__in=UNDER_WAY):
        lines = Payment.objects.filter(payout=action.payout_id)
        # An erased person's bonus can no longer be read.
        missing = lines.filter(arrived=False).exclude(submission__remote_id="")
        if not missing.exists() and lines.filter(arrived=True).exists():
            lifecycle.move(action, State.CONFIRMED)
