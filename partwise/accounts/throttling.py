"""Whose failed logins django-axes counts together.

Behind a proxy, everybody has the same address. So failures count per account, and a browser that
has logged in to an account before has a count of its own, which no stranger can use up.
"""

import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

COOKIE = "partwise_browser"
YEAR = 365 * 24 * 3600


def remember_browser(request: HttpRequest, response: HttpResponse) -> None:
    response.set_signed_cookie(
        COOKIE,
        secrets.token_hex(8),
        salt=request.user.get_username(),
        max_age=YEAR,
        path=reverse("admin:login"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )


def known_browser(request: HttpRequest, username: str) -> str | None:
    return request.get_signed_cookie(COOKIE, default=None, salt=username, max_age=YEAR)


def counted_name(request: HttpRequest, credentials: dict[str, str | None] | None) -> str:
    username = (credentials or {}).get("username") or ""
    # The prefix keeps a typed name from ever matching a known browser's.
    return f"{known_browser(request, username) or 'new'}:{username}"
