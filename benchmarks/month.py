"""A month of use on SQLite and the embedded broker, and the size of the data folder after it.

python -m benchmarks.month [--days 30] [--jobs 200]

Each day has an import, a simulated study, logins, and jobs that a real worker takes from the broker. Then all times
are moved back by a day, and the hourly work runs.
"""

import argparse
import os
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import django

from tests.services import Installation, wait_until


def nothing(progress):
    pass


def live_a_day(day, jobs):
    from django.conf import settings
    from django.contrib.sessions.backends.db import SessionStore
    from django.contrib.sessions.models import Session
    from django.db.models import F

    from benchmarks import month
    from partwise.jobs.models import UNFINISHED, Job
    from partwise.jobs.queue import enqueue
    from partwise.jobs.scheduler import call_all
    from tests.factories import make_corpus, make_study, simulated_study

    make_corpus([6] * 500)
    simulated_study(make_study([6] * 80, slug=f"day-{day}"))
    for _ in range(100):
        SessionStore().create()
    for _ in range(jobs):
        enqueue(month.nothing, {}, title="Nothing")
    wait_until(lambda: not Job.objects.filter(state__in=UNFINISHED).exists(), 600)
    Job.objects.update(finished_at=F("finished_at") - timedelta(days=1))
    Session.objects.update(expire_date=F("expire_date") - timedelta(days=1))
    call_all(settings.HOURLY)


def size_of_data(home, copy):
    """The database at its smallest, without jobs and sessions."""
    with closing(sqlite3.connect(home / "partwise.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(copy)])
    with closing(sqlite3.connect(copy)) as database:
        database.executescript("DELETE FROM jobs_job; DELETE FROM django_session; VACUUM")
    return copy.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=200, help="each day")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch, "home"))
        installation.run("migrate")
        os.environ.clear()
        os.environ |= installation.env | {"DJANGO_SETTINGS_MODULE": "partwise.settings"}
        django.setup()
        with installation.worker():
            for day in range(options.days):
                live_a_day(day, options.jobs)
            sizes = {file.name: file.stat().st_size for file in installation.home.rglob("*") if file.is_file()}
        data = size_of_data(installation.home, Path(scratch, "copy"))
    for name, size in sizes.items():
        if size:
            print(f"{name:<32}{size / 1e6:8.2f} MB")
    print(f"The folder has {sum(sizes.values()) / 1e6:.1f} MB, for {data / 1e6:.1f} MB of data.")


if __name__ == "__main__":
    main()
