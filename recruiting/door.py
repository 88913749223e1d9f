"""An entry link that strangers come through: welcome and consent. Only consent takes a seat."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.models import MAY_CONTINUE, Assignment, Round
from annotation.people import admission
from annotation.people.admission import NoSeat, Person, Visitor
from annotation.work.seats import expire_leases
from annotation.work.views.common import ending_page, page, welcome_page


class Door(ABC):
    """One request. Its methods raise NoSeat."""

    def __init__(self, request: HttpRequest, round: Round) -> None:
        self.request, self.round = request, round
        self.visitor = self.identify()

    @abstractmethod
    def identify(self) -> Visitor:
        """Who the request says this is."""

    @abstractmethod
    def check_arrival(self) -> None:
        """Turn away someone who would read the welcome for nothing."""

    @abstractmethod
    def admit(self) -> Assignment:
        """Seat someone who has consented."""

    @cached_property
    def person(self) -> Person:
        return admission.recognise(self.round, self.visitor.outside_id)

    def own_assignment(self) -> Assignment | None:
        return admission.own_assignment(self.round, self.visitor, self.person)

    def check_room(self) -> None:
        try:
            admission.check_room(self.round, self.person)
        except NoSeat:
            expire_leases(self.round.study_id)
            admission.check_room(self.round, self.person)

    def answer(self) -> HttpResponse:
        if self.request.method != "POST":
            return self.arrive()
        return self.decline() if "decline" in self.request.POST else self.consent()

    def arrive(self) -> HttpResponse:
        if assignment := self.own_assignment():
            return redirect("work", assignment.token)
        self.check_arrival()
        return self.welcome()

    def consent(self) -> HttpResponse:
        problems = []
        if not self.request.POST.get("consent"):
            problems.append("consent")
        if not self.visitor.outside_id:
            problems.append("id")
        if problems:
            return self.welcome(problems)
        return redirect("work", self.admit().token)

    def decline(self) -> HttpResponse:
        """The page may be left over from before they consented, when something is stored."""
        request, round = self.request, self.round
        if assignment := self.own_assignment():
            return redirect("withdraw", assignment.token)
        is_unnamed = not self.visitor.outside_id and "someone_else" not in request.POST
        if is_unnamed and (started := admission.started_in_browser(round, self.visitor)):
            # Two people may share the browser, so only the visitor can say whose work this is.
            context = {"token": started.token, "unfinished": started.status in MAY_CONTINUE}
            return page(request, "recruiting/started", round.protocol, **context)
        return ending_page(request, round.protocol, round.codes, "declined")

    def welcome(self, problems: Collection[str] = ()) -> HttpResponse:
        round = self.round
        return welcome_page(
            self.request,
            round.protocol,
            round.minutes,
            round.reward,
            problems=problems,
            linked_id=self.linked_id(),
            address=self.address(),
        )

    def address(self) -> str:
        return self.request.get_full_path()

    def linked_id(self) -> str:
        """The ID to show, where the welcome would otherwise ask for it."""
        return ""

    def browser(self, scope: str) -> str:
        """A digest of the one cookie that we set. Digests for different scopes do not match."""
        cookie = self.request.META.get("CSRF_COOKIE")
        return hashlib.sha256(f"{scope}{cookie}".encode()).hexdigest() if cookie else ""
