"""Asking before what cannot be undone, on a page of its own, so that it needs no script."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from partwise.forms.sent import CONFIRMED, SentForm, page_in_between, page_of


@dataclass
class Unconfirmed(Exception):
    question: str
    consequence: str
    button: str
    digest: str


def confirm(request: HttpRequest, question: str, consequence: str, button: str, about: str = "") -> None:
    """Returns once the researcher has said yes to exactly this. Call it before the view changes anything.

    Until then it ends the view with the question, and a yes sends the same form again. If the words
    or `about` have changed by then, it asks anew. A request that came from no page is not asked.
    """
    digest = hashlib.sha256(repr((question, consequence, about)).encode()).hexdigest()
    if page_of(request) and request.POST.get(CONFIRMED) != digest:
        raise Unconfirmed(question, consequence, button, digest)


def confirm_leaving(request: HttpRequest, what: str, members: Iterable[User]) -> None:
    """For a form that sets the members of a study or corpus."""
    if request.user.pk not in {member.pk for member in members} and not request.user.is_superuser:
        consequence = "You will no longer see it, and only a member or a superuser can add you again."
        confirm(request, f"Remove yourself from {what}?", consequence, "Remove me")


def confirm_listed(request: HttpRequest) -> None:
    """Asks the questions in `settings.ASK_FIRST`, for views that do not call `confirm` themselves."""
    name = request.resolver_match.view_name if request.resolver_match else ""
    for (view, field, value), words in settings.ASK_FIRST.items():
        if view == name and request.POST.get(field) == value:
            confirm(request, *words)


def question_page(request: HttpRequest, asked: Unconfirmed) -> HttpResponse:
    form = SentForm.of(request)
    words = {"consequence": asked.consequence, "button": asked.button}
    answered = replace(form, confirmed=asked.digest)
    return page_in_between(request, answered, "confirm", asked.question, 200, again=bool(form.confirmed), **words)
