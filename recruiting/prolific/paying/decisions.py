"""A researcher's decisions on one person: asking for a return, rejecting, and who is owed."""

from django.contrib.auth.models import User

from annotation import history
from annotation.models import Round
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import HAD_BONUS, Kind, Ruling, Submission, required_listing
from recruiting.prolific.paying import ledger
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.readings import tracking

SHORTEST_REJECTION = 100
LONGEST_MESSAGE = 2000


def request_return(round: Round, submission: int, reason: str, user: User | None = None) -> None:
    """The participant gets a message, so it is repeated only if Prolific does not show it."""
    reason = reason.strip()
    if not 0 < len(reason) <= LONGEST_MESSAGE:
        raise Refused(f"Tell the participant why, in up to {LONGEST_MESSAGE:,} characters.")
    client = Client()
    row = up_to_date(client, round, submission)
    with lifecycle.deciding(round):
        entry = ledger.entry_for(round, submission)
        if entry.asked_to_return:
            return
        if not entry.returnable:
            raise Refused(
                "A return can be requested only while a submission awaits your decision. "
                f"This one stands as: {entry.standing.label}."
            )
        category = HAD_BONUS if entry.may_be_paid_twice else ""
        action = lifecycle.intend(round, Kind.RETURN, user, submission, category=category)
    path = f"/submissions/{row.remote_id}/request-return/"
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", path, {"request_return_reasons": [reason]}),
        learn=lambda _: learn_of_request(round, row),
        look=lambda: tracking.reread(client, round, row),
    )


def learn_of_request(round: Round, row: Submission) -> None:
    row.refresh_from_db()  # They may have returned it during the call.
    tracking.store_change(round, row, row.status, return_requested=True)


def reject(
    round: Round, submission: int, category: str, message: str, user: User | None = None
) -> None:
    message = message.strip()
    client = Client()
    row = up_to_date(client, round, submission)
    with lifecycle.deciding(round):
        entry = ledger.entry_for(round, submission)
        if entry.standing == Standing.REJECTED:
            return
        check_rejection(entry, category, message)
        action = lifecycle.intend(round, Kind.REJECT, user, submission, category=category)
    body = {"action": "REJECT", "rejection_category": category, "message": message}
    lifecycle.carry_out(
        action,
        call=lambda: client.send("POST", f"/submissions/{row.remote_id}/transition/", body),
        learn=lambda _: tracking.store_change(round, row, records.REJECTED),
        look=lambda: tracking.reread(client, round, row),
    )


def check_rejection(entry: Entry, category: str, message: str) -> None:
    if not entry.grounds:
        raise Refused(
            "Prolific's rules give no ground to reject this submission. "
            "Approve it, or ask for a return."
        )
    if not entry.rejectable:
        raise Refused(
            f"This submission cannot be rejected now. It stands as: {entry.standing.label}."
        )
    if category not in entry.grounds:
        allowed = " or ".join(entry.grounds)
        raise Refused(f"Prolific's rules allow rejecting this submission only as {allowed}.")
    if not SHORTEST_REJECTION <= len(message) <= LONGEST_MESSAGE:
        raise Refused(
            f"Explain the rejection in {SHORTEST_REJECTION} to {LONGEST_MESSAGE:,} characters."
        )


def up_to_date(client: Client, round: Round, submission: int) -> Submission:
    """An earlier decision in doubt may have gone through, so look before sending another."""
    required_listing(round)
    entry = ledger.entry_for(round, submission)
    row = Submission.objects.get(pk=submission)
    if entry.deciding and row.remote_id:
        try:
            tracking.reread(client, round, row)
        except Refused as error:
            message = f"Nothing was sent, because the earlier try could not be looked up. {error}"
            raise Refused(message) from None
    return row


def set_owed(round: Round, assignment: int, owed: bool | None, user: User | None = None) -> None:
    """Say whether someone is owed the reward, or with None take that back.

    It pays nobody, and does not change whether their answers count.
    """
    with lifecycle.deciding(round):
        found = ledger.entries_of(round, round.assignments.filter(pk=assignment))
        if not found:
            raise Refused(f"Round {round.number} has no assignment {assignment}.")
        entry = found[0]
        if entry.owed == owed:
            return
        check_ruling(entry, f"Assignment {assignment}", owed)
        if owed is None:
            Ruling.objects.filter(assignment=assignment).delete()
            message = f"Undid the decision on the reward of assignment {assignment}."
        else:
            Ruling.objects.update_or_create(assignment_id=assignment, defaults={"owed": owed})
            ruling = "owed" if owed else "not owed"
            message = f"Decided that assignment {assignment} is {ruling} the reward."
        history.record(user, round.study, message, round)


def check_ruling(entry: Entry, name: str, owed: bool | None) -> None:
    if not entry.open_to_ruling:
        raise Refused(f"There is nothing to decide. {name} stands as: {entry.standing.label}.")
    if owed is False and not entry.has_gone:
        raise Refused(
            "Prolific pays a submission by itself unless it is returned, timed out or rejected. "
            "Ask for a return, or reject it."
        )
