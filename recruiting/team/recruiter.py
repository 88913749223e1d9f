"""A team's answers to what the rules ask."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_noop

from annotation.models import Annotator, Assignment, Round
from annotation.people.admission import NoSeat
from annotation.recruiters import Recruiter
from partwise.prepared import prepared
from recruiting.onwards import latest_of
from recruiting.team.models import Member

LEASE_DAYS = 14


class Team(Recruiter):
    id_name = "name"
    has_regulars = True
    pages = "recruiting/team/pages"
    tab = ("team", "Team")
    terms = gettext_noop(
        "**Time.** The texts come in batches of up to about {minutes} minutes. You can stop on any "
        "page, even for days: your personal link brings you back to where you were."
    )
    privacy = gettext_noop(
        "**Your data.** We store your answers, how long they took, and your name. "
        "Only the researchers see your name. "
        "Your answers may be published for research, without it.\n\n"
        "**Your choice.** Taking part is voluntary. "
        "For questions, or to have your data erased, contact the person who invited you."
    )

    def enter(self, request: HttpRequest, round: Round) -> HttpResponse:
        raise NoSeat("by_invitation")

    def lease_minutes(self, minutes: int) -> int:
        return LEASE_DAYS * 24 * 60

    def how_to_recruit(self, round: Round) -> str:
        return (
            "Members use their personal links, and not this one: "
            f"partwise invite {round.study} NAME..."
        )

    def reachable(self, annotators: QuerySet[Annotator]) -> QuerySet[Annotator]:
        return annotators.filter(member__token__isnull=False)

    def how_to_invite(self, round: Round) -> str:
        return "Their personal links lead to it once it opens. Partwise sends no mail."

    def further_rounds(self, ended: Assignment) -> list[Round]:
        return rounds_ahead(ended.annotator)


def rounds_ahead(annotator: Annotator) -> list[Round]:
    """None without a link, or after failing the practice."""
    found = member_with_link(annotator.pk)
    if not found or found[0].is_stopped_by(latest_of(annotator)):
        return []
    return open_rounds(annotator.study_id)


@prepared
def member_with_link(annotator_id: int) -> QuerySet[Member]:
    return Member.objects.filter(annotator=annotator_id, token__isnull=False)


@prepared
def open_rounds(study_id: int) -> QuerySet[Round]:
    return Round.objects.filter(study=study_id, status=Round.Status.OPEN).order_by("number")
