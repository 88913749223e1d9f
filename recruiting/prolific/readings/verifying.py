"""Looking up those who were let in while Prolific could not be asked."""

from django.db import transaction

from annotation.models import MAY_CONTINUE, Assignment, Round, Status
from annotation.review import decisions
from annotation.studies import lock
from annotation.work import seats
from recruiting.prolific.calls import records
from recruiting.prolific.calls.client import Client, Declined, for_each
from recruiting.prolific.models import Listing, Submission
from recruiting.prolific.readings import tracking


def verify_late(client: Client, listing: Listing) -> None:
    """The list of submissions must have just been refreshed."""
    if not listing.published:
        # Whoever is working came through a study that was set up by hand, or ahead of the news.
        return
    # Someone who started after the list was read could not be in it.
    unverified = listing.round.assignments.filter(
        submission=None, started_at__range=(listing.created_at, listing.synced_at)
    )
    people = unverified.exclude(annotator__outside_id="").select_related("annotator")
    for_each(people.order_by("pk"), lambda assignment: verify_one(client, listing, assignment))


def verify_one(client: Client, listing: Listing, assignment: Assignment) -> None:
    try:
        record = tracking.look_up(client, assignment.session_id)
    except Declined as error:
        if error.status == 401:
            raise
        # The study's own list could be read, so this session belongs to someone else's.
        record = None
    if record and tracking.belongs(record, listing, assignment.annotator.outside_id):
        tracking.store(listing.round, [record])
    else:
        turn_out(listing.round, assignment)


@transaction.atomic
def turn_out(round: Round, assignment: Assignment) -> None:
    """Free the seat, and keep the answers out of the results. A researcher can undo that."""
    lock(round.study_id)
    # A row in place of the submission, so that this happens only once.
    marker = {
        "round": round,
        "digest": records.digest(f"assignment {assignment.pk}"),
        "status": records.NOT_FOUND,
    }
    _, is_new = Submission.objects.get_or_create(assignment=assignment, defaults=marker)
    if not is_new:
        return
    decisions.exclude(assignment, tracking.UNKNOWN_TO_PROLIFIC, None)
    if assignment.status in MAY_CONTINUE:
        seats.release(assignment, Status.EXPIRED)
    elif assignment.status == Status.FINISHED:
        decisions.reopen_seat(assignment, None)
