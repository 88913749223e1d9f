"""Storing what Prolific says about submissions, and freeing the seats of those who have left."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import history
from annotation.models import COMPLETED, Annotator, Assignment, Round, Status
from annotation.review import decisions
from annotation.work import seats
from partwise.bulk import batched
from partwise.heavy.pieces import piece
from recruiting.prolific.calls import bonus_evidence, evidence, lifecycle, records
from recruiting.prolific.calls.client import Client, Declined, for_each
from recruiting.prolific.calls.records import Record, digest
from recruiting.prolific.models import HAD_BONUS, Listing, Ruling, State, Submission

UNKNOWN_TO_PROLIFIC = "Prolific has no submission for this visit: a preview, or a made-up ID."
# In one transaction, during which nobody can take a seat.
RECORDS_AT_ONCE = 250


class Visit(NamedTuple):
    participant: str
    # Empty if the link had none.
    session: str


class Unlinked(NamedTuple):
    """An assignment that has no submission yet."""

    pk: int
    turned_out: bool


def store(round: Round, news: Sequence[Record]) -> int:
    """Safe to repeat, in any order. Returns how many submissions were new or changed."""
    if len(news) <= RECORDS_AT_ONCE:
        return store_some(round, news)  # An arrival comes here, and must not rest as a piece may.
    changed = 0
    for some in batched(news, RECORDS_AT_ONCE):
        with piece():
            changed += store_some(round, some)
    return changed


def store_some(round: Round, news: Sequence[Record]) -> int:
    with lifecycle.deciding(round):
        rows = round.submissions.filter(digest__in=[digest(record.id) for record in news])
        known = {row.digest: row for row in rows}
        unlinked = unlinked_assignments(round, news)
        outcomes = {code: outcome for outcome, code in round.codes.items()}
        changed = 0
        read_at: dict[str, datetime | None] = {}
        for record in news:
            key = digest(record.id)
            if key not in known:
                known[key] = Submission(round=round, digest=key, remote_id=record.id)
            if update(known[key], record, outcomes, unlinked):
                changed += 1
            read_at[key] = record.read_at
        if changed:
            free_vacated_seats(round)
            hold_back_returned(round)
        evidence.settle_decisions(round, read_at)
        if any(record.bonuses for record in news):
            bonus_evidence.settle_payouts(round)
        return changed


def store_change(
    round: Round, submission: Submission, status: str, return_requested: bool | None = None
) -> None:
    """Prolific has just said yes to this."""
    now = timezone.now()
    record = Record(
        submission.remote_id, "", status, read_at=now, return_requested=return_requested
    )
    store(round, [record])


def unlinked_assignments(round: Round, news: Sequence[Record]) -> dict[Visit, Unlinked]:
    waiting = round.assignments.filter(Q(submission=None) | Q(submission__status=records.NOT_FOUND))
    named = [record.participant for record in news if record.participant]
    waiting = waiting.filter(annotator__in=Annotator.objects.filter(outside_id__in=named))
    rows = waiting.values_list("annotator__outside_id", "session_id", "pk", "submission")
    return {
        Visit(participant, session): Unlinked(pk, turned_out=marker is not None)
        for participant, session, pk, marker in rows
    }


def update(
    row: Submission, record: Record, outcomes: Mapping[str, str], unlinked: dict[Visit, Unlinked]
) -> bool:
    """Returns whether the row changed."""
    status_before = row.status
    is_news = row.pk is None or is_newer(record, row)
    fields = fields_of(record, row, outcomes) if is_news else {}
    if record.bonuses is not None:
        # A bonus is never taken back, so an older reading cannot remove one.
        new = Counter(record.bonuses) - Counter(row.bonuses)
        fields |= {"bonuses": [*row.bonuses, *new.elements()], "bonuses_due": False}
    if row.assignment_id is None and (owner := take_unlinked(unlinked, record)):
        fields["assignment_id"] = owner.pk
        if owner.turned_out:
            take_back_in(Assignment.objects.get(pk=owner.pk))

    is_changed = any(getattr(row, name) != value for name, value in fields.items())
    if is_changed:
        for name, value in fields.items():
            setattr(row, name, value)
        if is_news:
            row.read_at = record.read_at or timezone.now()
        row.save()
    if row.assignment_id and left_or_came_back(status_before, row.status):
        drop_ruling(row)
    if record.bonuses:
        bonus_evidence.match_bonuses(row)
    return is_changed


def is_newer(record: Record, row: Submission) -> bool:
    if row.status in records.PAID and record.status not in records.PAID:
        return False
    if record.read_at:
        return record.read_at >= row.read_at
    return not records.is_behind(record.status, row.status)


def fields_of(record: Record, row: Submission, outcomes: Mapping[str, str]) -> dict[str, object]:
    """The new values of a row's fields. What the record does not tell is left out."""
    fields: dict[str, object] = {
        "status": record.status,
        "started_at": record.started_at,
        "completed_at": record.completed_at,
        "seconds": record.seconds or row.seconds or record.rough_seconds,
        "return_requested": record.return_requested,
    }
    code = record.code.strip().upper()
    if code == "NOCODE":
        fields["outcome"] = ""
    elif code:
        fields["outcome"] = outcomes.get(code, "other")
    has_left = row.has_left or record.status in records.LEFT
    if has_left and record.status != row.status:
        # They may have been given the reward as a bonus on Prolific's site.
        fields |= {"has_left": True, "bonuses_due": True}
    return {name: value for name, value in fields.items() if value is not None}


