"""Settling actions on the study and on submissions by what Prolific shows.

All of this runs under the study's lock. Bonuses are settled in `bonus_evidence`.
"""

from collections.abc import Mapping
from datetime import datetime

from annotation.models import Round
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.calls.lifecycle import move
from recruiting.prolific.models import STOPPED, UNDER_WAY, Action, Kind, Listing, State, Submission

ABSENT = "Prolific does not show it."
# The state of the study that each of these leads to.
STEERING: dict[str, str] = {Kind.PAUSE: "PAUSED", Kind.RESUME: "ACTIVE", Kind.STOP: "COMPLETED"}


def rules_out(action: Action, read_at: datetime | None) -> bool:
    """Whether a reading that lacks the action proves that it did not happen.

    One that was made too soon proves nothing: Prolific may have been working on the call still.
    """
    if action.state != State.UNKNOWN or read_at is None or action.sent_at is None:
        return False
    return read_at >= action.sent_at + lifecycle.IN_FLIGHT


def settle_study(listing: Listing, read_at: datetime) -> None:
    about_study = listing.round.actions.filter(state__in=UNDER_WAY, submission=None, payout=None)
    for action in about_study.exclude(kind=Kind.DRAFT):
        if study_shows(listing, action):
            move(action, State.CONFIRMED)
            if action.kind in STEERING:
                listing.change(carried=STEERING[action.kind])
        elif rules_out(action, read_at):
            move(action, State.REFUSED, ABSENT)


def study_shows(listing: Listing, action: Action) -> bool:
    if action.kind == Kind.PUBLISH:
        return listing.published
    if action.kind == Kind.PLACES and listing.published:
        # From now on they only go up, and someone may have raised them further.
        return listing.places >= (action.places or 0)
    if action.kind == Kind.PLACES:
        return listing.places == action.places
    if action.kind == Kind.STOP:
        return listing.status in STOPPED
    return listing.status == STEERING.get(action.kind)


def settle_decisions(round: Round, read_at: Mapping[str, datetime | None]) -> None:
    """`read_at` says, by digest, when each submission that has just been stored was read."""
    decisions = lifecycle.unsettled(round).filter(submission__isnull=False)
    # Thousands of approvals can be waiting for their turn, with nothing to learn.
    decisions = decisions.exclude(
        kind=Kind.APPROVE, state=State.INTENDED, submission__status__in=records.APPROVABLE
    )
    for action in decisions.select_related("submission"):
        assert action.submission
        settle_decision(action, action.submission, read_at.get(action.submission.digest))


def settle_decision(action: Action, submission: Submission, read_at: datetime | None) -> None:
    if action.state in UNDER_WAY and submission_shows(submission, action):
        move(action, State.CONFIRMED)
    elif submission.status in (*records.PAID, *records.VACATED):
        move(action, State.REFUSED, f"The submission is {submission.status.lower()} on Prolific.")
    elif submission.status == records.AWAITING and rules_out(action, read_at):
        settle_absent(action)


def settle_absent(action: Action) -> None:
    if action.answer == Action.Answer.DECLINED:
        move(action, State.REFUSED, action.note)
    elif action.kind == Kind.APPROVE:
        # The researcher's decision stands, so it goes back into the queue.
        move(action, State.INTENDED, ABSENT)
    else:
        move(action, State.REFUSED, ABSENT)


def submission_shows(submission: Submission, action: Action) -> bool:
    if action.kind == Kind.APPROVE:
        return submission.status in records.PAID
    if action.kind == Kind.REJECT:
        return submission.status == records.REJECTED
    return submission.return_requested
