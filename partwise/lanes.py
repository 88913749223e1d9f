"""Which threads take a request. Each kind has its own, so that a rush of one holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from wsgiref.types import WSGIEnvironment

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.core.handlers.wsgi import WSGIRequest

from partwise.accounts import throttling

T = TypeVar("T")

# Each holds a thread for the third of a second that a password takes to check.
MOST_WAITING_LOGINS = 10


class Lane:
    """Each of its threads keeps a connection to the database."""

    def __init__(self, threads: int) -> None:
        self.threads = ThreadPoolExecutor(threads)
        # Being worked on, or waiting for a thread.
        self.requests = 0

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        loop = asyncio.get_running_loop()
        self.requests += 1
        try:
            return await loop.run_in_executor(self.threads, function, *arguments)
        finally:
            self.requests -= 1


class Lanes:
    def __init__(self) -> None:
        self.annotators = Lane(4)
        # Entry links may wait for Prolific, and for the study's lock.
        self.arrivals = Lane(2)
        self.researchers = Lane(4)
        self.logins = Lane(1)

    def lane_for(self, environ: WSGIEnvironment) -> Lane | None:
        """None if too many are waiting there."""
        path = environ["PATH_INFO"]
        if path.startswith("/s/"):
            return self.arrivals
        if not path.startswith(("/admin/", "/api/")):
            return self.annotators
        is_login = path == "/admin/login/" and environ["REQUEST_METHOD"] == "POST"
        if not is_login or is_from_known_browser(environ):
            return self.researchers
        return self.logins if self.logins.requests < MOST_WAITING_LOGINS else None


def is_from_known_browser(environ: WSGIEnvironment) -> bool:
    """Someone who has logged in from this browser before can do so during a flood."""
    request = WSGIRequest(dict(environ))
    if throttling.COOKIE not in request.COOKIES or request.content_type == "multipart/form-data":
        return False
    try:
        return bool(throttling.known_browser(request, request.POST.get("username", "")))
    except (BadRequest, SuspiciousOperation):
        return False
    finally:
        environ["wsgi.input"].seek(0)
