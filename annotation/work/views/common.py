"""What the annotator's views share."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils import translation

from annotation.planning import pay
from annotation.protocols import markdown
from annotation.protocols.schema import Protocol
from annotation.work.steps.base import Form
from annotation.work.steps.naming import UNSCRIPTED

COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="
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


def page(request: HttpRequest, template: str, protocol: Protocol, **context: Any) -> HttpResponse:
    with translation.override(protocol.language):
        return uncached(render(request, f"{template}.html", {"protocol": protocol, **context}))


def welcome_page(request: HttpRequest, protocol: Protocol, minutes: int, reward: int, **context: Any) -> HttpResponse:
    words = markdown.fill(protocol.wording.welcome, minutes=minutes, reward=pay.money(reward, protocol.pay.currency))
    return page(request, "annotation/work/welcome", protocol, words=words, **context)


def ending_page(
    request: HttpRequest, protocol: Protocol, codes: Mapping[str, str], ending: str, notice: str = ""
) -> HttpResponse:
    """The last page. Without `codes`, as in a preview, it shows none."""
    wording, outcome = ENDINGS.get(ending, ("", ""))
    code = codes.get(outcome, "")
    words = getattr(protocol.wording, wording, "")
    context = {"ending": ending, "outcome": outcome, "words": words, "notice": notice}
    return page(request, "annotation/work/end", protocol, code=code, link=COMPLETION_URL + code, **context)


def posted_form(request: HttpRequest) -> Form:
    posted = dict(request.POST.lists())
    # The page's script posts in the background. Without it, the browser navigates.
    if request.META.get("HTTP_SEC_FETCH_MODE") == "navigate":
        posted[UNSCRIPTED] = []
    return posted


def csrf_token(request: HttpRequest) -> str:
    """A token that has just been accepted is used again, which saves making one and setting its cookie."""
    return request.POST.get("csrfmiddlewaretoken") or get_token(request)
