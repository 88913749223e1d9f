"""The production web server, with Celery workers beside it."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec

from django.conf import settings
from django.db import connections

from partwise.errors import Refused
from partwise.processes import python_command


def prepare_address(host: str, port: int) -> None:
    """Refuse a port that is in use, and let links name this port unless PARTWISE_URL says otherwise."""
    # Granian shares a port with any other Granian, so a second server would silently get half of the requests.
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from error
    if not os.environ.get("PARTWISE_URL"):
        settings.PARTWISE_URL = os.environ["PARTWISE_URL"] = f"http://127.0.0.1:{port}"


def serve(host: str, port: int, *, worker: bool, processes: int, announce: Callable[[], None]) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    server = Granian(
        "partwise.gateway:application",
        address=str(socket.getaddrinfo(host, port)[0][4][0]),
        port=port,
        interface=Interfaces.RSGI,
        websockets=False,
        http=HTTPModes.http1,
        workers=processes,
        backlog=4096,
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        workers_kill_timeout=10,
        log_level=LogLevels.error,
    )
    connections.close_all()  # This process only supervises.
    allow_many_connections()
    server.on_startup(threading.Thread(target=announce_when_up, args=(host, port, announce), daemon=True).start)
    stopping = threading.Event()
    # Training has a worker of its own, so that no import or payment waits behind a fold.
    for queue in ["default", *["training"] * bool(find_spec("torch"))] if worker else []:
        threading.Thread(target=keep_worker, args=(queue, stopping)).start()
    try:
        server.serve()
    finally:
        stopping.set()


def allow_many_connections() -> None:
    """Each connection is an open file, and many systems start a program with room for only 256 or 1,024."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536) if hard > 0 else 10_240), hard))


def announce_when_up(host: str, port: int, announce: Callable[[], None]) -> None:
    while True:
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            time.sleep(0.05)
        else:
            return announce()


def keep_worker(queue: str, stopping: threading.Event) -> None:
    """Run a worker until the server stops, and start another if it dies."""
    while not stopping.wait(0.5):
        command = python_command("partwise", "worker", "--queue", queue, "--supervised")
        with subprocess.Popen(**command, stdin=subprocess.PIPE) as worker:
            while worker.poll() is None and not stopping.wait(0.5):
                pass
            worker.terminate()
            try:
                worker.wait(5)
            except subprocess.TimeoutExpired:
                worker.kill()  # Its job resumes at the next start.
