"""Approving submissions: a researcher decides, and the job sends each approval."""

from collections.abc import Collection
from contextlib import suppress

from django.contrib.auth.models import User
from django.db.models import Q

from annotation import history
from annotation.models import Round
from partwise.bulk import batched
from partwise.errors import Refused
from partwise.heavy.pieces import piece
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, for_each
from recruiting.prolific.models import (
    REWARD,
    Action,
    Kind,
    Payment,
    State,
    Submission,
    required_listing,
)
from recruiting.prolific.paying import ledger
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.readings import tracking

# In one transaction, during which nobody can take a seat.
APPROVALS_AT_ONCE = 1000


def approve(
    round: Round,
    submissions: Collection[int],
    user: User | None = None,
    *,
    only_payable: bool = False,
    despite_bonus: bool = False,
) -> int:
    """Record the decision, which `send_due` carries out. Returns how many were not approved before.

    `only_payable` is for a list that was drawn up earlier, and may have gained a doubtful case.
    """
    required_listing(round)
    pieces = list(batched(submissions, APPROVALS_AT_ONCE))
    if len(pieces) > 1:
        # So that one who cannot be approved stops them all.
        for some in pieces:
            to_approve(round, some, only_payable, despite_bonus)
    approved = 0
    for some in pieces:
        try:
            with piece(), lifecycle.deciding(round):
                if chosen := to_approve(round, some, only_payable, despite_bonus):
                    queue(round, chosen, user)
        except Refused:
            if not approved:
                raise
            raise Refused(
                f"Only {approved:,} were approved, since someone's standing has just changed. "
                "Look at the others, and approve them again."
            ) from None
        approved += len(chosen)
    return approved


def to_approve(
    round: Round, submissions: Collection[int], only_payable: bool, despite_bonus: bool
) -> dict[int, Entry]:
    people, chosen = ledger.entries_for(round, submissions), {}
    for pk in submissions:
        if pk not in people:
            raise Refused(f"Round {round.number} has no submission {pk}.")
        entry = people[pk]
        if entry.standing != Standing.PAID and entry.deciding != Kind.APPROVE:
            check_approval(entry, f"Submission {pk}", only_payable, despite_bonus)
            chosen[pk] = entry
    return chosen


def check_approval(entry: Entry, name: str, only_payable: bool, despite_bonus: bool) -> None:
    if not entry.approvable or (only_payable and entry.standing != Standing.PAYABLE):
        raise Refused(
            f"{name} cannot be approved, so none was. It stands as: {entry.standing.label}."
        )
    if entry.has_foreign_reward and not despite_bonus:
        raise Refused(
            f"{name} has had a bonus on Prolific that may be the reward, so none was approved. "
            "Ask for its return, or approve it despite the bonus."
        )


def queue(round: Round, by_submission: dict[int, Entry], user: User | None) -> None:
    # With these rows, the database refuses to pay anyone the reward as a bonus as well.
    Payment.objects.bulk_create(
        entry.new_payment(REWARD, round.reward) for entry in by_submission.values()
    )
    Action.objects.bulk_create(
        Action(round=round, kind=Kind.APPROVE, submission_id=pk, user=user) for pk in by_submission
    )
    message = f"Decided to approve submissions in round {round.number}: {len(by_submission)}."
    history.record(user, round.study, message, round)
    lifecycle.poll_in_time(round)


def send_due(client: Client, round: Round) -> None:
    """Prolific ignores a repeat, so an approval whose answer was lost is sent again."""
    lost = Q(state=State.UNKNOWN) & ~Q(answer=Action.Answer.DECLINED)
    due = round.actions.filter(Q(state=State.INTENDED) | lost, kind=Kind.APPROVE)
    # Someone who is still active cannot be approved yet. An erased person's approval is dropped.
    ready = due.filter(Q(submission__status=records.AWAITING) | Q(submission__remote_id=""))
    # One on which Prolific keeps failing goes last, so that it cannot hold up the rest.
    for_each(ready.order_by("attempts", "pk"), lambda action: send(client, action))


def send(client: Client, action: Action) -> None:
    round = action.round
    submission = Submission.objects.get(actions=action)
    if submission.remote_id:
        tracking.reread(client, round, submission)
    if problem := objection(submission):
        # One that may have arrived already cannot be called off. A later reading settles it.
        if action.state == State.INTENDED:
            lifecycle.move(action, State.REFUSED, problem)
        return
    if submission.status != records.AWAITING:
        return
    path = f"/submissions/{submission.remote_id}/transition/"
    with suppress(Declined):  # The action says why, and the ledger shows it.
        lifecycle.send(
            action,
            call=lambda: client.post(path, {"action": "APPROVE"}),
            learn=lambda reply: learn(round, submission, records.plain_status(reply.get("status"))),
        )


def objection(submission: Submission) -> str:
    """Why an approval that was right when it was decided must not be sent now."""
    if not submission.remote_id:
        return "The person was erased first."
    payment = submission.payments.filter(payout=None).first()
    foreign = sum(submission.foreign_bonuses)
    if payment and foreign > payment.foreign_seen and foreign >= payment.amount:
        return "They have had a bonus on Prolific that may be the reward."
    return ""


def learn(round: Round, submission: Submission, status: str) -> None:
    """Prolific may still be processing it. The next reading then tells."""
    if status in records.PAID:
        tracking.store_change(round, submission, status)
