"""Paying bonuses. Prolific pays again each time that it is told to, so no call in doubt is repeated."""

from contextlib import suppress
from typing import Any

from django.db import IntegrityError
from django.utils import timezone

from annotation import history
from annotation.models import Round
from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls import evidence, lifecycle, records
from recruiting.prolific.calls.client import Client, Declined
from recruiting.prolific.models import (
    REWARD,
    TOP_UP,
    UNDER_WAY,
    UNSETTLED,
    Action,
    Kind,
    Payment,
    Payout,
    State,
    Submission,
    listing_of,
)
from recruiting.prolific.paying import bonuses, ledger
from recruiting.prolific.paying.bonuses import Proposal
from recruiting.prolific.paying.ledger import Entry
from recruiting.prolific.readings import tracking

MOST_LINES = 200
BY_HAND = "The list was pasted into Prolific, by the researcher's word."
BY_TRANSACTIONS = "A researcher found this in Prolific's transactions."
NOT_IN_TRANSACTIONS = "A researcher did not find it in Prolific's transactions."


def line(who: str, amount: int) -> str:
    """Here alone, Prolific wants pounds or dollars: 150 would pay 150.00."""
    return f"{who},{amount // 100}.{amount % 100:02}"


def prepare(round: Round, proposal: Proposal) -> Payout:
    """Reserve the first 200 bonuses and learn their cost. Nothing is paid yet."""
    listing = listing_of(round)
    people = [entry for entry in proposal.people if not listing or (entry.submission and entry.submission.remote_id)]
    if not people:
        raise Refused("Nobody is left to pay for this purpose. Look at the round's payouts.")
    proposal = proposal._replace(people=people[:MOST_LINES])
    payout = Payout(round=round, purpose=proposal.purpose, by_hand=not listing, amount=proposal.total)
    payout.remote_id, payout.cost = register(listing.remote_id, proposal) if listing else ("", proposal.estimated_cost)
    try:
        with lifecycle.deciding(round):
            payout.save()
            lines = [entry.new_payment(proposal.purpose, proposal.amount, payout) for entry in proposal.people]
            Payment.objects.bulk_create(lines)
    except IntegrityError:
        raise Refused("Some of these people are being paid for this already. Look at the round's payouts.") from None
    return payout


def register(study_id: str, proposal: Proposal) -> tuple[str, int]:
    """This moves no money, so it needs no action."""
    lines = [line(entry.submission.remote_id, proposal.amount) for entry in proposal.people if entry.submission]
    answer = Client().post("/submissions/bonus-payments/", study_id=study_id, csv_bonuses="\n".join(lines))
    amount, cost = answer.get("amount"), answer.get("total_amount")
    if not (isinstance(amount, int | float) and isinstance(cost, int | float)) or round(amount) != proposal.total:
        raise Refused(f"Prolific read the bonuses as {amount} pence or cents, not {proposal.total}. Nothing was paid.")
    if not records.PLAIN_ID.fullmatch(str(answer.get("id") or "")):
        raise Refused("Prolific gave the bonuses no id. Nothing was paid.")
    return answer["id"], round(cost)


def count_left_out(proposal: Proposal, payout: Payout) -> int:
    return len(proposal.people) - payout.payments.count()


def lines_of(payout: Payout) -> list[tuple[Payment, Entry]]:
    people = ledger.entries_of(payout.round, payout.round.assignments.filter(payments__payout=payout))
    return [(payment, entry) for entry in people for payment in entry.payments if payment.payout_id == payout.pk]


def list_to_paste(lines: list[tuple[Payment, Entry]]) -> str:
    return "\n".join(line(entry.payee, payment.amount) for payment, entry in lines if not entry.erased)


def objection(lines: list[tuple[Payment, Entry]]) -> str:
    """Why a payout that was right when it was prepared must not be paid now."""
    for payment, entry in lines:
        who = f"Assignment {payment.assignment_id}"
        if entry.erased:
            return f"{who} has been erased."
        if payment.purpose == REWARD and not entry.has_gone:
            return f"{who} is now {entry.status.lower()} on Prolific, so a bonus could pay the reward twice."
        if entry.foreign_bonuses > payment.foreign_seen:
            return f"{who} has had a bonus on Prolific that Partwise did not know of."
        if payment.purpose == REWARD and entry.finisher_standing() != "late":
            return " ".join([f"{who} is no longer owed the reward as a matter of course.", *entry.doubts])
        if payment.purpose == TOP_UP and not bonuses.is_rewarded(entry):
            return f"{who} may no longer get the reward, which a top-up goes with."
    return ""


def current_action(payout: Payout) -> Action | None:
    payout.refresh_from_db()
    return payout.sending


