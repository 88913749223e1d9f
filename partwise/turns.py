"""Taking turns at SQLite's one write lock.

SQLite has no queue: a writer that finds it taken sleeps and tries again, which left a third of the
cores idle in the benchmark of steps. The system hands a lock on a file straight to the next.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files import locks
from django.db import DEFAULT_DB_ALIAS, connections

# A turn saves time and guards nothing. Behind a writer that is stuck, the waits would add up.
PATIENCE_SECONDS = 0.5

in_this_process = threading.Lock()


@contextmanager
def turn() -> Iterator[None]:
    """Around one short write of an annotator's. Other writers need none."""
    connection = connections[DEFAULT_DB_ALIAS]
    is_needed = connection.vendor == "sqlite" and not connection.in_atomic_block
    if not is_needed or not in_this_process.acquire(timeout=PATIENCE_SECONDS):
        yield
        return
    try:
        with open(f"{connection.settings_dict['NAME']}-turn", "ab", 0) as file:
            locks.lock(file, locks.LOCK_EX)
            yield
    finally:
        in_this_process.release()
