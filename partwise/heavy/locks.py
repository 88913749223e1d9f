"""Locks that outlast a transaction, and end with the process that holds them.

So whoever has one knows that any hidden rows of its scope were left behind, with no clock to trust.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from django.core.files import locks
from django.db import Error, connection

from partwise.errors import Refused


class Busy(Refused):
    pass


@contextmanager
def exclusive(scope: str, *, wait: bool = True) -> Iterator[None]:
    """Annotators never take one of these. Raises Busy where it may not wait."""
    # Inside a transaction, this could be waiting for someone who is waiting for the transaction.
    with held(scope, wait and not connection.in_atomic_block) as is_mine:
        if not is_mine:
            raise Busy("Another large change is under way here. Try again when it is over.")
        yield


def held(scope: str, wait: bool) -> AbstractContextManager[bool]:
    digest = hashlib.sha256(scope.encode()).digest()[:8]
    if connection.vendor == "postgresql":
        return advisory_lock(int.from_bytes(digest, signed=True), wait)
    return file_lock(digest.hex(), wait)


@contextmanager
def advisory_lock(key: int, wait: bool) -> Iterator[bool]:
    with connection.cursor() as cursor:
        if wait:
            cursor.execute("SELECT true FROM pg_advisory_lock(%s)", [key])
        else:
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
def file_lock(name: str, wait: bool) -> Iterator[bool]:
    folder = Path(f"{connection.settings_dict['NAME']}-locks")
    folder.mkdir(exist_ok=True)
    with open(folder / name, "w") as file:
        yield locks.lock(file, locks.LOCK_EX if wait else locks.LOCK_EX | locks.LOCK_NB)
