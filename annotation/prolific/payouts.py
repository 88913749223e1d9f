"""Paying bonuses. Prolific pays again each time that it is told to, so a payout is sent at most once.

prepared -> confirmed -> unclear -> sent -> paid. Each step is a conditional update, so only one caller takes it.
"""

from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation import history, pay
from annotation.models import Round
from annotation.prolific import ledger, records, tracking
from annotation.prolific.bonuses import Proposal
from annotation.prolific.client import Client, Declined, Unreachable
from annotation.prolific.ledger import Entry
from annotation.prolific.models import REWARD, Payment, Payout, listing_of
from annotation.studies import lock
from partwise.errors import Refused

State = Payout.State
MOST_LINES = 200
# Prolific says that the money moves within minutes.
SETTLING = timedelta(minutes=30)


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
        with transaction.atomic():
            lock(round.study_id)
            payout.save()
            Payment.objects.bulk_create(
                Payment(
                    round=round,
                    assignment_id=entry.assignment.pk if entry.assignment else None,
                    submission_id=entry.submission.pk if entry.submission else None,
                    payout=payout,
                    purpose=proposal.purpose,
                    amount=proposal.amount,
                    earlier=entry.submission.bonuses if entry.submission else [],
                )
                for entry in proposal.people
            )
    except IntegrityError:
        raise Refused("Some of these people are being paid for this already. Look at the round's payouts.") from None
    return payout


def register(study_id: str, proposal: Proposal) -> tuple[str, int]:
    lines = [line(entry.submission.remote_id, proposal.amount) for entry in proposal.people if entry.submission]
    answer = Client().post("/submissions/bonus-payments/", study_id=study_id, csv_bonuses="\n".join(lines))
    amount, cost = answer.get("amount"), answer.get("total_amount")
    if not (isinstance(amount, int | float) and isinstance(cost, int | float)) or round(amount) != proposal.total:
        raise Refused(f"Prolific read the bonuses as {amount} pence or cents, not {proposal.total}. Nothing was paid.")
    return answer["id"], round(cost)


def lines_of(payout: Payout) -> list[tuple[Payment, Entry]]:
    people = ledger.entries(payout.round)
    return [(payment, entry) for entry in people for payment in entry.payments if payment.payout_id == payout.pk]


def list_to_paste(lines: list[tuple[Payment, Entry]]) -> str:
    return "\n".join(line(entry.prolific_id, payment.amount) for payment, entry in lines if not entry.erased)


def objection(lines: list[tuple[Payment, Entry]]) -> str:
    """Why a payout that was right when it was prepared must not be paid now."""
    for payment, entry in lines:
        who = f"Assignment {payment.assignment_id}"
        if entry.erased:
            return f"{who} has been erased."
        if payment.purpose == REWARD and entry.status not in records.LEFT:
            return f"{who} is now {entry.status.lower()} on Prolific, so a bonus could pay the reward twice."
        if entry.foreign_bonuses() > entry.foreign_bonuses(payment.earlier):
            return f"{who} has had a bonus on Prolific that Partwise did not know of."
    return ""


def move(payout: Payout, source: list[str], target: str, **fields: Any) -> bool:
    with transaction.atomic():
        moved = Payout.objects.filter(pk=payout.pk, state__in=source).update(state=target, **fields)
        if moved and target == State.CANCELLED:
            payout.payments.all().delete()
    payout.refresh_from_db()
    return bool(moved)


def note(user: Any, payout: Payout, verb: str) -> None:
    amount = pay.money(payout.amount, payout.round.protocol.pay.currency)
    history.record(user, payout.round.study, f"{verb} payout {payout.pk}, of {amount} in bonuses.", payout.round)


def confirm(payout: Payout, cost: int, user: Any = None) -> None:
    """Have `send` pay it. For a list that was pasted into Prolific, record that it has been paid."""
    if cost != payout.cost:
        raise Refused(f"The cost is {pay.money(payout.cost, payout.round.protocol.pay.currency)}. Look at it again.")
    if not payout.by_hand and not listing_of(payout.round):
        raise Refused("Paying this needs PROLIFIC_API_TOKEN. Set it, or cancel the payout.")
    if move(payout, [State.PREPARED], State.PAID if payout.by_hand else State.CONFIRMED, confirmed_by=user):
        note(user, payout, "Confirmed")
    elif payout.state == State.CANCELLED:
        raise Refused("This payout has been cancelled. Prepare a new one.")


def cancel(payout: Payout, user: Any = None) -> None:
    if move(payout, [State.PREPARED, State.CONFIRMED], State.CANCELLED):
        note(user, payout, "Cancelled")
    elif payout.state != State.CANCELLED:
        raise Refused("This payout has been sent, so it cannot be cancelled.")


def reread(client: Client, payout: Payout) -> list[tuple[Payment, Entry]]:
    for payment in payout.payments.select_related("submission"):
        if payment.submission and payment.submission.remote_id:
            tracking.reread(client, payout.round, payment.submission)
    return lines_of(payout)


def send(client: Client, payout: Payout) -> None:
    lines = reread(client, payout)
    if problem := objection(lines):
        move(payout, [State.CONFIRMED], State.CANCELLED, problem=f"{problem} Nobody was paid. Prepare it again.")
        return
    # Durable, so the attempt is on disk before the call. A crash from here on leaves the payout unclear.
    with transaction.atomic(durable=True):
        if not move(payout, [State.CONFIRMED], State.UNCLEAR, sent_at=timezone.now()):
            return
        for payment, entry in lines:
            payment.earlier = entry.submission.bonuses if entry.submission else []
            payment.save(update_fields=["earlier"])
    try:
        client.send("POST", f"/bulk-bonus-payments/{payout.remote_id}/pay/", once=True)
    except Declined as error:
        move(payout, [State.UNCLEAR], State.CANCELLED, problem=str(error))
    except Unreachable as error:
        move(payout, [State.UNCLEAR], State.UNCLEAR, problem=str(error))
    else:
        move(payout, [State.UNCLEAR], State.SENT)


def arrived(payment: Payment, entry: Entry) -> bool:
    shown = entry.submission.bonuses if entry.submission else []
    return shown.count(payment.amount) > payment.earlier.count(payment.amount)


def check_arrival(client: Client, payout: Payout) -> list[bool]:
    """A payout is paid once Prolific shows every bonus. Returns whether it shows each."""
    shown = [arrived(payment, entry) for payment, entry in reread(client, payout) if not entry.erased]
    if shown and all(shown):
        move(payout, [State.UNCLEAR, State.SENT], State.PAID, problem="")
    return shown


def overdue(payout: Payout) -> bool:
    in_doubt = payout.state in (State.UNCLEAR, State.SENT)
    return in_doubt and payout.sent_at is not None and payout.sent_at + SETTLING <= timezone.now()


def settle(payout: Payout, paid: bool, user: Any = None) -> None:
    """A researcher's word, after a look at Prolific, on a payout that was sent and has not shown up in full."""
    target = State.PAID if paid else State.CANCELLED
    if payout.state == target:
        return
    if not overdue(payout):
        minutes = SETTLING.seconds // 60
        raise Refused(f"Only a payout that has been in doubt for {minutes} minutes can be settled by hand.")
    if not paid and any(check_arrival(Client(), payout)):
        raise Refused("Prolific shows a bonus from this payout, so it cannot be recorded as unpaid.")
    if move(payout, [State.UNCLEAR, State.SENT], target):
        note(user, payout, f"Recorded as {'paid' if paid else 'unpaid'}")
