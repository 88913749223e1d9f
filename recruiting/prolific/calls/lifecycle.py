"""The one life cycle of everything that Partwise changes at Prolific.

    intended -> sent -> confirmed
                     -> refused
                     -> unknown -> confirmed, refused, or sent again

"Sent" is on disk before the call. What Prolific then shows settles it: see `evidence`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.contrib.auth.models import User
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
# A job sends these, and tries again while Prolific is busy. Others go at once, or not at all.
QUEUED = (Kind.APPROVE, Kind.BONUS)


@contextmanager
def deciding(round: Round) -> Iterator[None]:
    """What is checked in here still holds when the action is stored. Make no call inside."""
    with transaction.atomic():
        lock(round.study_id)
        lapse(round)
        yield


def unsettled(round: Round) -> QuerySet[Action]:
    return round.actions.filter(state__in=UNSETTLED).order_by("pk")


def unsettled_about_study(round: Round) -> QuerySet[Action]:
    return unsettled(round).filter(submission=None, payout=None)


def may_have_happened(round: Round, kind: Kind) -> bool:
    return round.actions.filter(kind=kind, state__in=UNDER_WAY).exists()


def intend(
    round: Round,
    kind: Kind,
    user: User | None = None,
    submission: int | None = None,
    *,
    category: str = "",
    places: int | None = None,
    cost: int | None = None,
) -> Action:
    """Store an action that is about to be sent, while `deciding`.

    A second try carries on with the first's row, so that one piece of evidence settles both.
    """
    action = unsettled(round).filter(kind=kind, submission=submission).first()
    if action is None:
        expires_at = timezone.now() + IN_FLIGHT
        action = Action(round=round, kind=kind, submission_id=submission, expires_at=expires_at)
    elif action.state == State.SENT:
        raise Refused(f"{action.words} Look again in a moment.")
    action.user = user
    action.category = category
    action.places = places
    action.cost = cost
    action.save()
    poll_in_time(round)
    return action


def poll_in_time(round: Round) -> None:
    """If this process dies, the job finds out what happened."""
    next_poll = timezone.now() + timedelta(seconds=settings.PROLIFIC_POLL_SECONDS)
    Listing.objects.filter(round=round).exclude(due_at__lte=next_poll).update(due_at=next_poll)


def send(
    action: Action, call: Callable[[], Reply], learn: Callable[[Reply], object] | None = None
) -> None:
    """Make the call, unless another process has. A failure is raised.

    `learn` stores what the reply shows.
    """
    was_unknown = action.state == State.UNKNOWN
    # Prolific would pay a bonus a second time.
    may_repeat = was_unknown and action.kind != Kind.BONUS
    if action.state != State.INTENDED and not may_repeat:
        return
    if not mark_as_sent(action):
        return
    try:
        reply = call()
    except Refused as error:
        with deciding(action.round):
            record_failure(action, error, was_unknown)
        raise
    with deciding(action.round):
        record_acceptance(action)
        if learn:
            learn(reply)


@transaction.atomic(durable=True)
def mark_as_sent(action: Action) -> bool:
    """Of several processes that read the same row, one gets True and may make the call."""
    now = timezone.now()
    attempt = {"attempts": action.attempts + 1, "sent_at": now, "expires_at": now + IN_FLIGHT}
    return move(action, State.SENT, "", answer="", **attempt)


def record_acceptance(action: Action) -> None:
    """A reading may have confirmed the action during the call, and then it stays so."""
    assert action.sent_at
    wait = SETTLING if action.kind == Kind.BONUS else IN_FLIGHT
    Action.objects.filter(pk=action.pk, state__in=UNDER_WAY).update(
        state=State.SENT, answer=Action.Answer.ACCEPTED, note="", expires_at=action.sent_at + wait
    )


def record_failure(action: Action, error: Refused, was_unknown: bool) -> None:
    # When it is busy or does not know the token, Prolific has not looked at the request.
    was_ignored = isinstance(error, Busy) or (isinstance(error, Declined) and error.status == 401)
    was_declined = isinstance(error, Declined) and not was_ignored
    if was_unknown:
        target = State.UNKNOWN  # A no to this attempt says nothing of the one before.
    elif was_ignored and action.kind in QUEUED:
        target = State.INTENDED
    elif was_ignored or was_declined:
        target = State.REFUSED
    else:
        target = State.UNKNOWN
    move(action, target, str(error), answer=Action.Answer.DECLINED if was_declined else "")


def carry_out(
    action: Action,
    call: Callable[[], Reply],
    learn: Callable[[Reply], object],
    look: Callable[[], object],
) -> None:
    """Send an action for someone who is waiting. Unless it is confirmed, raise what is known.

    After a failure, `look` reads from Prolific whatever could still settle it.
    """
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
    """Take one step, unless the action has moved since it was read. Returns whether it was taken.

    `fields` are stored with it.
    """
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
    is_first_doubt = target == State.UNKNOWN and action.attempts == 1
    if is_first_doubt or target not in UNSETTLED:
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
    overdue = round.actions.filter(state__in=UNSETTLED, expires_at__lte=timezone.now())
    for action in overdue.order_by("pk"):
        if action.state == State.INTENDED:
            move(action, State.REFUSED, "Partwise was stopped before it could send this.")
        elif action.answer == Action.Answer.ACCEPTED:
            move(action, State.UNKNOWN, "Prolific accepted it, but it has not been seen there.")
        else:
            move(action, State.UNKNOWN, "Partwise was stopped before Prolific answered.")
