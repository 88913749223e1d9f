"""What the annotator's views share."""

from collections.abc import Collection, Mapping

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils import translation

from annotation.planning import pay
from annotation.protocols import markdown
from annotation.protocols.schema import Protocol
from annotation.recruiters import recruiter_of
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
    "not_open": ("", "no_seat"),
}


def uncached(response: HttpResponse) -> HttpResponse:
    """Back must ask the server, which always shows the current step."""
    response["Cache-Control"] = "no-store"
    return response


def page(request: HttpRequest, template: str, protocol: Protocol, **context: object) -> HttpResponse:
    with translation.override(protocol.language):
        return uncached(render(request, f"{template}.html", {"protocol": protocol, **context}))


def recruiters_page(request: HttpRequest, name: str, protocol: Protocol, **context: object) -> HttpResponse:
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
    preview: bool = False,
) -> HttpResponse:
    """`problems` may hold "consent" and "id"."""
    money = pay.money(reward, protocol.pay.currency)
    return recruiters_page(
        request,
        "welcome",
        protocol,
        words=markdown.fill(protocol.wording.welcome, minutes=minutes, reward=money),
        problems=problems,
        linked_id="preview" if preview else linked_id,
        preview=preview,
    )


def ending_page(
    request: HttpRequest, protocol: Protocol, codes: Mapping[str, str], ending: str, notice: str = ""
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
        code=codes.get(outcome, ""),
    )


def posted_form(request: HttpRequest) -> Form:
    posted = dict(request.POST.lists())
    # The page's script posts in the background. Without it, the browser navigates.
    if request.META.get("HTTP_SEC_FETCH_MODE") == "navigate":
        posted[UNSCRIPTED] = []
    return posted


def csrf_token(request: HttpRequest) -> str:
    """A token that has just been accepted is used again, which saves making one and setting its cookie."""
    return request.POST.get("csrfmiddlewaretoken") or get_token(request)
