"""What the rest of Partwise announces. These run inside its transactions, so none calls Prolific."""

from typing import Any

from django.dispatch import receiver

from annotation import erasure, review, rounds
from annotation.models import Annotator, Round
from annotation.prolific import syncing, tracking


@receiver([rounds.status_changed, review.seats_reopened])
def round_changed(round: Round, **_: Any) -> None:
    syncing.sync_soon(round)


@receiver(erasure.erased)
def annotator_erased(annotator: Annotator, **_: Any) -> None:
    tracking.forget(annotator)
