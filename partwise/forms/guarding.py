"""Where a request meets the parts of this package."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse

from partwise.forms import confirming, expired, once
from partwise.forms.sent import SentForm, page_of

P = ParamSpec("P")
View = Callable[Concatenate[HttpRequest, P], HttpResponseBase]


def guarded(view: View[P]) -> View[P]:
    """`view` is an admin view, which checks the login. The CSRF middleware has run before this."""

    @wraps(view)
    def with_guards(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponseBase:
        if not page_of(request) or request.path == reverse("admin:logout"):
            return view(request, *args, **kwargs)
        if not admin.site.has_permission(request):
            return expired.hold(request, SentForm.of(request))

        def asking_first() -> HttpResponseBase:
            try:
                confirming.confirm_listed(request)
                return view(request, *args, **kwargs)
            except confirming.Unconfirmed as asked:
                return confirming.question_page(request, asked)

        return once.act_once(request, asking_first)

    return with_guards
