"""What stands between the network and Django's few threads.

Granian has a WSGI adapter of its own, but sets no limit on a request body's size or time, and there
a thread waits for the body: four idle connections would stop a process. Here an event loop receives
the whole body first, and sends the response. The benchmarks of load and faults depend on it.
"""

import asyncio
import io
import logging
import multiprocessing
import time
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Protocol
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.contrib import auth
from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections, connection
from django.http.response import HttpResponseBase
from granian.rsgi.types import RSGIProtocolClosed, RSGIReadError, Scope

from partwise.lanes import Lane, Lanes
from partwise.processes import stop_after
from partwise.wsgi import application as django_application

MEGABYTE = 10**6
MAX_BODY_BYTES = MEGABYTE
MAX_UPLOAD_BYTES = 1000 * MEGABYTE
# A client has this long to send each megabyte, and to take each piece of a download.
PATIENCE_SECONDS = 60
# A response up to this size is handed over whole, and a longer one piece by piece.
MAX_WHOLE_BYTES = 8 * MEGABYTE
PIECE_BYTES = 2**18

logger = logging.getLogger(__name__)
Headers = list[tuple[str, str]]


# Granian's own stubs describe these as they are without asyncio.
class Reader(Protocol):
    async def read(self) -> tuple[bytes, bool]: ...


class Writer(Protocol):
    async def write_bytes(self, data: bytes) -> None: ...
    def abort(self) -> bool: ...


class Client(Protocol):
    def reader(self) -> Reader: ...
    def writer(self, status: int, headers: Headers) -> Writer: ...
    def write_str(self, status: int, headers: Headers, body: str) -> None: ...
    def write_bytes(self, status: int, headers: Headers, body: bytes) -> None: ...


class TurnedAway(Exception):
    """Its arguments are a status and a message."""


class Gateway:
    def __init__(self, application: Callable[..., HttpResponseBase]) -> None:
        self.application = application
        self.lanes = Lanes()

    def __rsgi_init__(self) -> None:
        if parent := multiprocessing.parent_process():
            stop_after(parent.join)

    async def __rsgi__(self, scope: Scope, client: Client) -> None:
        environ = environ_of(scope)
        has_body = environ.get("CONTENT_LENGTH", "0") != "0" or "HTTP_TRANSFER_ENCODING" in environ
        with SpooledTemporaryFile(100_000, dir=str(settings.PARTWISE_HOME)) as body:
            environ["wsgi.input"] = body
            try:
                if has_body:
                    await self.receive(environ, client, body)
                lane = self.lanes.lane_for(environ)
                if lane is None:
                    raise TurnedAway(429, "Too many people are logging in. Try again shortly.\n")
            except TurnedAway as refusal:
                status, message = refusal.args
                headers = [("content-type", "text/plain"), ("connection", "close")]
                client.write_str(status, headers, message)
                return
            environ["partwise.received"] = time.monotonic()
            download = await lane.run(self.respond, environ, client)
        if download:
            await send(download, client, lane)

    async def receive(self, environ: WSGIEnvironment, client: Client, body: IO[bytes]) -> None:
        loop = asyncio.get_running_loop()
        reader = client.reader()
        declared = int(environ.get("CONTENT_LENGTH", 0))
        limit = MAX_BODY_BYTES
        size = 0
        has_ended = False
        try:
            async with asyncio.timeout(PATIENCE_SECONDS) as clock:
                if declared > limit:
                    limit = await self.higher_limit(environ, declared)
                while not has_ended:
                    data, has_ended = await reader.read()
                    if (size + len(data)) // MEGABYTE > size // MEGABYTE:
                        clock.reschedule(loop.time() + PATIENCE_SECONDS)
                    size += body.write(data)
                    # A chunked body declares no length.
                    if size > limit:
                        limit = await self.higher_limit(environ, size)
            body.seek(0)
        except (TimeoutError, RSGIReadError):
            raise TurnedAway(408, "The request did not arrive in full. Try again.\n") from None
        except OSError as error:
            logger.error("Cannot keep an upload: %s", error)
            raise TurnedAway(507, "The server's disk is full.\n") from None
        environ["CONTENT_LENGTH"] = str(size)

    async def higher_limit(self, environ: WSGIEnvironment, size: int) -> int:
        """Only researchers have one. Asking takes a query, so small requests are not asked."""
        if not await self.lanes.researchers.run(signed_in, environ):
            raise too_large(MAX_BODY_BYTES, "Sign in to send more.")
        if size > MAX_UPLOAD_BYTES:
            raise too_large(MAX_UPLOAD_BYTES, "Send it in several goes.")
        return MAX_UPLOAD_BYTES

    def respond(self, environ: WSGIEnvironment, client: Client) -> "Download | None":
        """Returns a long response, which is still to be sent."""
        head = Head()
        response = self.application(environ, head.start_response)
        if is_long(response):
            return Download(head, response)
        try:
            client.write_bytes(head.status, head.headers, b"".join(response))
        finally:
            response.close()
        return None


