"""Storing what Prolific says about submissions, and freeing the seats of those who have left."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation import review, seats
from annotation.models import MAY_CONTINUE, Annotator, Assignment, Round, Status
from annotation.prolific import records
from annotation.prolific.client import Client, Declined
from annotation.prolific.models import Listing, Submission
from annotation.prolific.records import Record, digest
from annotation.studies import lock

UNKNOWN_TO_PROLIFIC = "Prolific has no submission for this visit: a preview, or a made-up ID."


@transaction.atomic
def store(round: Round, news: Sequence[Record]) -> int:
    """Safe to repeat, in any order. Returns how many submissions were new or changed."""
    lock(round.study_id)
    rows, waiting = round.submissions.all(), round.assignments.filter(submission=None)
    if len(news) == 1:
        rows, waiting = (
            rows.filter(digest=digest(news[0].id)),
            waiting.filter(annotator__prolific_id=news[0].participant),
        )
    known = {row.digest: row for row in rows}
    unlinked = {
        pid: (pk, session) for pid, pk, session in waiting.values_list("annotator__prolific_id", "pk", "session_id")
    }
    unlinked.pop("", None)
    outcomes = {code: outcome for outcome, code in round.codes.items()}
    changed = 0
    for record in news:
        key = digest(record.id)
        row = known.get(key) or Submission(round=round, digest=key, remote_id=record.id)
        fields = fields_of(record, outcomes) if row.pk is None or is_newer(record, row) else {}
        assignment, session = unlinked.get(record.participant, (None, None))
        if row.assignment_id is None and session in (record.id, ""):
            fields["assignment_id"] = assignment
            del unlinked[record.participant]
        if any(getattr(row, name) != value for name, value in fields.items()):
            vars(row).update(fields)
            if "status" in fields:
                row.read_at = record.read_at or timezone.now()
            row.save()
            known[key], changed = row, changed + 1
    follow(round)
    return changed


def is_newer(record: Record, row: Submission) -> bool:
    if row.status in records.PAID and record.status not in records.PAID:
        return False
    if record.read_at:
        return record.read_at >= row.read_at
    # A file does not say how old it is, but nobody goes back to work after an ending.
    return not (record.status in records.WORKING and row.status in records.ENDED)


def fields_of(record: Record, outcomes: dict[str, str]) -> dict[str, Any]:
    code = record.code.strip().upper()
    fields = {
        "status": record.status,
        "outcome": outcomes.get(code, "" if code in ("", "NOCODE") else "other"),
        "started_at": record.started_at,
        "completed_at": record.completed_at,
        "return_requested": record.return_requested,
        "bonuses": record.bonuses,
    }
    return {name: value for name, value in fields.items() if value is not None}


def follow(round: Round) -> None:
    for assignment in round.assignments.filter(status=Status.ACTIVE, submission__status__in=records.VACATED):
        timed_out = assignment.submission.status == records.TIMED_OUT
        seats.release(assignment, Status.EXPIRED if timed_out else Status.RETURNED)
    review.hold_back(round.assignments.filter(submission__status=records.RETURNED))
    # These approvals can no longer go through. Whoever finished is now owed the reward as a bonus.
    round.payments.filter(payout=None, submission__status__in=records.VACATED).delete()


def refresh(client: Client, listing: Listing) -> None:
    began = timezone.now()
    store(listing.round, records.read_all(client, listing.remote_id))
    listing.change(synced_at=began)


def reread(client: Client, round: Round, submission: Submission) -> None:
    """Only a submission that is read alone shows its bonuses."""
    store(round, [records.read_one(client, submission.remote_id)])
    submission.refresh_from_db()


def look_up(client: Client, listing: Listing, participant: str, session: str) -> Record | None:
    """The submission, if it is this participant's in this study."""
    if not records.PLAIN_ID.fullmatch(session):
        return None
    try:
        record = records.read_one(client, session)
    except Declined as error:
        if error.status in (401, 403):  # These may be about us, and not about the visitor.
            raise
        return None
    return record if record.participant == participant and listing.remote_id in record.studies else None


def verify_late(client: Client, listing: Listing) -> None:
    """Look up those who were let in while Prolific could not be asked. The list must have just been refreshed."""
    round = listing.round
    unverified = round.assignments.filter(
        submission=None, started_at__range=(listing.created_at, listing.synced_at)
    ).exclude(annotator__prolific_id="")
    for assignment in unverified.annotate(participant=F("annotator__prolific_id")).order_by("?"):
        try:
            record = look_up(client, listing, assignment.participant, assignment.session_id)
        except Declined as error:
            if error.status == 401:
                raise
            record = None  # The study's own list could be read, so this session belongs to someone else's.
        if record:
            store(round, [record])
        else:
            turn_out(round, assignment)


@transaction.atomic
def turn_out(round: Round, assignment: Assignment) -> None:
    """Free the seat and keep the answers out of the results. It happens once, and a researcher can undo it."""
    lock(round.study_id)
    marker = {"round": round, "digest": digest(f"assignment {assignment.pk}"), "status": records.NOT_FOUND}
    if Submission.objects.get_or_create(assignment=assignment, defaults=marker)[1]:
        review.exclude(assignment, UNKNOWN_TO_PROLIFIC, None)
        if assignment.status in MAY_CONTINUE:
            seats.release(assignment, Status.EXPIRED)
        elif assignment.status == Status.FINISHED:
            review.reopen_seat(assignment, None)


def forget(annotator: Annotator) -> None:
    """A submission's ID leads to the person on Prolific, so it goes with theirs."""
    for assignment in annotator.assignments.filter(submission=None, round__isnull=False).exclude(session_id=""):
        row, _ = Submission.objects.get_or_create(
            round=assignment.round, digest=digest(assignment.session_id), defaults={"status": "UNKNOWN"}
        )
        Submission.objects.filter(pk=row.pk, assignment=None).update(assignment=assignment)
    Submission.objects.filter(assignment__annotator=annotator).update(remote_id="")
