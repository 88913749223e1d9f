"""Approving, asking for a return and rejecting. Each is a researcher's decision: nothing here happens by itself."""

from collections.abc import Collection
from typing import Any

from django.db import transaction

from annotation import history
from annotation.models import Round
from annotation.prolific import ledger, listings, records, tracking
from annotation.prolific.client import Client, Declined
from annotation.prolific.ledger import Entry
from annotation.prolific.models import REWARD, Payment, Submission
from annotation.studies import lock
from partwise.errors import Refused

SHORTEST_REJECTION = 100
LONGEST_MESSAGE = 2000


@transaction.atomic
def approve(round: Round, submissions: Collection[int], user: Any = None) -> int:
    """Record the decision, which `send_approvals` carries out. Returns how many were not approved before."""
    listings.required(round)
    lock(round.study_id)
    people = {entry.submission.pk: entry for entry in ledger.entries(round) if entry.submission}
    count = 0
    for pk in dict.fromkeys(submissions):
        if pk not in people:
            raise Refused(f"Round {round.number} has no submission {pk}.")
        entry = people[pk]
        if entry.approvable:
            assignment = entry.assignment.pk if entry.assignment else None
            fields = {"round": round, "assignment_id": assignment, "amount": round.reward, "problem": ""}
            Payment.objects.update_or_create(submission_id=pk, purpose=REWARD, payout=None, defaults=fields)
            count += 1
        elif entry.standing not in ("paid", "paying"):
            raise Refused(f"Submission {pk} cannot be approved, so none was. It stands as: {entry.standing_words}.")
    if count:
        history.record(user, round.study, f"Approved submissions in round {round.number}: {count}.", round)
    return count


def send_approvals(client: Client, round: Round) -> None:
    """Prolific refuses to approve someone who is still active, so they wait. It ignores a repeat."""
    ready = round.payments.filter(payout=None, problem="", submission__status=records.AWAITING)
    # In a random order, so that one on which Prolific keeps failing cannot hold up the rest for good.
    for submission in Submission.objects.filter(payments__in=ready).exclude(remote_id="").order_by("?"):
        try:
            client.send("POST", f"/submissions/{submission.remote_id}/transition/", {"action": "APPROVE"})
        except Declined as error:
            if error.status == 401:
                raise
            ready.filter(submission=submission).update(problem=str(error))
        tracking.reread(client, round, submission)


def entry_for(round: Round, submission: int) -> Entry:
    found = [entry for entry in ledger.entries(round) if entry.submission and entry.submission.pk == submission]
    if not found:
        raise Refused(f"Round {round.number} has no submission {submission}.")
    return found[0]


def request_return(round: Round, submission: int, reason: str, user: Any = None) -> None:
    """Prolific sends the participant a message, so a second click must send nothing."""
    listings.required(round)
    entry = entry_for(round, submission)
    assert entry.submission
    if not 0 < len(reason.strip()) <= LONGEST_MESSAGE:
        raise Refused(f"Tell the participant why, in up to {LONGEST_MESSAGE:,} characters.")
    if entry.submission.return_requested:
        return
    if not entry.returnable:
        raise Refused("A return can be requested only while a submission awaits your review.")
    row = Submission.objects.filter(pk=submission)
    if not row.filter(return_requested=False).update(return_requested=True):
        return
    try:
        path = f"/submissions/{entry.submission.remote_id}/request-return/"
        Client().send("POST", path, {"request_return_reasons": [reason.strip()]})
    except Declined:
        # After any other failure, the next poll tells whether the message went out.
        row.update(return_requested=False)
        raise
    history.record(user, round.study, f"Asked for the return of submission {submission}.", round)


def reject(round: Round, submission: int, category: str, message: str, user: Any = None) -> None:
    listings.required(round)
    client, entry = Client(), entry_for(round, submission)
    if entry.standing == "rejected":
        return
    if not entry.rejectable:
        raise Refused("Prolific's rules give no ground to reject this submission now. Approve it, or ask for a return.")
    if category not in entry.grounds:
        raise Refused(f"Prolific's rules allow rejecting this submission only as {' or '.join(entry.grounds)}.")
    if not SHORTEST_REJECTION <= len(message.strip()) <= LONGEST_MESSAGE:
        raise Refused(f"Explain the rejection in {SHORTEST_REJECTION} to {LONGEST_MESSAGE:,} characters.")
    body = {"action": "REJECT", "rejection_category": category, "message": message.strip()}
    row = Submission.objects.get(pk=submission)
    try:
        client.send("POST", f"/submissions/{row.remote_id}/transition/", body)
    except Refused:
        tracking.reread(client, round, row)
        if row.status != records.REJECTED:
            raise
    history.record(user, round.study, f"Rejected submission {submission} as {category}.", round)
    tracking.reread(client, round, row)