class Head:
    """Takes a response's status and headers, which WSGI hands over by a call."""

    def start_response(self, status: str, headers: Headers) -> None:
        self.status = int(status[:3])
        self.headers = headers


class Download(NamedTuple):
    head: Head
    response: HttpResponseBase


def too_large(limit: int, advice: str) -> TurnedAway:
    return TurnedAway(413, f"The request is larger than {limit // MEGABYTE:,} MB. {advice}\n")


def is_long(response: HttpResponseBase) -> bool:
    if not response.streaming:
        return False
    length = response.get("Content-Length")
    return length is None or int(length) > MAX_WHOLE_BYTES


async def send(download: Download, client: Client, lane: Lane) -> None:
    """A thread makes each piece, and none waits while the client takes it.

    Pieces come from different threads, so a response must hold no cursor between two of them.
    """
    writer = client.writer(download.head.status, download.head.headers)
    chunks = iter(download.response)
    try:
        while piece := await lane.run(next_piece, chunks):
            await asyncio.wait_for(writer.write_bytes(piece), PATIENCE_SECONDS)
    except BaseException as error:
        writer.abort()  # Half an export must not look like a whole one.
        if not isinstance(error, TimeoutError | RSGIProtocolClosed):
            raise
    finally:
        await lane.run(download.response.close)


def next_piece(chunks: Iterator[bytes]) -> bytes:
    """Each piece crosses to the event loop and back, so small chunks are joined."""
    close_old_connections()
    # Now, since later it would hand the interpreter to an export's encoder before a query is sent.
    connection.close_if_health_check_failed()
    piece = bytearray()
    for chunk in chunks:
        piece += chunk
        if len(piece) >= PIECE_BYTES:
            break
    return bytes(piece)


def environ_of(scope: Scope) -> WSGIEnvironment:
    host, _, port = scope.server.rpartition(":")
    # WSGI passes bytes as the Latin-1 characters with the same numbers.
    environ = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
    }
    for name, value in scope.headers.items():
        if "_" in name:
            continue  # It could pass for a header that the proxy sets, such as X-Forwarded-Proto.
        key = name.upper().replace("-", "_")
        if name not in ("content-type", "content-length"):
            key = f"HTTP_{key}"
            if key in environ:
                separator = "; " if name == "cookie" else ","
                value = environ[key] + separator + value
        environ[key] = value
    return environ


def signed_in(environ: WSGIEnvironment) -> bool:
    """Whether a request's headers hold a researcher's session or API token."""
    from django.contrib.sessions.backends.db import SessionStore
    from rest_framework.exceptions import APIException
    from rest_framework.request import Request
    from rest_framework.views import APIView

    close_old_connections()
    request = WSGIRequest(environ | {"REQUEST_METHOD": "GET", "wsgi.input": io.BytesIO()})
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if auth.get_user(request).is_active:
        return True
    try:
        return Request(request, authenticators=APIView().get_authenticators()).user.is_active
    except APIException:
        return False


application = Gateway(django_application)
