"""The one life cycle of everything that Partwise changes at Prolific.

    intended -> sent -> confirmed
                     -> refused
                     -> unknown -> confirmed, refused, or sent again

"Sent" is on disk before the call. What Prolific then shows settles it: see `evidence`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import history
from annotation.models import Round
from annotation.studies import lock
from partwise.errors import Refused
from recruiting.prolific.calls.client import Busy, Declined
from recruiting.prolific.models import UNDER_WAY, UNSETTLED, Action, Kind, Listing, Payment, State

Reply = TypeVar("Reply")
# Longer than a call and its repeats can take. Until then, Prolific may still be acting on it.
IN_FLIGHT = timedelta(minutes=3)
# Prolific says that a bonus moves within minutes.
SETTLING = timedelta(minutes=30)
# A job sends these, and tries again while Prolific is busy. The others are sent at once, or not at all.
QUEUED = (Kind.APPROVE, Kind.BONUS)


@contextmanager
def deciding(round: Round) -> Iterator[None]:
    """What is checked in here still holds when the action is stored. No call may be made inside."""
    with transaction.atomic():
        lock(round.study_id)
        lapse(round)
        yield


def unsettled(round: Round) -> QuerySet[Action]:
    return round.actions.filter(state__in=UNSETTLED).order_by("pk")


def may_have_happened(round: Round, kind: Kind) -> bool:
    return round.actions.filter(kind=kind, state__in=UNDER_WAY).exists()


def intend(round: Round, kind: Kind, user: Any = None, submission: int | None = None, **details: object) -> Action:
    """Store an action that is about to be sent, while `deciding`. A second try carries on with the first's row."""
    action = unsettled(round).filter(kind=kind, submission=submission).first()
    if action is None:
        action = Action(round=round, kind=kind, submission_id=submission, expires_at=timezone.now() + IN_FLIGHT)
    elif action.state == State.SENT:
        raise Refused(f"{action.words} Look again in a moment.")
    action.user = user
    vars(action).update(details)
    action.save()
    # If this process dies, the job finds out what happened.
    next_poll = timezone.now() + timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    Listing.objects.filter(round=round).exclude(due_at__lte=next_poll).update(due_at=next_poll)
    return action


def send(action: Action, call: Callable[[], Reply], learn: Callable[[Reply], object] | None = None) -> None:
    """Make the call, unless another process has. `learn` stores what the reply shows. A failure is raised."""
    before, now = action.state, timezone.now()
    # Prolific would pay a bonus a second time.
    may_repeat = before == State.UNKNOWN and action.kind != Kind.BONUS
    if before != State.INTENDED and not may_repeat:
        return
    with transaction.atomic(durable=True):
        attempts = action.attempts + 1
        if not move(action, State.SENT, answer="", attempts=attempts, sent_at=now, expires_at=now + IN_FLIGHT):
            return
    try:
        reply = call()
    except Refused as error:
        with deciding(action.round):
            record_failure(action, error, before)
        raise
    with deciding(action.round):
        wait = SETTLING if action.kind == Kind.BONUS else IN_FLIGHT
        accepted = Action.objects.filter(pk=action.pk, state__in=UNDER_WAY)
        accepted.update(state=State.SENT, answer=Action.Answer.ACCEPTED, note="", expires_at=now + wait)
        if learn:
            learn(reply)


def record_failure(action: Action, error: Refused, before: str) -> None:
    is_passing = isinstance(error, Busy) or (isinstance(error, Declined) and error.status == 401)
    answer = Action.Answer.DECLINED if isinstance(error, Declined) and not is_passing else ""
    if not is_passing and not answer:
        target = State.UNKNOWN
    elif before == State.UNKNOWN:
        target = State.UNKNOWN  # A no to this attempt says nothing of the one before.
    elif is_passing and action.kind in QUEUED:
        target = State.INTENDED
    else:
        target = State.REFUSED
    move(action, target, str(error), answer=answer)


def carry_out(
    action: Action, call: Callable[[], Reply], learn: Callable[[Reply], object], look: Callable[[], object]
) -> None:
    """Send an action for someone who is waiting. Unless it is confirmed, raise what is known of it."""
    try:
        send(action, call, learn)
    except Refused:
        with suppress(Refused):
            look()
    action.refresh_from_db()
    if action.state != State.CONFIRMED:
        raise Refused(action.words)


@transaction.atomic
def move(action: Action, target: State, note: str = "", **fields: object) -> bool:
    """Take one step, unless the action has moved since it was read. Returns whether this caller took it."""
    lock(action.round.study_id)
    unmoved = Action.objects.filter(pk=action.pk, state=action.state, attempts=action.attempts)
    fields = {"state": target, "note": note, "expires_at": None, **fields}
    if not unmoved.update(**fields):
        return False
    for name, value in fields.items():
        setattr(action, name, value)
    if target == State.REFUSED:
        release(action)
    # A job repeats an approval until Prolific answers, and one line about that is enough.
    if target not in UNSETTLED or (target == State.UNKNOWN and action.attempts == 1):
        add_to_history(action)
    return True


def add_to_history(action: Action) -> None:
    round = action.round
    if action.user is None and action.state == State.REFUSED:
        # Each poll tries again, and may be refused in the same words for days.
        last = history.of(round).first()
        if last and last.message == action.words:
            return
    history.record(action.user, round.study, action.words, round)


def release(action: Action) -> None:
    """Give up what an action that did not happen had reserved."""
    if action.kind == Kind.BONUS:
        Payment.objects.filter(payout=action.payout_id).delete()
    elif action.kind == Kind.APPROVE:
        Payment.objects.filter(submission=action.submission_id, payout=None).delete()
    elif action.kind == Kind.DRAFT:
        Listing.objects.filter(round=action.round_id, remote_id="").delete()


def lapse(round: Round) -> None:
    """Catch up with the clock. Whoever needs the true state calls this, so no worker has to."""
    for action in unsettled(round).filter(expires_at__lte=timezone.now()):
        if action.state == State.INTENDED:
            move(action, State.REFUSED, "Partwise was stopped before it could send this.")
        elif action.answer == Action.Answer.ACCEPTED:
            move(action, State.UNKNOWN, "Prolific accepted it, but it has not been seen there.")
        else:
            move(action, State.UNKNOWN, "Partwise was stopped before Prolific answered.")
