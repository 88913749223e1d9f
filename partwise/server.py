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
from partwise.processes import start_partwise


def prepare_address(host: str, port: int) -> None:
    """Refuse a port that is in use, and let links name it unless PARTWISE_URL says otherwise."""
    # Granian shares a port with any other Granian, which would silently get half of the requests.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        remedy = "Choose another with --port."
        raise Refused(f"Cannot listen on {host}:{port}: {error}. {remedy}") from error
    if not os.environ.get("PARTWISE_URL"):
        settings.PARTWISE_URL = os.environ["PARTWISE_URL"] = f"http://127.0.0.1:{port}"


def serve(
    host: str, port: int, *, worker: bool, processes: int, announce: Callable[[], None]
) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    # Granian takes no host names.
    *_, socket_address = socket.getaddrinfo(host, port)[0]
    server = Granian(
        "partwise.gateway:application",
        address=str(socket_address[0]),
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
    announcer = threading.Thread(target=announce_when_up, args=(host, port, announce), daemon=True)
    server.on_startup(announcer.start)
    stopping = threading.Event()
    if worker:
        for queue in queues_to_work_on():
            threading.Thread(target=keep_worker, args=(queue, stopping)).start()
    try:
        server.serve()
    finally:
        stopping.set()


def queues_to_work_on() -> list[str]:
    """Training has a worker of its own, so that no import or payment waits behind a fold."""
    return ["default", "training"] if find_spec("torch") else ["default"]


def allow_many_connections() -> None:
    """Each connection is an open file, and many systems start a program with room for 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS calls the hard limit infinite, and refuses more than this.
        wanted = min(hard, 65_536) if hard > 0 else 10_240
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def announce_when_up(host: str, port: int, announce: Callable[[], None]) -> None:
    while True:
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            time.sleep(0.05)
        else:
            announce()
            return


def keep_worker(queue: str, stopping: threading.Event) -> None:
    """Run a worker until the server stops, and start another if it dies."""
    while not stopping.wait(0.5):
        with start_partwise("worker", "--queue", queue, "--supervised") as worker:
            while worker.poll() is None and not stopping.wait(0.5):
                pass
            worker.terminate()
            try:
                worker.wait(5)
            except subprocess.TimeoutExpired:
                worker.kill()  # Its job resumes at the next start.
