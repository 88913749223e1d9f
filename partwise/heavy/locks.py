"""Locks that outlast a transaction, and end with the process that holds them.

So whoever has one knows that any hidden rows of its scope were left behind, with no clock to trust.
"""

import hashlib
import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from django.core.files import locks
from django.core.signals import request_finished, request_started
from django.db import Error, connection
from django.dispatch import Signal, receiver

from partwise.errors import Refused

# A request has one of a few threads, which a long import must not use up.
REQUESTS_WAIT_SECONDS = 10.0
RETRY_SECONDS = 0.02


class Busy(Refused):
    pass


class Patience(threading.local):
    seconds = math.inf


patience = Patience()


@receiver([request_started, request_finished])
def set_patience(signal: Signal, **details: object) -> None:
    patience.seconds = REQUESTS_WAIT_SECONDS if signal is request_started else math.inf


@contextmanager
def exclusive(scope: str, *, wait: bool = True) -> Iterator[None]:
    """Annotators never take one of these. Raises Busy where it may wait no longer."""
    # Inside a transaction, this could be waiting for someone who is waiting for the transaction.
    may_wait = wait and not connection.in_atomic_block
    deadline = time.monotonic() + (patience.seconds if may_wait else 0)
    while True:
        with held(scope) as is_mine:
            if is_mine:
                yield
                return
        if time.monotonic() >= deadline:
            raise Busy("Another large change is under way here. Try again when it is over.")
        time.sleep(RETRY_SECONDS)


def held(scope: str) -> AbstractContextManager[bool]:
    digest = hashlib.sha256(scope.encode()).digest()[:8]
    if connection.vendor == "postgresql":
        return advisory_lock(int.from_bytes(digest, signed=True))
    return file_lock(digest.hex())


@contextmanager
def advisory_lock(key: int) -> Iterator[bool]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [key])
        (is_mine,) = cursor.fetchone()
    try:
        yield is_mine
    finally:
        if is_mine:
            # If the connection is lost, so is the lock.
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])


@contextmanager
def file_lock(name: str) -> Iterator[bool]:
    folder = Path(f"{connection.settings_dict['NAME']}-locks")
    folder.mkdir(exist_ok=True)
    with open(folder / name, "w") as file:
        yield locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)
