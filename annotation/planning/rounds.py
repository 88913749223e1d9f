"""Opening, pausing and closing rounds. Those who already have a seat can always finish."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError
from django.dispatch import Signal
from django.utils import timezone

from annotation import history
from annotation.models import Placement, Round, Study
from annotation.studies import lock
from corpora.freezing import mark_frozen
from corpora.models import Text
from partwise.errors import Refused
from partwise.heavy.changes import Change, check_unprotected

# Sent with `round`, inside the transaction that changed its status.
status_changed = Signal()
# Sent with `round`, inside the transaction that discards it. A receiver may refuse.
discarding = Signal()


def get_round(study: Study, number: int) -> Round:
    rounds = {round.number: round for round in study.rounds.defer("protocol_source")}
    if number in rounds:
        return rounds[number]
    numbers = ", ".join(map(str, sorted(rounds)))
    remedy = f"Its rounds are {numbers}." if rounds else "Plan the study first."
    raise Refused(f"The study '{study}' has no round {number}. {remedy}")


def check_takes_people(study: Study) -> None:
    if study.simulated:
        raise Refused(
            f"The study '{study}' holds simulated answers, so it cannot take real people. "
            "Create another."
        )


def check_ready(round: Round, *, simulated: bool = False) -> None:
    """Refuse a round that nobody should be sent to."""
    study = Study.objects.select_related("corpus").get(pk=round.study_id)
    if not simulated:
        check_takes_people(study)
    if round.opened_at is not None:
        return
    placed = Text.objects.filter(placements__batch__round=round)
    unusable = placed.exclude(status__in=study.corpus.usable_statuses)
    if count := unusable.count():
        some = ", ".join(unusable.order_by("pk").values_list("key", flat=True)[:5])
        raise Refused(
            f"The corpus '{study.corpus}' needs review, and round {round.number} has texts that "
            f"nobody has accepted: {count:,}, such as {some}. "
            "Accept them in the review, or discard the plan and plan again."
        )


def open_round(round: Round, user: User | None = None, *, simulated: bool = False) -> bool:
    """The first opening freezes the round's texts and protocol."""
    # This reads every text, so it comes before the lock. A planned text cannot become unusable.
    round.refresh_from_db()
    check_ready(round, simulated=simulated)
    return open_ready_round(round, user, simulated=simulated)


def open_ready_round(round: Round, user: User | None = None, *, simulated: bool = False) -> bool:
    """For a caller who has the study's lock, and ran `check_ready` before taking it."""
    with transaction.atomic():
        study = lock(round.study_id)
        if not study.rounds.filter(pk=round.pk).exists():
            raise Refused(f"Round {round.number} has just been discarded.")
        round.refresh_from_db()
        if not simulated:
            check_takes_people(study)
        is_first = round.opened_at is None
        if is_first:
            round.opened_at, round.protocol_source = timezone.now(), study.protocol_source
            round.save(update_fields=["opened_at", "protocol_source"])
        has_changed = set_status(round, Round.Status.OPEN, user)
    if is_first:
        mark_frozen(Placement.objects.filter(batch__round=round).values_list("text", flat=True))
    return has_changed


@transaction.atomic
def pause_round(round: Round, user: User | None = None) -> bool:
    lock(round.study_id)
    round.refresh_from_db()
    if round.status not in (Round.Status.OPEN, Round.Status.PAUSED):
        raise Refused(f"Round {round.number} is not open, so it cannot be paused.")
    return set_status(round, Round.Status.PAUSED, user)


@transaction.atomic
def close_round(round: Round, user: User | None = None) -> bool:
    lock(round.study_id)
    round.refresh_from_db()
    if round.status == Round.Status.DRAFT:
        raise Refused(f"Round {round.number} has never opened. Discard the plan instead.")
    return set_status(round, Round.Status.CLOSED, user)


def discard_rounds(unopened: Sequence[Round], change: Change) -> None:
    """Inside the change's commit, with the study locked."""
    for round in unopened:
        discarding.send(Round, round=round)
        try:
            check_unprotected(round)
        except ProtectedError:
            raise Refused(f"Round {round.number} has payments, so it cannot be deleted.") from None
    change.remove(Round, [round.pk for round in unopened])


def may_change(round: Round, user: User) -> bool:
    return user.has_perm("annotation.pay") or not round.recruiter.status_spends(round)


def check_may_change(round: Round, user: User) -> None:
    if not may_change(round, user):
        raise PermissionDenied(
            "This round recruits paid annotators, so changing it needs the permission to pay."
        )


def set_status(round: Round, status: Round.Status, user: User | None) -> bool:
    """Returns False if the round had that status already."""
    if round.status == status:
        return False
    round.status = status
    round.save(update_fields=["status"])
    history.record(user, round.study, last_change(round), round)
    status_changed.send(Round, round=round)
    return True


def last_change(round: Round) -> str:
    verb = {"open": "Opened", "paused": "Paused", "closed": "Closed"}[round.status]
    return f"{verb} round {round.number}."
