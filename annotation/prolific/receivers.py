"""What the rest of Partwise announces. These run inside its transactions, so none calls Prolific."""

from typing import Any

from django.dispatch import receiver

from annotation import erasure, review, rounds, studies
from annotation.models import Annotator, Round
from annotation.prolific import syncing, tracking
from annotation.prolific.models import Listing
from partwise.errors import Refused


@receiver([rounds.status_changed, review.seats_reopened])
def round_changed(round: Round, **_: Any) -> None:
    syncing.sync_soon(round)


@receiver(erasure.erased)
def annotator_erased(annotator: Annotator, **_: Any) -> None:
    tracking.forget(annotator)


@receiver(studies.repricing)
def keep_the_drafts_terms(round: Round, **_: Any) -> None:
    if Listing.objects.filter(round=round).exists():
        raise Refused(
            f"This changes how long round {round.number} takes, and its draft on Prolific has the old time and reward. "
            "Discard the plan, change the protocol, and plan again."
        )
