"""Asking before what cannot be undone, on a page of its own, so that it needs no script."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from partwise.forms.sent import CONFIRMED, SentForm, page_in_between, page_of
from partwise.membership import researcher


@dataclass
class Unconfirmed(Exception):
    question: str
    consequence: str
    button: str
    digest: str


def confirm(
    request: HttpRequest, question: str, consequence: str, button: str, about: str = ""
) -> None:
    """Returns once the researcher has said yes to exactly this. Call it before changing anything.

    Until then it ends the view with the question, and a yes sends the same form again. If the words
    or `about` have changed by then, it asks anew. A request that came from no page is not asked.
    """
    digest = hashlib.sha256(repr((question, consequence, about)).encode()).hexdigest()
    if page_of(request) and request.POST.get(CONFIRMED) != digest:
        raise Unconfirmed(question, consequence, button, digest)


def confirm_leaving(request: HttpRequest, what: str, members: Collection[User]) -> None:
    """For a form that sets the members of a study or corpus."""
    user = researcher(request)
    if user not in members and not user.is_superuser:
        consequence = (
            "You will no longer see it, and only a member or a superuser can add you again."
        )
        confirm(request, f"Remove yourself from {what}?", consequence, "Remove me")


def confirm_listed(request: HttpRequest) -> None:
    """Asks the questions in `settings.ASK_FIRST`, for views that do not call `confirm`."""
    name = request.resolver_match.view_name if request.resolver_match else ""
    for (view, field, value), words in settings.ASK_FIRST.items():
        if view == name and request.POST.get(field) == value:
            confirm(request, *words)


def question_page(request: HttpRequest, asked: Unconfirmed) -> HttpResponse:
    form = SentForm.of(request)
    return page_in_between(
        request,
        replace(form, confirmed=asked.digest),
        "confirm",
        asked.question,
        consequence=asked.consequence,
        button=asked.button,
        again=bool(form.confirmed),
    )
