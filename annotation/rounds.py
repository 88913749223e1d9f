"""Opening, pausing and closing rounds. Those who already have a seat can always finish."""

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from annotation.models import Round, Study
from annotation.studies import lock
from corpora.models import Text
from partwise.errors import Refused

# Sent with `round`, inside the transaction that changed its status.
status_changed = Signal()


def get_round(study: Study, number: int) -> Round:
    rounds = {round.number: round for round in study.rounds.defer("protocol_source")}
    if number not in rounds:
        known = f"Its rounds are {', '.join(map(str, sorted(rounds)))}." if rounds else "Plan the study first."
        raise Refused(f"The study '{study}' has no round {number}. {known}")
    return rounds[number]


@transaction.atomic
def open_round(round: Round) -> None:
    """The first opening freezes the round's texts and protocol."""
    study = lock(round.study_id)
    round.refresh_from_db()
    if round.opened_at is None:
        round.opened_at, round.protocol_source = timezone.now(), study.protocol_source
        round.save(update_fields=["opened_at", "protocol_source"])
        Text.objects.filter(placements__batch__round=round).update(frozen=True)
    set_status(round, Round.Status.OPEN)


@transaction.atomic
def pause_round(round: Round) -> None:
    lock(round.study_id)
    round.refresh_from_db()
    if round.status not in (Round.Status.OPEN, Round.Status.PAUSED):
        raise Refused(f"Round {round.number} is not open, so it cannot be paused.")
    set_status(round, Round.Status.PAUSED)


@transaction.atomic
def close_round(round: Round) -> None:
    lock(round.study_id)
    round.refresh_from_db()
    if round.status == Round.Status.DRAFT:
        raise Refused(f"Round {round.number} has never opened. Discard the plan instead.")
    set_status(round, Round.Status.CLOSED)


def set_status(round: Round, status: Round.Status) -> None:
    if round.status != status:
        round.status = status
        round.save(update_fields=["status"])
        status_changed.send(Round, round=round)
