"""Storing what Prolific says about submissions, and freeing the seats of those who have left."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation import history
from annotation.models import COMPLETED, MAY_CONTINUE, Annotator, Assignment, Round, Status
from annotation.review import decisions
from annotation.studies import lock
from annotation.work import seats
from recruiting.prolific.calls import evidence, lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, for_each
from recruiting.prolific.calls.records import Record, digest
from recruiting.prolific.models import HAD_BONUS, Listing, Ruling, State, Submission

UNKNOWN_TO_PROLIFIC = "Prolific has no submission for this visit: a preview, or a made-up ID."


class Unlinked(NamedTuple):
    """An assignment that has no submission yet."""

    pk: int
    turned_out: bool


def store(round: Round, news: Sequence[Record]) -> int:
    """Safe to repeat, in any order. Returns how many submissions were new or changed."""
    with lifecycle.deciding(round):
        rows = round.submissions.all()
        if len(news) == 1:
            rows = rows.filter(digest=digest(news[0].id))
        known = {row.digest: row for row in rows}
        unlinked = unlinked_assignments(round, news)
        outcomes = {code: outcome for outcome, code in round.codes.items()}
        changed, read_at = 0, {}
        for record in news:
            key = digest(record.id)
            if key not in known:
                known[key] = Submission(round=round, digest=key, remote_id=record.id)
            changed += update(known[key], record, outcomes, unlinked)
            read_at[key] = record.read_at
        if changed:
            follow(round)
        evidence.settle_decisions(round, read_at)
        if any(record.bonuses for record in news):
            evidence.settle_payouts(round)
        return changed


def unlinked_assignments(round: Round, news: Sequence[Record]) -> dict[tuple[str, str], Unlinked]:
    """By participant and session. Someone who came without a session has no other batch in the round."""
    waiting = round.assignments.filter(Q(submission=None) | Q(submission__status=records.NOT_FOUND))
    if len(news) == 1:
        waiting = waiting.filter(annotator__outside_id=news[0].participant)
    rows = waiting.values_list("annotator__outside_id", "pk", "session_id", "submission")
    return {(person, session): Unlinked(pk, bool(marker)) for person, pk, session, marker in rows if person}


def update(
    row: Submission, record: Record, outcomes: dict[str, str], unlinked: dict[tuple[str, str], Unlinked]
) -> bool:
    """Returns whether the row changed."""
    fields = fields_of(record, row, outcomes) if row.pk is None or is_newer(record, row) else {}
    if record.bonuses is not None:
        # A bonus is never taken back, so an older reading cannot remove one.
        new = Counter(record.bonuses) - Counter(row.bonuses)
        fields |= {"bonuses": [*row.bonuses, *new.elements()], "bonuses_due": False}
    if row.assignment_id is None and (waiting := take_unlinked(unlinked, record)):
        fields["assignment_id"] = waiting.pk
        if waiting.turned_out:
            take_back_in(Assignment.objects.get(pk=waiting.pk))
    is_changed = any(getattr(row, name) != value for name, value in fields.items())
    if is_changed:
        before = row.status
        vars(row).update(fields)
        if "status" in fields:
            row.read_at = record.read_at or timezone.now()
        row.save()
        if row.assignment_id and row.status != before and {before, row.status} & set(records.LEFT):
            drop_ruling(row)
    if record.bonuses:
        evidence.match_bonuses(row)
    return is_changed


def drop_ruling(row: Submission) -> None:
    """The researcher decided on other facts."""
    dropped, _ = Ruling.objects.filter(assignment=row.assignment_id).delete()
    if dropped:
        message = (
            f"The decision on the reward of assignment {row.assignment_id} has lapsed, "
            f"because the submission is now {row.status.lower()} on Prolific."
        )
        history.record(None, row.round.study, message, row.round)


def take_unlinked(unlinked: dict[tuple[str, str], Unlinked], record: Record) -> Unlinked | None:
    by_session = unlinked.pop((record.participant, record.id), None)
    return by_session or unlinked.pop((record.participant, ""), None)


def is_newer(record: Record, row: Submission) -> bool:
    if row.status in records.PAID and record.status not in records.PAID:
        return False
    if record.read_at:
        return record.read_at >= row.read_at
    return not records.is_behind(record.status, row.status)


def fields_of(record: Record, row: Submission, outcomes: dict[str, str]) -> dict[str, object]:
    fields: dict[str, object] = {
        "status": record.status,
        "started_at": record.started_at,
        "completed_at": record.completed_at,
        "seconds": record.seconds or row.seconds or record.rough_seconds,
        "return_requested": record.return_requested,
    }
    if code := record.code.strip().upper():
        fields["outcome"] = outcomes.get(code, "" if code == "NOCODE" else "other")
    has_left = row.has_left or record.status in records.LEFT
    if has_left and record.status != row.status:
        fields |= {"has_left": True, "bonuses_due": True}
    return {name: value for name, value in fields.items() if value is not None}


def follow(round: Round) -> None:
    for assignment in round.assignments.filter(status=Status.ACTIVE, submission__status__in=records.VACATED):
        timed_out = assignment.submission.status == records.TIMED_OUT
        seats.release(assignment, Status.EXPIRED if timed_out else Status.RETURNED)
    returned = round.submissions.filter(status=records.RETURNED, assignment__held_back=False)
    if returned.exists():
        # A return that spares us paying twice says nothing about the answers.
        tidied = round.actions.filter(category=HAD_BONUS).exclude(state=State.REFUSED).values("submission")
        hold_back(round, round.assignments.filter(submission__in=returned.exclude(pk__in=tidied)))


def hold_back(round: Round, returned: QuerySet[Assignment]) -> None:
    """Finished work stops counting by this, so the history says why."""
    messages = {}
    for pk, review in returned.filter(status__in=COMPLETED).values_list("pk", "review"):
        messages[pk] = f"Held back assignment {pk}, which was returned on Prolific."
        if review == Assignment.Review.ACCEPTED:
            messages[pk] += " It had been accepted."
    history.record_many(None, round.study, Assignment, messages)
    decisions.hold_back(returned)


def refresh(client: Client, listing: Listing) -> None:
    began = timezone.now()
    store(listing.round, records.read_all(client, listing.remote_id))
    listing.change(synced_at=began)


def reread(client: Client, round: Round, submission: Submission) -> None:
    """Only a submission that is read alone shows its bonuses."""
    store(round, [records.read_one(client, submission.remote_id)])
    submission.refresh_from_db()


def finishers(round: Round) -> QuerySet[Submission]:
    return round.submissions.filter(assignment__status__in=COMPLETED).exclude(remote_id="")


def read_bonuses(client: Client, round: Round, limit: int) -> None:
    """Those that are due, at a call each. First come the people for whom a bonus may be the reward."""
    due = finishers(round).filter(bonuses_due=True).order_by("-has_left", "pk")
    for_each(due[:limit], lambda submission: reread(client, round, submission))


def look_up(client: Client, session: str) -> Record | None:
    """The submission, or None if Prolific has no such session."""
    if not records.PLAIN_ID.fullmatch(session):
        return None
    try:
        return records.read_one(client, session)
    except Declined as error:
        if error.status in (401, 403):  # These may be about us, and not about the visitor.
            raise
        return None


def belongs(record: Record, listing: Listing, participant: str) -> bool:
    return record.participant == participant and listing.remote_id in record.studies


def verify_late(client: Client, listing: Listing) -> None:
    """Look up those who were let in while Prolific could not be asked. The list must have just been refreshed."""
    if not listing.published:
        return  # Whoever is working came through a study that was set up by hand, or ahead of the news.
    unverified = listing.round.assignments.filter(
        submission=None, started_at__range=(listing.created_at, listing.synced_at)
    ).exclude(annotator__outside_id="")
    people = unverified.annotate(participant=F("annotator__outside_id")).order_by("pk")
    for_each(people, lambda assignment: verify_one(client, listing, assignment, assignment.participant))


def verify_one(client: Client, listing: Listing, assignment: Assignment, participant: str) -> None:
    try:
        record = look_up(client, assignment.session_id)
    except Declined as error:
        if error.status == 401:
            raise
        record = None  # The study's own list could be read, so this session belongs to someone else's.
    if record and belongs(record, listing, participant):
        store(listing.round, [record])
    else:
        turn_out(listing.round, assignment)


@transaction.atomic
def turn_out(round: Round, assignment: Assignment) -> None:
    """Free the seat and keep the answers out of the results. It happens once, and a researcher can undo it."""
    lock(round.study_id)
    marker = {"round": round, "digest": digest(f"assignment {assignment.pk}"), "status": records.NOT_FOUND}
    if Submission.objects.get_or_create(assignment=assignment, defaults=marker)[1]:
        decisions.exclude(assignment, UNKNOWN_TO_PROLIFIC, None)
        if assignment.status in MAY_CONTINUE:
            seats.release(assignment, Status.EXPIRED)
        elif assignment.status == Status.FINISHED:
            decisions.reopen_seat(assignment, None)


def take_back_in(assignment: Assignment) -> None:
    """Prolific knows them after all."""
    Submission.objects.filter(assignment=assignment, status=records.NOT_FOUND).delete()
    if assignment.review_reason == UNKNOWN_TO_PROLIFIC:
        decisions.undo(assignment, None)


def forget(annotator: Annotator) -> None:
    """A submission's ID leads to the person on Prolific, so it goes with theirs."""
    for assignment in annotator.assignments.filter(submission=None, round__isnull=False).exclude(session_id=""):
        row, _ = Submission.objects.get_or_create(
            round=assignment.round, digest=digest(assignment.session_id), defaults={"status": "UNKNOWN"}
        )
        Submission.objects.filter(pk=row.pk, assignment=None).update(assignment=assignment)
    Submission.objects.filter(assignment__annotator=annotator).update(remote_id="")
