"""The public link. A visitor is the id that it brings, or else their browser."""

import re
from urllib.parse import urlencode

from annotation.models import Assignment
from annotation.people.admission import NoSeat, Visitor
from annotation.work import seats
from recruiting.door import Door

# Not a platform's unreplaced placeholder, such as {{id}} or %CODE%, and not a browser's mark.
LINKED_ID = re.compile(r"[\w.@+=-]{1,64}")
BROWSER = "browser:"


class LinkDoor(Door):
    @property
    def parameter(self) -> str:
        return self.round.protocol.link.id_parameter

    def identify(self) -> Visitor:
        # For the whole study, so that a later round knows which texts this browser has had.
        browser = self.browser(f"study {self.round.study_id}")
        if not self.parameter:
            return Visitor(outside_id=BROWSER + browser[:40] if browser else "", browser=browser)
        given = self.request.GET.get(self.parameter, "").strip()
        if not LINKED_ID.fullmatch(given):
            raise NoSeat("no_id")
        return Visitor(outside_id=given, browser=browser)

    def address(self) -> str:
        """Without whatever else a platform has put into the link."""
        if not self.parameter:
            return self.request.path
        return f"{self.request.path}?{urlencode({self.parameter: self.visitor.outside_id})}"

    def check_arrival(self) -> None:
        self.check_room()

    def admit(self) -> Assignment:
        return seats.take_seat(self.round, self.visitor)
