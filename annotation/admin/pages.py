"""What the admin's pages about a study share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.models import Study
from partwise.errors import Refused
from partwise.membership import visible
from partwise.pages import admin_page

T = TypeVar("T")
View = Callable[..., HttpResponseBase]


def study_view(view: View) -> View:
    """Turns `view(request, study, ...)` into an admin view of `slug`, which only members find."""

    @wraps(view)
    def with_study(request: HttpRequest, slug: str, **arguments: str | int) -> HttpResponseBase:
        studies = visible(Study.objects.select_related("corpus"), request.user)
        return view(request, get_object_or_404(studies, slug=slug), **arguments)

    return admin.site.admin_view(with_study)


def study_page(
    request: HttpRequest, study: Study, template: str, title: str, tab: str, **context: object
) -> HttpResponse:
    """For a template that extends annotation/admin/study_base.html."""
    return admin_page(request, template, title, study=study, tab=tab, **context)


@contextmanager
def showing_refusals(request: HttpRequest) -> Iterator[None]:
    """A refusal ends the block, and is shown on the next page."""
    try:
        yield
    except Refused as error:
        messages.error(request, str(error))


def page_of(
    request: HttpRequest,
    rows: QuerySet[Any, T] | Sequence[T],
    size: int = 50,
    count: int | None = None,
    parameter: str = "page",
) -> "Page[T]":
    """For the template admin/pages.html. A `count` that is known already saves a query."""
    paginator = Paginator(rows, size)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get(parameter))
