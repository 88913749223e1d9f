"""The round's entry link: welcome, consent and the Prolific ID. Only consent takes a seat."""

import hashlib
import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods

from annotation.models import MAY_CONTINUE, Round
from annotation.work import seats
from annotation.work.seats import NoSeat, Visitor
from annotation.work.views.common import ending_page, page, welcome_page
from recruiting.prolific import arrivals

# Prolific does not promise a format, so a link may hold any plain ID. A typed one must look like those seen so far.
LINKED_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
TYPED_ID = re.compile(r"\s*([a-z0-9]{24})(?:@email\.prolific\.com?)?\s*")


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, token: str) -> HttpResponse:
    round = get_object_or_404(Round, token=token)
    try:
        return consent(request, round) if request.method == "POST" else arrive(request, round)
    except NoSeat as refusal:
        return ending_page(request, round.protocol, round.codes, refusal.reason)
    except arrivals.TurnedAway as refusal:
        if refusal.reason == "preview":
            return redirect("prolific-preview", token)
        return page(request, "recruiting/turned_away", round.protocol, reason=refusal.reason, token=token)


def arrive(request: HttpRequest, round: Round) -> HttpResponse:
    visitor = identify(request)
    if assignment := seats.own_assignment(round, visitor):
        return redirect("work", assignment.token)
    record = arrivals.verify(request, round, visitor) if visitor.outside_id else None
    # Someone with a cookie and no ID may be coming back to type the ID of their assignment.
    if visitor.outside_id or not visitor.browser or round.status == Round.Status.DRAFT:
        if round.status != Round.Status.OPEN or round.study.simulated:
            raise NoSeat("not_open")
        if not seats.has_free_seat(round) and not (record and arrivals.find_vacated_seat(round)):
            raise NoSeat("full")
    return round_welcome(request, round)


def consent(request: HttpRequest, round: Round) -> HttpResponse:
    visitor = identify(request)
    if "decline" in request.POST:
        return decline(request, round, visitor)
    problems = {"consent": not request.POST.get("consent"), "prolific_id": not visitor.outside_id}
    if any(problems.values()):
        return round_welcome(request, round, problems=problems)
    return redirect("work", arrivals.admit(request, round, visitor).token)


def decline(request: HttpRequest, round: Round, visitor: Visitor) -> HttpResponse:
    """This page may be left over from before the visitor consented, so it must not claim that nothing is stored."""
    assignment = seats.own_assignment(round, visitor)
    if assignment:
        return redirect("withdraw", assignment.token)
    is_unnamed = not visitor.outside_id and "someone_else" not in request.POST
    if is_unnamed and (started := seats.started_in_browser(round, visitor)):
        # Two people may share the browser, so only the visitor can say whose work this is.
        context = {"token": started.token, "unfinished": started.status in MAY_CONTINUE}
        return page(request, "recruiting/started", round.protocol, **context)
    return ending_page(request, round.protocol, round.codes, "declined")


def identify(request: HttpRequest) -> Visitor:
    typed = TYPED_ID.fullmatch(request.POST.get("prolific_id", "").lower())
    cookie = request.META.get("CSRF_COOKIE")
    return Visitor(
        outside_id=linked(request, "PROLIFIC_PID") or (typed[1] if typed else ""),
        session_id=linked(request, "SESSION_ID"),
        browser=hashlib.sha256(f"{request.path}{cookie}".encode()).hexdigest() if cookie else "",
    )


def linked(request: HttpRequest, name: str) -> str:
    """A parameter of the link, unless it is missing or still Prolific's placeholder."""
    value = request.GET.get(name, "").strip()
    return value if LINKED_ID.fullmatch(value) else ""


def round_welcome(request: HttpRequest, round: Round, **context: Any) -> HttpResponse:
    linked_id = linked(request, "PROLIFIC_PID")
    return welcome_page(request, round.protocol, round.minutes, round.reward, linked_id=linked_id, **context)
