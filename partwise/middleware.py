"""Middleware for the benchmarks of steps and arrivals, which feel every tenth of a millisecond."""

from collections.abc import Callable

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

View = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: View) -> View:
    """It is the same on every page. django-csp would build it anew for each."""

    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


class NotForAnnotators(MiddlewareMixin):
    """Their pages have no user and no messages."""

    skipped: tuple[str, ...] = ("/a/", "/s/")

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(self.skipped):
            return self.get_response(request)  # type: ignore[return-value]
        return super().__call__(request)  # type: ignore[return-value]


class Sessions(NotForAnnotators, SessionMiddleware):
    # An entry link remembers that Prolific has vouched for a visitor.
    skipped = ("/a/",)


class Authentication(NotForAnnotators, AuthenticationMiddleware):
    pass


class Messages(NotForAnnotators, MessageMiddleware):
    pass
