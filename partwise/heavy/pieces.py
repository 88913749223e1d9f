"""Writing in short transactions, between which others get their turn."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import BinaryField, Model

ROWS = 4000
# A row with a binary field holds up to a few megabytes.
BINARY_ROWS = 2

# SQLite has no queue of writers. One that waits tries again every 25 ms or less at first, and every
# 100 ms after a quarter of a second. A shorter rest than that could pass it by, time after time.
WORK_SECONDS = 0.05
SHORT_REST = 0.026
LONG_REST = 0.11


class Pace(threading.local):
    # Spent in transactions since the last rest.
    worked = 0.0
    # It changes whenever another connection has written.
    data_version = 0


pace = Pace()


def rows_per_piece(model: type[Model]) -> int:
    is_binary = any(isinstance(field, BinaryField) for field in model._meta.fields)
    return BINARY_ROWS if is_binary else ROWS


@contextmanager
def piece() -> Iterator[None]:
    """One of many transactions in a row. Do any other work between them."""
    start = time.monotonic()
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        pace.worked += time.monotonic() - start
        if pace.worked >= WORK_SECONDS:
            rest()


def rest() -> None:
    time.sleep(SHORT_REST)
    with connection.cursor() as cursor:
        (data_version,) = cursor.execute("PRAGMA data_version").fetchone()
    others_write = data_version != pace.data_version
    if others_write or pace.worked > LONG_REST:
        time.sleep(LONG_REST - SHORT_REST)
    pace.worked, pace.data_version = 0, data_version
