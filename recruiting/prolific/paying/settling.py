"""A payout that was sent and has not shown in full is settled by a researcher's word."""

from django.contrib.auth.models import User
from django.utils import timezone

from partwise.errors import Refused
from recruiting.prolific.calls import bonus_evidence, lifecycle
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import UNDER_WAY, UNSETTLED, Action, Payout, State
from recruiting.prolific.paying import payouts

IN_TRANSACTIONS = "A researcher found this in Prolific's transactions."
NOT_IN_TRANSACTIONS = "A researcher did not find it in Prolific's transactions."


def overdue(payout: Payout) -> bool:
    action = payout.sending
    if action is None or action.state not in UNDER_WAY or action.sent_at is None:
        return False
    return action.sent_at + lifecycle.SETTLING <= timezone.now()


def settle(payout: Payout, paid: bool, user: User | None = None) -> None:
    """Record what a researcher found in Prolific's transactions."""
    if action_to_settle(payout, paid) is None:
        return
    if not paid:
        payouts.reread(Client(), payout)  # A bonus that has just arrived outweighs their word.
    with lifecycle.deciding(payout.round):
        action = action_to_settle(payout, paid)
        if action is None:
            return
        submissions = payouts.awaited(payout)
        if paid:
            lifecycle.move(action, State.CONFIRMED, IN_TRANSACTIONS, user=user)
        else:
            record_unpaid(payout, action, user)
        # A bonus that two payouts could claim may now have only one.
        for submission in submissions:
            bonus_evidence.match_bonuses(submission)
        bonus_evidence.settle_payouts(payout.round)


def action_to_settle(payout: Payout, paid: bool) -> Action | None:
    """None if the payout stands as the researcher says already."""
    action = payouts.current_action(payout)
    if action and action.state == (State.CONFIRMED if paid else State.REFUSED):
        return None
    if action and action.state not in UNSETTLED:
        raise Refused(f"This payout has been settled meanwhile. {action.words}")
    if not overdue(payout):
        minutes = lifecycle.SETTLING.seconds // 60
        raise Refused(
            f"Only a payout that has been in doubt for {minutes} minutes can be settled by hand."
        )
    return action


def record_unpaid(payout: Payout, action: Action, user: User | None) -> None:
    """Whoever Prolific shows as paid stays so. The others can be put in a new payout."""
    shown = sum(payout.payments.filter(arrived=True).values_list("amount", flat=True))
    if not shown:
        lifecycle.move(action, State.REFUSED, NOT_IN_TRANSACTIONS, user=user)
        return
    unpaid, _ = payout.payments.filter(arrived=False).delete()
    payout.cost = round(payout.cost * shown / payout.amount)
    payout.amount = shown
    payout.save(update_fields=["amount", "cost"])
    note = f"That leaves out {unpaid} of its people, whom a researcher found not to be paid."
    lifecycle.move(action, State.CONFIRMED, note, user=user, cost=payout.cost)
