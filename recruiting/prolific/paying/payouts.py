"""Paying bonuses. Prolific pays again each time that it is told to, so no call in doubt repeats."""

from contextlib import suppress
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import IntegrityError

from annotation import history
from annotation.models import Round
from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, for_each
from recruiting.prolific.models import (
    REWARD,
    TOP_UP,
    UNDER_WAY,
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
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.readings import tracking

MOST_LINES = 200
BY_HAND = "The list was pasted into Prolific, by the researcher's word."


class Line(NamedTuple):
    """One person in a payout."""

    payment: Payment
    entry: Entry


def line(who: str, amount: int) -> str:
    """Here alone, Prolific wants pounds or dollars: 150 would pay 150.00."""
    return f"{who},{amount // 100}.{amount % 100:02}"


# Preparing


def prepare(round: Round, proposal: Proposal) -> Payout:
    """Reserve the first 200 bonuses and learn their cost. Nothing is paid yet."""
    listing = listing_of(round)
    people = proposal.people
    if listing:
        people = [entry for entry in people if entry.submission and entry.submission.remote_id]
    if not people:
        raise Refused("Nobody is left to pay for this purpose. Look at the round's payouts.")
    proposal = proposal._replace(people=people[:MOST_LINES])
    payout = Payout(round=round, purpose=proposal.purpose, amount=proposal.total)
    payout.by_hand = listing is None
    if listing:
        payout.remote_id, payout.cost = register(listing.remote_id, proposal)
    else:
        payout.cost = proposal.estimated_cost
    reserve(payout, proposal)
    return payout


def register(study_id: str, proposal: Proposal) -> tuple[str, int]:
    """Returns Prolific's id and cost for the list. This moves no money, so it needs no action."""
    submissions = [entry.submission.remote_id for entry in proposal.people if entry.submission]
    lines = "\n".join(line(submission, proposal.amount) for submission in submissions)
    body = {"study_id": study_id, "csv_bonuses": lines}
    answer = Client().post("/submissions/bonus-payments/", body)
    amount, cost = answer.get("amount"), answer.get("total_amount")
    is_as_meant = isinstance(amount, int | float) and round(amount) == proposal.total
    if not is_as_meant or not isinstance(cost, int | float):
        raise Refused(
            f"Prolific read the bonuses as {amount} pence or cents, not {proposal.total}. "
            "Nothing was paid."
        )
    if not records.is_plain_id(answer.get("id")):
        raise Refused("Prolific gave the bonuses no id. Nothing was paid.")
    return answer["id"], round(cost)


def reserve(payout: Payout, proposal: Proposal) -> None:
    """The proposal was made outside the lock, so the database's constraints have the last word."""
    try:
        with lifecycle.deciding(payout.round):
            payout.save()
            Payment.objects.bulk_create(
                entry.new_payment(proposal.purpose, proposal.amount, payout)
                for entry in proposal.people
            )
    except IntegrityError:
        raise Refused(
            "Some of these people are being paid for this already. Look at the round's payouts."
        ) from None


def count_left_out(proposal: Proposal, payout: Payout) -> int:
    return len(proposal.people) - payout.payments.count()


def lines_of(payout: Payout) -> list[Line]:
    round = payout.round
    lines = []
    for entry in ledger.entries_of(round, round.assignments.filter(payments__payout=payout)):
        lines += [Line(each, entry) for each in entry.payments if each.payout_id == payout.pk]
    return lines


def list_to_paste(lines: list[Line]) -> str:
    payable = [each for each in lines if not each.entry.erased]
    return "\n".join(line(entry.payee, payment.amount) for payment, entry in payable)


def objection(lines: list[Line]) -> str:
    """Why a payout that was right when it was prepared must not be paid now."""
    for payment, entry in lines:
        if problem := objection_to(payment, entry):
            return f"Assignment {payment.assignment_id} {problem}"
    return ""


def objection_to(payment: Payment, entry: Entry) -> str:
    if entry.erased:
        return "has been erased."
    if payment.purpose == REWARD and not entry.has_gone:
        return f"is now {entry.status.lower()} on Prolific, so a bonus could pay the reward twice."
    if entry.foreign_bonuses > payment.foreign_seen:
        return "has had a bonus on Prolific that Partwise did not know of."
    if payment.purpose == REWARD and entry.finisher_standing() != Standing.LATE:
        return " ".join(["is no longer owed the reward as a matter of course.", *entry.doubts])
    if payment.purpose == TOP_UP and not bonuses.is_rewarded(entry):
        return "may no longer get the reward, which a top-up goes with."
    return ""


# Confirming or cancelling


def confirm(payout: Payout, cost: int, user: User | None = None) -> None:
    """Have `send` pay it. For a list that was pasted into Prolific, record that it is paid."""
    round = payout.round
    cost_in_words = pay.money(payout.cost, round.protocol.pay.currency)
    if cost != payout.cost:
        raise Refused(f"The cost is {cost_in_words}. Look at it again.")
    if not payout.by_hand and not listing_of(round):
        raise Refused("Paying this needs PROLIFIC_API_TOKEN. Set it, or cancel the payout.")
    with lifecycle.deciding(round):
        if current_action(payout):
            check_not_cancelled(payout)
            return
        action = add_action(payout, user)
        if payout.by_hand:
            lifecycle.move(action, State.CONFIRMED, BY_HAND)
        else:
            message = f"Decided to pay payout {payout.pk}, for {cost_in_words}."
            history.record(user, round.study, message, round)


def check_not_cancelled(payout: Payout) -> None:
    if payout.state != Payout.State.CANCELLED:
        return
    message = "This payout has been cancelled. Prepare a new one."
    if payout.by_hand:
        message += " If you have pasted this list, record the new one without pasting it."
    raise Refused(message)


def cancel(payout: Payout, user: User | None = None) -> None:
    with lifecycle.deciding(payout.round):
        action = current_action(payout) or add_action(payout, user)
        if action.state == State.INTENDED:
            lifecycle.move(action, State.REFUSED, "It was cancelled.", user=user)
        elif action.state != State.REFUSED:
            raise Refused("This payout has been sent, so it cannot be cancelled.")


def current_action(payout: Payout) -> Action | None:
    payout.refresh_from_db()
    return payout.sending


def add_action(payout: Payout, user: User | None) -> Action:
    return payout.round.actions.create(kind=Kind.BONUS, payout=payout, user=user, cost=payout.cost)


# The job's part


def send_due(client: Client, round: Round) -> None:
    due = round.payouts.filter(action__state=State.INTENDED).order_by("pk")
    for_each(due, lambda payout: send(client, payout))


def send(client: Client, payout: Payout) -> None:
    # Any bonus that shows before the call is thereby known not to be ours.
    reread(client, payout)
    action = current_action(payout)
    if action is None or action.state != State.INTENDED:
        return
    if problem := objection(lines_of(payout)):
        lifecycle.move(action, State.REFUSED, f"{problem} Nobody was paid. Prepare it again.")
        return
    path = f"/bulk-bonus-payments/{payout.remote_id}/pay/"
    with suppress(Declined):  # The payout's page says why.
        lifecycle.send(action, lambda: client.send("POST", path))


def read_sent(client: Client, round: Round) -> None:
    sent = round.payouts.filter(action__state__in=UNDER_WAY).order_by("pk")
    for_each(sent, lambda payout: reread(client, payout))


def reread(client: Client, payout: Payout) -> None:
    for submission in awaited(payout):
        tracking.reread(client, payout.round, submission)


def awaited(payout: Payout) -> list[Submission]:
    """The submissions of its people whose bonus has not been seen yet, and still can be."""
    unseen = Submission.objects.filter(payments__payout=payout, payments__arrived=False)
    return list(unseen.exclude(remote_id="").order_by("pk"))
