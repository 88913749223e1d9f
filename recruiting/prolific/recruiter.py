"""Prolific's answers to what the rules ask."""

import math
import re

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_noop

from annotation.models import Assignment, Round
from annotation.recruiters import Recruiter

# Prolific gives each participant an address that is made of their ID.
ID_OR_ADDRESS = re.compile(r"([0-9a-f]{24})|([a-z0-9]{1,64})@email\.prolific\.com?")


class Prolific(Recruiter):
    id_name = "Prolific ID"
    has_global_ids = True
    id_pattern = re.compile(r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])", re.IGNORECASE)
    pages = "recruiting/prolific/pages"
    terms = gettext_noop(
        "**Time and payment.** About {minutes} minutes, for {reward} through Prolific. Please do it in one sitting."
    )
    privacy = gettext_noop(
        "**Your data.** We store your answers, how long they took, and your Prolific ID. "
        "The ID is used only to manage your work and to pay you. "
        "Your answers may be published for research, without it.\n\n"
        "**Your choice.** Taking part is voluntary, and you can withdraw on any page. "
        "For questions, or to have your data erased, send us a message through Prolific."
    )
    pays = True

    def id_in(self, name: str) -> str:
        found = ID_OR_ADDRESS.fullmatch(name.strip().lower())
        return (found[1] or found[2]) if found else ""

    def enter(self, request: HttpRequest, round: Round) -> HttpResponse:
        # Not at the top, since the door leads to modules that need this one.
        from recruiting.prolific.door import ProlificDoor

        return ProlificDoor(request, round).answer()

    def lease_minutes(self, minutes: int) -> int:
        """The shortest time limit that Prolific allows for an estimate."""
        return math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes))

    def how_to_recruit(self, round: Round) -> str:
        return f"Completion code: {round.codes['done']}."

    def invites_by_id(self, round: Round) -> bool:
        return True

    def how_to_invite(self, round: Round) -> str:
        return (
            "A draft that Partwise creates afterwards has them as its custom allowlist. "
            "For a study that you set up by hand, paste their IDs into that filter."
        )

    @property
    def fee(self) -> float:
        return settings.PROLIFIC_FEE

    def minimum_rate(self, currency: str) -> float:
        return settings.PROLIFIC_MINIMUM_RATES[currency]

    def status_spends(self, round: Round) -> bool:
        return Round.objects.filter(pk=round.pk, listing__isnull=False).exists()

    def finishing_times(self, finishers: QuerySet[Assignment]) -> dict[int, float]:
        """Prolific's time includes the welcome page and is what it judges pay by, so it leads."""
        known = finishers.exclude(submission__status="NOT FOUND")
        rows = known.values_list("pk", Coalesce("submission__seconds", "duration"))
        return {pk: seconds for pk, seconds in rows if seconds}


PROLIFIC = Prolific()
