"""Settling actions by what Prolific shows. All of this runs under the study's lock."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from annotation.models import Round
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.lifecycle import move
from recruiting.prolific.models import STOPPED, UNDER_WAY, Action, Kind, Listing, Payment, State, Submission

ABSENT = "Prolific does not show it."
# The state of the study that each of these leads to.
STEERING = {Kind.PAUSE: "PAUSED", Kind.RESUME: "ACTIVE", Kind.STOP: "COMPLETED"}


def rules_out(action: Action, read_at: datetime | None) -> bool:
    """Whether a reading that lacks the action proves that it did not happen. One made too soon proves nothing."""
    if action.state != State.UNKNOWN or not (read_at and action.sent_at):
        return False
    return read_at >= action.sent_at + lifecycle.IN_FLIGHT


def settle_study(listing: Listing, read_at: datetime) -> None:
    about_study = listing.round.actions.filter(state__in=UNDER_WAY, submission=None, payout=None)
    for action in about_study.exclude(kind=Kind.DRAFT):
        if study_shows(listing, action):
            move(action, State.CONFIRMED)
            if action.kind in STEERING:
                listing.change(carried=STEERING[Kind(action.kind)])
        elif rules_out(action, read_at):
            move(action, State.REFUSED, ABSENT)


def study_shows(listing: Listing, action: Action) -> bool:
    if action.kind == Kind.PUBLISH:
        return listing.published
    if action.kind == Kind.PLACES:
        # Once the study is published they only go up, and someone may have raised them further.
        return listing.places == action.places or (listing.published and listing.places > (action.places or 0))
    if action.kind == Kind.STOP:
        return listing.status in STOPPED
    return listing.status == STEERING.get(Kind(action.kind))


def settle_decisions(round: Round, read_at: Mapping[str, datetime | None]) -> None:
    """`read_at` says, by digest, when each submission that has just been stored was read."""
    decisions = lifecycle.unsettled(round).filter(submission__isnull=False).select_related("submission")
    # Thousands of approvals can be waiting for their turn, with nothing to learn.
    waiting = {"kind": Kind.APPROVE, "state": State.INTENDED, "submission__status__in": records.APPROVABLE}
    for action in decisions.exclude(**waiting):
        assert action.submission
        settle_decision(action, action.submission, read_at.get(action.submission.digest))


def settle_decision(action: Action, submission: Submission, read_at: datetime | None) -> None:
    if action.state in UNDER_WAY and submission_shows(submission, action):
        move(action, State.CONFIRMED)
    elif submission.status in (*records.PAID, *records.VACATED):
        move(action, State.REFUSED, f"The submission is {submission.status.lower()} on Prolific.")
    elif submission.status == records.AWAITING and rules_out(action, read_at):
        if action.answer == Action.Answer.DECLINED:
            move(action, State.REFUSED, action.note)
        else:
            # The researcher's decision stands, so an approval goes back into the queue.
            move(action, State.INTENDED if action.kind == Kind.APPROVE else State.REFUSED, ABSENT)


def submission_shows(submission: Submission, action: Action) -> bool:
    if action.kind == Kind.APPROVE:
        return submission.status in records.PAID
    if action.kind == Kind.REJECT:
        return submission.status == records.REJECTED
    return submission.return_requested


def match_bonuses(submission: Submission) -> None:
    """Prolific shows bare amounts. Credit each to at most one payment, and to none if two could claim it."""
    if not submission.bonuses:
        return
    sent = Payment.objects.filter(
        assignment=submission.assignment_id, payout__action__state__in=(*UNDER_WAY, State.CONFIRMED)
    )
    ours = list(sent.select_related("payout__action").order_by("payout__action__sent_at"))
    explained = [*submission.foreign_bonuses, *(payment.amount for payment in ours if payment.arrived)]
    for amount, count in (Counter(submission.bonuses) - Counter(explained)).items():
        awaited = [payment for payment in ours if payment.amount == amount and not payment.arrived]
        credited, foreign = share_out(count, awaited)
        Payment.objects.filter(pk__in=[payment.pk for payment in credited]).update(arrived=True)
        if foreign:
            submission.foreign_bonuses += [amount] * foreign
            submission.save(update_fields=["foreign_bonuses"])


def share_out(count: int, awaited: list[Payment]) -> tuple[list[Payment], int]:
    """Which of the payments `count` equal bonuses stand for, and how many of those came from elsewhere."""
    accepted = [payment for payment in awaited if was_accepted(payment)]
    doubtful = [payment for payment in awaited if not was_accepted(payment)]
    if count < len(awaited):
        return accepted[:count], 0
    return accepted + doubtful, count - len(awaited)


def was_accepted(payment: Payment) -> bool:
    return payment.payout is not None and payment.payout.action.answer == Action.Answer.ACCEPTED


def settle_payouts(round: Round) -> None:
    """A payout is paid once Prolific shows all its bonuses. An erased person's can no longer be read."""
    for action in round.actions.filter(kind=Kind.BONUS, state__in=UNDER_WAY):
        lines = Payment.objects.filter(payout=action.payout_id)
        missing = lines.filter(arrived=False).exclude(submission__remote_id="")
        if not missing.exists() and lines.filter(arrived=True).exists():
            move(action, State.CONFIRMED)
