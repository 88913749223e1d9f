"""Taking turns at SQLite's one write lock.

SQLite has no queue: a writer that finds it taken sleeps and tries again, which left a third of the
cores idle in the benchmark of steps. The system hands a lock on a file straight to the next.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files import locks
from django.db import DEFAULT_DB_ALIAS, connections

in_this_process = threading.Lock()


@contextmanager
def turn() -> Iterator[None]:
    """Around one short write of an annotator's. Other writers need none."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with in_this_process, open(f"{connection.settings_dict['NAME']}-turn", "ab", 0) as file:
        locks.lock(file, locks.LOCK_EX)
        yield