def take_unlinked(unlinked: dict[Visit, Unlinked], record: Record) -> Unlinked | None:
    """Someone who came without a session has no other batch in the round."""
    by_session = unlinked.pop(Visit(record.participant, record.id), None)
    return by_session or unlinked.pop(Visit(record.participant, ""), None)


def take_back_in(assignment: Assignment) -> None:
    """`verifying` turned them out, and Prolific knows them after all."""
    Submission.objects.filter(assignment=assignment, status=records.NOT_FOUND).delete()
    if assignment.review_reason == UNKNOWN_TO_PROLIFIC:
        decisions.undo(assignment, None)


def left_or_came_back(before: str, after: str) -> bool:
    return before != after and (before in records.LEFT or after in records.LEFT)


def drop_ruling(row: Submission) -> None:
    """The researcher decided on other facts."""
    dropped, _ = Ruling.objects.filter(assignment=row.assignment_id).delete()
    if dropped:
        message = (
            f"The decision on the reward of assignment {row.assignment_id} has lapsed, "
            f"because the submission is now {row.status.lower()} on Prolific."
        )
        history.record(None, row.round.study, message, row.round)


def free_vacated_seats(round: Round) -> None:
    gone = round.assignments.filter(status=Status.ACTIVE, submission__status__in=records.VACATED)
    for assignment in gone:
        timed_out = assignment.submission.status == records.TIMED_OUT
        seats.release(assignment, Status.EXPIRED if timed_out else Status.RETURNED)


def hold_back_returned(round: Round) -> None:
    returned = round.submissions.filter(status=records.RETURNED, assignment__held_back=False)
    if not returned.exists():
        return
    # A return that spares us paying twice says nothing about the answers.
    tidying = round.actions.filter(category=HAD_BONUS).exclude(state=State.REFUSED)
    taken_back = returned.exclude(pk__in=tidying.values("submission"))
    assignments = round.assignments.filter(submission__in=taken_back)
    # Finished work stops counting by this, so the history says why.
    messages = {}
    for pk, review in assignments.filter(status__in=COMPLETED).values_list("pk", "review"):
        messages[pk] = f"Held back assignment {pk}, which was returned on Prolific."
        if review == Assignment.Review.ACCEPTED:
            messages[pk] += " It had been accepted."
    history.record_many(None, round.study, Assignment, messages)
    decisions.hold_back(assignments)


def forget(annotator: Annotator) -> None:
    """A submission's ID leads to the person on Prolific, so it goes with theirs."""
    unread = annotator.assignments.filter(submission=None, round__isnull=False)
    # These get their row now, or the next reading would bring the ID in.
    for assignment in unread.exclude(session_id=""):
        row, _ = Submission.objects.get_or_create(
            round=assignment.round,
            digest=digest(assignment.session_id),
            defaults={"status": "UNKNOWN"},
        )
        Submission.objects.filter(pk=row.pk, assignment=None).update(assignment=assignment)
    Submission.objects.filter(assignment__annotator=annotator).update(remote_id="")


# Asking Prolific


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
    """Those that are due, at a call each. First come those for whom a bonus may be the reward."""
    due = finishers(round).filter(bonuses_due=True).order_by("-has_left", "pk")
    for_each(due[:limit], lambda submission: reread(client, round, submission))


def look_up(client: Client, session: str) -> Record | None:
    """The submission, or None if Prolific has no such session."""
    if not records.is_plain_id(session):
        return None
    try:
        return records.read_one(client, session)
    except Declined as error:
        if error.status in (401, 403):  # These may be about us, and not about the visitor.
            raise
        return None


def belongs(record: Record, listing: Listing, participant: str) -> bool:
    return record.participant == participant and listing.remote_id in record.studies
