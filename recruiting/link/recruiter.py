"""An open link's answers to what the rules ask."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_noop

from annotation.models import COMPLETED, Assignment, Round
from annotation.people.admission import most_batches
from annotation.recruiters import Recruiter
from recruiting.link.door import LinkDoor

SHORTEST_LEASE_MINUTES = 60


class OpenLink(Recruiter):
    id_name = "ID"
    pages = "recruiting/link/pages"
    terms = gettext_noop("**Time.** About {minutes} minutes. Please do it in one sitting.")
    privacy = gettext_noop(
        "**Your data.** We store your answers, how long they took, a mark that recognises this "
        "browser, and the ID in your link, if it has one. "
        "Your answers may be published for research, without the mark and the ID.\n\n"
        "**Your choice.** Taking part is voluntary, and you can withdraw on any page. "
        "For questions, or to have your data erased, contact the researchers."
    )

    def enter(self, request: HttpRequest, round: Round) -> HttpResponse:
        return LinkDoor(request, round).answer()

    def lease_minutes(self, minutes: int) -> int:
        return max(3 * minutes, SHORTEST_LEASE_MINUTES)

    def how_to_recruit(self, round: Round) -> str:
        if parameter := round.protocol.link.id_parameter:
            return (
                f"Add ?{parameter}= and each person's id to the link. "
                "Another id counts as another person."
            )
        return "Anyone with the link can join. Another browser counts as another person."

    def invites_by_id(self, round: Round) -> bool:
        return bool(round.protocol.link.id_parameter)

    def how_to_invite(self, round: Round) -> str:
        if self.invites_by_id(round):
            return "Send them the round's link with the same id as before."
        return "Share the round's link as before. It knows them only in the browser that they used."

    def further_rounds(self, ended: Assignment) -> list[Round]:
        if ended.round is None or most_batches(ended.round) == 1:
            return []
        is_known = bool(ended.annotator.outside_id)
        return [ended.round] if is_known and ended.status in COMPLETED else []
