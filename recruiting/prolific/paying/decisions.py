"""Approving, asking for a return, rejecting, and saying who is owed. Nothing here happens without a researcher."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.db.models import Q
from django.utils import timezone

from annotation import history
from annotation.models import Round
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, as_object, for_each
from recruiting.prolific.calls.records import Record
from recruiting.prolific.models import HAD_BONUS, REWARD, Action, Kind, Payment, Ruling, State, Submission
from recruiting.prolific.paying import ledger
from recruiting.prolific.paying.ledger import Entry
from recruiting.prolific.readings import tracking
from recruiting.prolific.study import spending

SHORTEST_REJECTION = 100
LONGEST_MESSAGE = 2000


def approve(
    round: Round,
    submissions: Collection[int],
    user: Any = None,
    *,
    only_payable: bool = False,
    despite_bonus: bool = False,
) -> int:
    """Record the decision, which `send_approvals` carries out. Returns how many were not approved before.

    `only_payable` is for a list that was drawn up earlier, and may since have gained a doubtful case.
    """
    spending.required(round)
    with lifecycle.deciding(round):
        people = {entry.submission.pk: entry for entry in ledger.entries(round) if entry.submission}
        chosen = {}
        for pk in submissions:
            if pk not in people:
                raise Refused(f"Round {round.number} has no submission {pk}.")
            entry = people[pk]
            if entry.standing != "paid" and entry.deciding != Kind.APPROVE:
                check_approval(entry, f"Submission {pk}", only_payable, despite_bonus)
                chosen[pk] = entry
        Payment.objects.bulk_create(entry.new_payment(REWARD, round.reward) for entry in chosen.values())
        Action.objects.bulk_create(Action(round=round, kind=Kind.APPROVE, submission_id=pk, user=user) for pk in chosen)
        if chosen:
            message = f"Decided to approve submissions in round {round.number}: {len(chosen)}."
            history.record(user, round.study, message, round)
    return len(chosen)


def check_approval(entry: Entry, name: str, only_payable: bool, despite_bonus: bool) -> None:
    if not entry.approvable or (only_payable and entry.standing != "payable"):
        raise Refused(f"{name} cannot be approved, so none was. It stands as: {entry.standing_words}.")
    if entry.has_foreign_reward and not despite_bonus:
        raise Refused(
            f"{name} has had a bonus on Prolific that may be the reward, so none was approved. "
            "Ask for its return, or approve it despite the bonus."
        )


def send_approvals(client: Client, round: Round) -> None:
    """Prolific refuses to approve someone who is still active, so they wait. It ignores a repeat."""
    lost = Q(state=State.UNKNOWN) & ~Q(answer=Action.Answer.DECLINED)
    due = round.actions.filter(Q(state=State.INTENDED) | lost, kind=Kind.APPROVE)
    ready = due.filter(Q(submission__status=records.AWAITING) | Q(submission__remote_id=""))
    # One on which Prolific keeps failing goes last, so that it cannot hold up the rest.
    for_each(ready.order_by("attempts", "pk"), lambda action: send_approval(client, action))


def send_approval(client: Client, action: Action) -> None:
    round, submission = action.round, Submission.objects.get(actions=action)
    if submission.remote_id:
        tracking.reread(client, round, submission)
    if problem := objection(submission):
        if action.state == State.INTENDED:
            lifecycle.move(action, State.REFUSED, problem)
        return
    if submission.status != records.AWAITING:
        return
    path = f"/submissions/{submission.remote_id}/transition/"
    with suppress(Declined):  # The action says why, and the ledger shows it.
        lifecycle.send(
            action,
            call=lambda: as_object(client.send("POST", path, {"action": "APPROVE"})),
            learn=lambda reply: learn_approval(round, submission, reply.get("status")),
        )


def objection(submission: Submission) -> str:
    """Why an approval that was right when it was decided must not be sent now."""
    if not submission.remote_id:
        return "The person was erased first."
    payment, foreign = submission.payments.filter(payout=None).first(), sum(submission.foreign_bonuses)
    if payment and foreign > payment.foreign_seen and foreign >= payment.amount:
        return "They have had a bonus on Prolific that may be the reward."
    return ""


def learn_approval(round: Round, submission: Submission, status: object) -> None:
    """Prolific may still be processing it. The next reading then tells."""
    if records.plain_status(status) in records.PAID:
        learn(round, submission, records.plain_status(status))


def learn(round: Round, submission: Submission, status: str, return_requested: bool | None = None) -> None:
    record = Record(submission.remote_id, "", status, read_at=timezone.now(), return_requested=return_requested)
    tracking.store(round, [record])


def entry_for(round: Round, submission: int) -> Entry:
    found = [entry for entry in ledger.entries(round) if entry.submission and entry.submission.pk == submission]
    if not found:
        raise Refused(f"Round {round.number} has no submission {submission}.")
    return found[0]


def up_to_date(client: Client, round: Round, submission: int) -> Submission:
    """An earlier decision whose outcome is not known may have gone through, so look before sending another."""
    spending.required(round)
    entry = entry_for(round, submission)
    row = Submission.objects.get(pk=submission)
    if entry.deciding and row.remote_id:
        try:
            tracking.reread(client, round, row)
        except Refused as error:
            raise Refused(f"Nothing was sent, because the earlier try could not be looked up. {error}") from None
    return row


def request_return(round: Round, submission: int, reason: str, user: Any = None) -> None:
    """Prolific sends the participant a message, so it is sent again only if Prolific does not show the request."""
    if not 0 < len(reason.strip()) <= LONGEST_MESSAGE:
        raise Refused(f"Tell the participant why, in up to {LONGEST_MESSAGE:,} characters.")
    client = Client()
    row = up_to_date(client, round, submission)
    with lifecycle.deciding(round):
        entry = entry_for(round, submission)
        if entry.asked_to_return:
            return
        if not entry.returnable:
            raise Refused(
                f"A return can be requested only while a submission awaits your decision. This one stands as: "
                f"{entry.standing_words}."
            )
        category = HAD_BONUS if entry.may_be_paid_twice else ""
        action = lifecycle.intend(round, Kind.RETURN, user, submission, category=category)
    body = {"request_return_reasons": [reason.strip()]}
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", f"/submissions/{row.remote_id}/request-return/", body),
        learn=lambda _: learn(round, row, Submission.objects.get(pk=submission).status, return_requested=True),
        look=lambda: tracking.reread(client, round, row),
    )


def reject(round: Round, submission: int, category: str, message: str, user: Any = None) -> None:
    client = Client()
    row = up_to_date(client, round, submission)
    with lifecycle.deciding(round):
        entry = entry_for(round, submission)
        if entry.standing == "rejected":
            return
        check_rejection(entry, category, message)
        action = lifecycle.intend(round, Kind.REJECT, user, submission, category=category)
    body = {"action": "REJECT", "rejection_category": category, "message": message.strip()}
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", f"/submissions/{row.remote_id}/transition/", body),
        learn=lambda _: learn(round, row, records.REJECTED),
        look=lambda: tracking.reread(client, round, row),
    )


def check_rejection(entry: Entry, category: str, message: str) -> None:
    if not entry.grounds:
        raise Refused("Prolific's rules give no ground to reject this submission. Approve it, or ask for a return.")
    if not entry.rejectable:
        raise Refused(f"This submission cannot be rejected now. It stands as: {entry.standing_words}.")
    if category not in entry.grounds:
        raise Refused(f"Prolific's rules allow rejecting this submission only as {' or '.join(entry.grounds)}.")
    if not SHORTEST_REJECTION <= len(message.strip()) <= LONGEST_MESSAGE:
        raise Refused(f"Explain the rejection in {SHORTEST_REJECTION} to {LONGEST_MESSAGE:,} characters.")


def set_owed(round: Round, assignment: int, owed: bool | None, user: Any = None) -> None:
    """Say whether someone is owed the reward, or with None take that back. It pays nobody, and counts nothing."""
    with lifecycle.deciding(round):
        found = [entry for entry in ledger.entries(round) if entry.assignment and entry.assignment.pk == assignment]
        if not found:
            raise Refused(f"Round {round.number} has no assignment {assignment}.")
        entry = found[0]
        if entry.owed == owed:
            return
        if not entry.open_to_ruling:
            raise Refused(f"There is nothing to decide. Assignment {assignment} stands as: {entry.standing_words}.")
        if owed is False and not entry.has_gone:
            raise Refused(
                "Prolific pays a submission by itself unless it is returned, timed out or rejected. "
                "Ask for a return, or reject it."
            )
        if owed is None:
            Ruling.objects.filter(assignment=assignment).delete()
            message = f"Undid the decision on the reward of assignment {assignment}."
        else:
            Ruling.objects.update_or_create(assignment_id=assignment, defaults={"owed": owed})
            message = f"Decided that assignment {assignment} is {'owed' if owed else 'not owed'} the reward."
        history.record(user, round.study, message, round)
