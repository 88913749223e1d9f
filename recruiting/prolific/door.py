"""The entry link, for someone who says that they come from Prolific."""

import re

from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.models import Assignment, Round
from annotation.people.admission import NoSeat, Visitor
from annotation.work.views.common import page
from recruiting.door import Door
from recruiting.prolific import arrivals

# Prolific promises no format, so a link may hold any plain ID.
LINKED_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# A typed one must look like those seen so far.
TYPED_ID = re.compile(r"\s*([a-z0-9]{24})(?:@email\.prolific\.com?)?\s*")


class ProlificDoor(Door):
    def identify(self) -> Visitor:
        typed = TYPED_ID.fullmatch(self.request.POST.get("prolific_id", "").lower())
        return Visitor(
            outside_id=self.linked_id() or (typed[1] if typed else ""),
            session_id=self.parameter("SESSION_ID"),
            browser=self.browser(self.request.path),
        )

    def linked_id(self) -> str:
        return self.parameter("PROLIFIC_PID")

    def parameter(self, name: str) -> str:
        """Empty if it is missing from the link, or still Prolific's placeholder."""
        value = self.request.GET.get(name, "").strip()
        return value if LINKED_ID.fullmatch(value) else ""

    def answer(self) -> HttpResponse:
        try:
            return super().answer()
        except arrivals.TurnedAway as refusal:
            if refusal.reason == "preview":
                return redirect("prolific-preview", self.round.token)
            context = {"reason": refusal.reason, "token": self.round.token}
            return page(self.request, "recruiting/turned_away", self.round.protocol, **context)

    def check_arrival(self) -> None:
        round, visitor = self.round, self.visitor
        record = arrivals.verify(self.request, round, visitor) if visitor.outside_id else None
        may_be_coming_back = (visitor.browser or round.by_invitation) and not visitor.outside_id
        if may_be_coming_back and round.status != Round.Status.DRAFT:
            return  # They can type the ID by which we know them.
        try:
            self.check_room()
        except NoSeat as refusal:
            if not arrivals.news_may_help(round, refusal, record):
                raise
            self.check_room()

    def admit(self) -> Assignment:
        try:
            return arrivals.admit(self.request, self.round, self.visitor)
        except arrivals.TurnedAway:
            # Whatever Prolific says now, someone who has a batch goes back to it.
            if assignment := self.own_assignment():
                return assignment
            raise
