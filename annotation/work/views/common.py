"""What the annotator's views share."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from html import escape

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils import translation

from annotation.planning import pay
from annotation.protocols.schema import Protocol
from annotation.recruiters import recruiter_of
from annotation.work.pages.frames import Gaps, fill_frame
from annotation.work.steps.base import Form
from annotation.work.steps.naming import UNSCRIPTED

# For each way that a visit can end: its key in the protocol's wording, and its completion code.
ENDINGS = {
    "finished": ("finished", "done"),
    "surplus": ("finished", "done"),
    "declined": ("declined", "no_consent"),
    "withdrawn": ("withdrawn", "no_consent"),
    "screened_out": ("failed_practice", "failed_practice"),
    "full": ("no_seat", "no_seat"),
    "blocked": ("no_seat", "no_seat"),
    "not_invited": ("no_seat", "no_seat"),
    "not_open": ("", "no_seat"),
    # There are free seats, but each has a text that they have had.
    "nothing_new": ("", "no_seat"),
    # They have had as many batches as one person may.
    "no_more": ("", "no_seat"),
    "busy": ("", ""),
    "id_in_use": ("", ""),
    "no_id": ("", ""),
    "by_invitation": ("", ""),
}


def uncached(response: HttpResponse) -> HttpResponse:
    """Back must ask the server, which always shows the current step."""
    response["Cache-Control"] = "no-store"
    return response


def page(
    request: HttpRequest, template: str, protocol: Protocol, **context: object
) -> HttpResponse:
    with translation.override(protocol.language):
        return uncached(render(request, f"{template}.html", {"protocol": protocol, **context}))


def recruiters_page(
    request: HttpRequest, name: str, protocol: Protocol, **context: object
) -> HttpResponse:
    """A page that depends on how the study recruits."""
    return page(request, f"{recruiter_of(protocol).pages}/{name}", protocol, **context)


def welcome_page(
    request: HttpRequest,
    protocol: Protocol,
    minutes: int,
    reward: int,
    *,
    problems: Collection[str] = (),
    linked_id: str = "",
    address: str = "",
    preview: bool = False,
) -> HttpResponse:
    """`problems` may hold "consent" and "id". The forms post to `address`, or to this page."""
    recruiter = recruiter_of(protocol)
    words = welcome_words(protocol, minutes, reward)
    own = {
        "linked_id": "preview" if preview else linked_id,
        "address": address or request.get_full_path(),
    }
    if request.method == "POST":
        # It shows what was ticked and typed.
        context = {"words": words, "problems": problems, "preview": preview, **own}
        return recruiters_page(request, "welcome", protocol, **context)
    # At a launch, hundreds ask for this page at once.
    own["csrf_token"] = get_token(request)
    gaps = {name: escape(value) for name, value in own.items() if value}
    stand_ins = {name: Gaps()[name] for name in gaps}
    template = f"{recruiter.pages}/welcome.html"
    markup = fill_frame(template, protocol, gaps, words=words, preview=preview, **stand_ins)
    return uncached(HttpResponse(markup))


@lru_cache(maxsize=128)
def welcome_words(protocol: Protocol, minutes: int, reward: int) -> str:
    money = pay.money(reward, protocol.pay.currency)
    return recruiter_of(protocol).welcome(protocol, minutes, money)


def ending_page(
    request: HttpRequest,
    protocol: Protocol,
    codes: Mapping[str, str],
    ending: str,
    notice: str = "",
    assignment_id: int | None = None,
) -> HttpResponse:
    """The last page. Without `codes`, as in a preview, it shows none."""
    wording, outcome = ENDINGS.get(ending, ("", ""))
    return recruiters_page(
        request,
        "end",
        protocol,
        ending=ending,
        outcome=outcome,
        words=getattr(protocol.wording, wording, ""),
        notice=notice,
        assignment_id=assignment_id,
        code=codes.get(outcome, ""),
    )


def posted_form(request: HttpRequest) -> Form:
    posted = dict(request.POST.lists())
    # The page's script posts in the background. Without it, the browser navigates.
    if request.META.get("HTTP_SEC_FETCH_MODE") == "navigate":
        posted[UNSCRIPTED] = []
    return posted


def csrf_token(request: HttpRequest) -> str:
    """A token that was just accepted is used again, which saves making one and its cookie."""
    return request.POST.get("csrfmiddlewaretoken") or get_token(request)