def add_action(payout: Payout, user: Any) -> Action:
    return Action.objects.create(round=payout.round, kind=Kind.BONUS, payout=payout, user=user, cost=payout.cost)


def confirm(payout: Payout, cost: int, user: Any = None) -> None:
    """Have `send` pay it. For a list that was pasted into Prolific, record that it has been paid."""
    round = payout.round
    cost_in_words = pay.money(payout.cost, round.protocol.pay.currency)
    if cost != payout.cost:
        raise Refused(f"The cost is {cost_in_words}. Look at it again.")
    if not payout.by_hand and not listing_of(round):
        raise Refused("Paying this needs PROLIFIC_API_TOKEN. Set it, or cancel the payout.")
    with lifecycle.deciding(round):
        if earlier := current_action(payout):
            if earlier.state == State.REFUSED:
                advice = (
                    " If you have pasted this list, record the new one without pasting it." if payout.by_hand else ""
                )
                raise Refused(f"This payout has been cancelled. Prepare a new one.{advice}")
            return
        action = add_action(payout, user)
        if payout.by_hand:
            lifecycle.move(action, State.CONFIRMED, BY_HAND)
        else:
            history.record(user, round.study, f"Decided to pay payout {payout.pk}, for {cost_in_words}.", round)


def cancel(payout: Payout, user: Any = None) -> None:
    with lifecycle.deciding(payout.round):
        action = current_action(payout) or add_action(payout, user)
        if action.state == State.INTENDED:
            lifecycle.move(action, State.REFUSED, "It was cancelled.", user=user)
        elif action.state != State.REFUSED:
            raise Refused("This payout has been sent, so it cannot be cancelled.")


def readable(payout: Payout) -> list[Submission]:
    """The submissions of its people whose bonus has not been seen yet."""
    awaited = Submission.objects.filter(payments__payout=payout, payments__arrived=False)
    return list(awaited.exclude(remote_id="").order_by("pk"))


def reread(client: Client, payout: Payout) -> None:
    for submission in readable(payout):
        tracking.reread(client, payout.round, submission)


def send(client: Client, payout: Payout) -> None:
    reread(client, payout)
    action = current_action(payout)
    if action is None or action.state != State.INTENDED:
        return
    if problem := objection(lines_of(payout)):
        lifecycle.move(action, State.REFUSED, f"{problem} Nobody was paid. Prepare it again.")
        return
    with suppress(Declined):  # The payout's page says why.
        lifecycle.send(action, lambda: client.send("POST", f"/bulk-bonus-payments/{payout.remote_id}/pay/"))


def overdue(payout: Payout) -> bool:
    action = payout.sending
    if action is None or action.state not in UNDER_WAY or action.sent_at is None:
        return False
    return action.sent_at + lifecycle.SETTLING <= timezone.now()


def settle(payout: Payout, paid: bool, user: Any = None) -> None:
    """What a researcher found in Prolific's transactions, about a payout that was sent and has not shown in full."""
    target = State.CONFIRMED if paid else State.REFUSED
    action = current_action(payout)
    if action and action.state == target:
        return
    if action and action.state not in UNSETTLED:
        raise Refused(f"This payout has been settled meanwhile. {action.words}")
    if not overdue(payout):
        minutes = lifecycle.SETTLING.seconds // 60
        raise Refused(f"Only a payout that has been in doubt for {minutes} minutes can be settled by hand.")
    if not paid:
        reread(Client(), payout)
    with lifecycle.deciding(payout.round):
        action = current_action(payout)
        assert action
        if action.state not in (*UNDER_WAY, target):
            raise Refused(f"This payout has been settled meanwhile. {action.words}")
        if action.state == target:
            return
        submissions = readable(payout)
        if paid:
            lifecycle.move(action, State.CONFIRMED, BY_TRANSACTIONS, user=user)
        else:
            record_unpaid(payout, action, user)
        # A bonus that two payouts could claim may now have only one.
        for submission in submissions:
            evidence.match_bonuses(submission)
        evidence.settle_payouts(payout.round)


def record_unpaid(payout: Payout, action: Action, user: Any) -> None:
    """Whoever Prolific shows as paid stays so. The others can be put in a new payout."""
    shown = sum(payout.payments.filter(arrived=True).values_list("amount", flat=True))
    if not shown:
        lifecycle.move(action, State.REFUSED, NOT_IN_TRANSACTIONS, user=user)
        return
    unpaid, _ = payout.payments.filter(arrived=False).delete()
    payout.amount, payout.cost = shown, round(payout.cost * shown / payout.amount)
    payout.save(update_fields=["amount", "cost"])
    note = f"That leaves out {unpaid} of its people, whom a researcher found not to be paid."
    lifecycle.move(action, State.CONFIRMED, note, user=user, cost=payout.cost)
