"""What the rest of Partwise announces.

These run inside its transactions, so none calls Prolific.
"""

from django.dispatch import receiver

from annotation import studies
from annotation.models import Annotator, Round
from annotation.people import erasure
from annotation.planning import rounds
from annotation.review import decisions
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.following import syncing
from recruiting.prolific.models import STOPPED, Kind, Listing, listing_of
from recruiting.prolific.readings import tracking


@receiver([rounds.status_changed, decisions.seats_reopened])
def round_changed(round: Round, **_: object) -> None:
    syncing.sync_soon(round)


@receiver(erasure.erased)
def annotator_erased(annotator: Annotator, **_: object) -> None:
    tracking.forget(annotator)


@receiver(studies.repricing)
def keep_the_drafts_terms(round: Round, **_: object) -> None:
    if Listing.objects.filter(round=round).exists():
        raise Refused(
            f"This changes how long round {round.number} takes, and its draft on Prolific has "
            "the old time and reward. Delete the draft, change the protocol, and create the "
            "draft again."
        )


@receiver(rounds.discarding)
def round_discarded(round: Round, **_: object) -> None:
    """Participants would be sent to a link that no longer exists."""
    listing = listing_of(round)
    if listing is None:
        return
    may_be_published = listing.published or lifecycle.may_have_happened(round, Kind.PUBLISH)
    if may_be_published and listing.status not in STOPPED:
        raise Refused(
            f"The study of round {round.number} is, or may be, published on Prolific. "
            "Stop it there if it is, and refresh the round's Prolific page."
        )
    # The round's own rows go later, and until then a webhook could find it through this one.
    listing.delete()
