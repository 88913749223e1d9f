"""What a round's Prolific pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.pages import study_page, study_view
from annotation.models import Round, Study
from partwise.errors import Refused
from recruiting.prolific.models import listing_of

View = Callable[..., HttpResponseBase]


def round_view(view: View) -> View:
    """Turns `view(request, round, ...)` into an admin view of a study's slug and a number."""

    @wraps(view)
    def with_round(
        request: HttpRequest, study: Study, number: int, **arguments: int
    ) -> HttpResponseBase:
        round = get_object_or_404(study.rounds, number=number)
        if round.protocol.recruiting != "prolific":
            raise Http404
        return view(request, round, **arguments)

    return study_view(with_round)


def payer_view(view: View) -> View:
    """For every page that shows a Prolific ID or acts on Prolific."""

    @wraps(view)
    def with_permission(request: HttpRequest, round: Round, **arguments: int) -> HttpResponseBase:
        if not request.user.has_perm("annotation.pay"):
            raise PermissionDenied
        return view(request, round, **arguments)

    return round_view(with_permission)


def round_page(
    request: HttpRequest, round: Round, template: str, title: str, **context: Any
) -> HttpResponse:
    context |= {
        "round": round,
        "listing": listing_of(round),
        "currency": round.protocol.pay.currency,
    }
    path = f"recruiting/prolific/{template}.html"
    return study_page(request, round.study, path, title, "rounds", **context)


def go_to(name: str, round: Round, *arguments: int) -> HttpResponse:
    return redirect(f"prolific-{name}", round.study.slug, round.number, *arguments)


def posted(request: HttpRequest, form_class: type[forms.Form]) -> dict[str, Any]:
    """For small forms, whose first problem is shown as a message."""
    form = form_class(request.POST, request.FILES)
    for field in form:
        if field.errors:
            raise Refused(f"{field.label}: {field.errors[0]}")
    return form.cleaned_data
