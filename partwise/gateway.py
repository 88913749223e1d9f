"""What stands between the network and Django's few threads.

Granian sets no limit on a request body's size or time, and under WSGI a thread waits for the body: four idle
connections would stop a process. Here an event loop receives the whole body first, and sends the response.
"""

import asyncio
import io
import logging
import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.contrib import auth
from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections
from granian.rsgi.types import RSGIProtocolClosed, RSGIReadError

from partwise.processes import stop_after
from partwise.wsgi import application as django_application

Environ = dict[str, Any]

THREADS = 4
MAX_BODY_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 1_000_000_000
# A client has this long to send each megabyte, and to take each piece of a download.
PATIENCE_SECONDS = 60
# A response up to this size is handed over whole, which frees its thread however slowly it is read.
MAX_WHOLE_BYTES = 8_000_000
# Reports, exports and password checks are slow, so they have threads of their own and never hold up an answer.
RESEARCHERS_PATHS = ("/admin/", "/api/")

logger = logging.getLogger(__name__)


class TurnedAway(Exception):
    """Its arguments are a status and a message."""


class Gateway:
    def __init__(self, application: Callable[..., Any]) -> None:
        self.application = application
        self.annotators, self.researchers = ThreadPoolExecutor(THREADS), ThreadPoolExecutor(THREADS)

    def __rsgi_init__(self) -> None:
        if parent := multiprocessing.parent_process():
            stop_after(parent.join)

    async def __rsgi__(self, scope: Any, client: Any) -> None:
        environ, loop = environ_of(scope), asyncio.get_running_loop()
        with SpooledTemporaryFile(100_000, dir=str(settings.PARTWISE_HOME)) as body:
            try:
                if environ.get("CONTENT_LENGTH", "0") != "0" or "HTTP_TRANSFER_ENCODING" in environ:
                    await self.receive(environ, client, body)
            except TurnedAway as refusal:
                status, message = refusal.args
                return client.write_str(status, [("content-type", "text/plain"), ("connection", "close")], message)
            threads = self.researchers if scope.path.startswith(RESEARCHERS_PATHS) else self.annotators
            await loop.run_in_executor(threads, self.respond, environ | {"wsgi.input": body}, client, loop)

    async def receive(self, environ: Environ, client: Any, body: IO[bytes]) -> None:
        loop, reader = asyncio.get_running_loop(), client.reader()
        declared, size, limit, ended = int(environ.get("CONTENT_LENGTH", 0)), 0, MAX_BODY_BYTES, False
        try:
            async with asyncio.timeout(PATIENCE_SECONDS) as clock:
                while True:
                    if max(declared, size) > limit:
                        if limit == MAX_BODY_BYTES and await loop.run_in_executor(self.researchers, signed_in, environ):
                            limit = MAX_UPLOAD_BYTES
                            continue
                        advice = "Sign in to send more." if limit == MAX_BODY_BYTES else "Send it in several goes."
                        raise TurnedAway(413, f"The request is larger than {limit // 10**6:,} MB. {advice}\n")
                    if ended:
                        break
                    data, ended = await reader.read()
                    if (size + len(data)) // 10**6 > size // 10**6:
                        clock.reschedule(loop.time() + PATIENCE_SECONDS)
                    size += body.write(data)
            body.seek(0)
        except (TimeoutError, RSGIReadError):
            raise TurnedAway(408, "The request did not arrive in full. Try again.\n") from None
        except OSError as error:
            logger.error("Cannot keep an upload: %s", error)
            raise TurnedAway(507, "The server's disk is full.\n") from None
        environ["CONTENT_LENGTH"] = str(size)

    def respond(self, environ: Environ, client: Any, loop: asyncio.AbstractEventLoop) -> None:
        """One thread makes the whole response, since a streamed one reads from that thread's database connection."""
        started: list[Any] = []
        response = self.application(environ, lambda status, headers: started.extend([int(status[:3]), headers]))
        try:
            if getattr(response, "streaming", False) and float(response.get("Content-Length", "inf")) > MAX_WHOLE_BYTES:
                stream(response, client.writer(*started), loop)
            else:
                client.write_bytes(*started, b"".join(response))
        finally:
            if hasattr(response, "close"):
                response.close()


def stream(chunks: Iterable[bytes], writer: Any, loop: asyncio.AbstractEventLoop) -> None:
    async def send(data: bytes) -> None:
        await asyncio.wait_for(writer.write_bytes(data), PATIENCE_SECONDS)

    try:
        for data in gathered(chunks):
            asyncio.run_coroutine_threadsafe(send(data), loop).result(PATIENCE_SECONDS + 1)
    except BaseException as error:
        writer.abort()  # Half an export must not look like a whole one.
        if not isinstance(error, TimeoutError | RSGIProtocolClosed):
            raise


def gathered(chunks: Iterable[bytes]) -> Iterable[bytes]:
    """Each write crosses to the event loop and back, so small chunks are joined."""
    waiting = bytearray()
    for chunk in chunks:
        waiting += chunk
        if len(waiting) >= 2**16:
            yield bytes(waiting)
            waiting.clear()
    if waiting:
        yield bytes(waiting)


def environ_of(scope: Any) -> Environ:
    host, _, port = scope.server.rpartition(":")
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
        key = ("" if name in ("content-type", "content-length") else "HTTP_") + name.upper().replace("-", "_")
        repeated = key in environ and key.startswith("HTTP_")
        environ[key] = f"{environ[key]}{'; ' if name == 'cookie' else ','}{value}" if repeated else value
    return environ


def signed_in(environ: Environ) -> bool:
    """Whether a request's headers hold a researcher's session or API token."""
    from django.contrib.sessions.backends.db import SessionStore
    from rest_framework.exceptions import APIException
    from rest_framework.request import Request
    from rest_framework.settings import api_settings

    close_old_connections()
    request = WSGIRequest(environ | {"REQUEST_METHOD": "GET", "wsgi.input": io.BytesIO()})
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    classes: Sequence[Any] = api_settings.DEFAULT_AUTHENTICATION_CLASSES
    try:
        return (
            auth.get_user(request).is_active or Request(request, authenticators=[c() for c in classes]).user.is_active
        )
    except APIException:
        return False


application = Gateway(django_application)
