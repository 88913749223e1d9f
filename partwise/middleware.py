"""Middleware for the benchmarks of steps and arrivals, which feel every tenth of a millisecond."""

import threading
import time
from collections.abc import Callable

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.db import DEFAULT_DB_ALIAS, connections
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

View = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# A connection that breaks this soon after a test fails one request, as if it broke during one.
TRUST_SECONDS = 0.1


def content_security_policy(get_response: View) -> View:
    """It is the same on every page. django-csp would build it anew for each."""

    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


class Trust(threading.local):
    until = 0.0


def sparing_health_checks(get_response: View) -> View:
    """Django would test the connection in every request, which is a third of a step's queries."""
    trust = Trust()

    def spare(request: HttpRequest) -> HttpResponse:
        connection, now = connections[DEFAULT_DB_ALIAS], time.monotonic()
        if now < trust.until:
            connection.health_check_done = True
            return get_response(request)
        response = get_response(request)
        if connection.health_check_done:
            trust.until = now + TRUST_SECONDS
        return response

    return spare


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
