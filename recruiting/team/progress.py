"""How far each member of a team is."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet, Sum

from annotation.models import COMPLETED, MAY_CONTINUE, Annotator, Assignment, Round, Status, Study
from annotation.people import admission
from annotation.people.admission import NoSeat, Person
from annotation.work.seats import expire_leases
from partwise.prepared import prepared
from recruiting import onwards
from recruiting.team.members import team_of
from recruiting.team.models import Member
from recruiting.team.recruiter import rounds_ahead

STATES = {
    "revoked": "Link revoked",
    "blocked": "Blocked",
    "screened_out": "Failed the practice",
    "working": "In a batch",
    "lapsed": "Lost their seat",
    "between": "Between batches",
    "invited": "Not started",
}


@dataclass
class Progress:
    """For researchers. The counts are of the round if one was asked for, and else of the study."""

    member: Member
    batches: int = 0
    parts: int = 0
    # Their latest assignment in the study.
    latest: Assignment | None = None

    @property
    def state(self) -> str:
        latest = self.latest
        if self.member.token is None:
            return "revoked"
        if latest and latest.status in MAY_CONTINUE:
            return "working" if latest.status == Status.ACTIVE else "lapsed"
        if self.member.annotator.blocked:
            return "blocked"
        if latest is None:
            return "invited"
        return "screened_out" if self.member.is_stopped_by(latest) else "between"

    @property
    def state_words(self) -> str:
        return STATES[self.state]

    @property
    def percent_done(self) -> int:
        """Of their latest batch. Gold texts are work too, which its size leaves out."""
        if self.latest is None or self.latest.batch is None:
            return 0
        return min(99, 100 * self.latest.work_done // self.latest.batch.work)

    @property
    def last_active(self) -> datetime | None:
        return datetime.fromtimestamp(self.latest.shown_at, UTC) if self.latest else None


def of_team(study: Study, round: Round | None = None) -> list[Progress]:
    expire_leases(study.pk)
    found = {member.pk: Progress(member) for member in team_of(study)}
    seated = study.assignments.filter(round__isnull=False, annotator__member__isnull=False)
    completed = (seated.filter(round=round) if round else seated).filter(status__in=COMPLETED)
    for pk, batches, parts in completed.values_list("annotator").annotate(
        Count("pk"), Sum("batch__parts")
    ):
        if pk in found:
            found[pk].batches, found[pk].parts = batches, parts
    newest = seated.values("annotator").annotate(newest=Max("pk")).values("newest")
    for latest in Assignment.objects.filter(pk__in=newest).select_related("batch", "round"):
        if latest.annotator_id in found:
            found[latest.annotator_id].latest = latest
    return list(found.values())


def seats_for_nobody(round: Round) -> int:
    """The free seats that no member can take, mostly because each has had one of their texts."""
    free = round.seats.filter(taken=False)
    stuck = dict(free.values_list("batch").annotate(Count("pk")))
    for member in team_of(round.study).exclude(token=None).filter(annotator__blocked=False):
        if not stuck:
            break
        for batch in admission.batches_open_to(round, Person.of(member.annotator)):
            stuck.pop(batch, None)
    return sum(stuck.values())


class OwnProgress(NamedTuple):
    """For a member, at the end of a batch. It tells nothing of a text that is unfinished."""

    token: str
    batches: int
    texts: int
    # The batches that they could take now.
    waiting: int
    has_unfinished: bool
    # Why there is no next batch, as in NoSeat, or empty if there is one.
    why_none: str


def of_member(ended_id: int) -> OwnProgress:
    """On the last page of this assignment."""
    (annotator,) = onwards.annotator_with(ended_id)
    batches = sorted(batches_of(annotator.pk))
    token = next(token for pk, token, _, _ in batches if pk == ended_id)
    completed = [texts for _, _, status, texts in batches if status in COMPLETED]
    _, _, latest_status, _ = batches[-1]
    has_unfinished = latest_status in MAY_CONTINUE
    waiting, why_none = (0, "") if has_unfinished else what_waits(annotator)
    return OwnProgress(token, len(completed), sum(completed), waiting, has_unfinished, why_none)


@prepared
def batches_of(annotator_id: int) -> QuerySet[Assignment, tuple[int, str, str, int]]:
    """Each assignment's id, token and status, and its number of texts."""
    seated = Assignment.objects.filter(annotator=annotator_id, round__isnull=False)
    return seated.values_list("pk", "token", "status").annotate(Count("batch__placements"))


def what_waits(annotator: Annotator) -> tuple[int, str]:
    """How many batches they could take, and if none, why."""
    rounds = rounds_ahead(annotator)
    expire_leases(annotator.study_id)
    waiting = sum(len(admission.batches_open_to(round, Person.of(annotator))) for round in rounds)
    if waiting and not annotator.blocked:
        return waiting, ""
    try:
        onwards.first_with_room(rounds, annotator)
    except NoSeat as refusal:
        return 0, refusal.reason
    return 1, ""  # A seat has just come free.
