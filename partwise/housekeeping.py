"""Deleting what is over, so that the data folder stays near the size of its data."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import ManyToOneRel, Model, QuerySet
from django.utils import timezone

from partwise.jobs.models import Job

KEEP_JOBS = timedelta(days=30)
ROWS_AT_ONCE = 500


def forget_jobs() -> None:
    """Those that another row refers to stay: a run's state is that of its jobs."""
    old = Job.objects.filter(finished_at__lt=timezone.now() - KEEP_JOBS)
    for relation in Job._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            name = relation.field.name
            referring = relation.field.model._base_manager.exclude(**{name: None})
            old = old.exclude(pk__in=referring.values(name))
    delete_gently(old.only("pk"))


def forget_sessions() -> None:
    delete_gently(Session.objects.filter(expire_date__lt=timezone.now()))


def delete_gently(rows: QuerySet[Model]) -> None:
    """In short transactions, since on SQLite annotators wait for each."""
    while keys := list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE]):
        rows.filter(pk__in=keys).delete()


def forget_messages() -> None:
    """The embedded broker only marks a message as delivered."""
    if settings.REDIS_URL or not settings.BROKER_FILE.exists():
        return
    with closing(sqlite3.connect(settings.BROKER_FILE, isolation_level=None)) as broker:
        has_table = broker.execute("PRAGMA table_info(kombu_message)").fetchall()
        if has_table and broker.execute("DELETE FROM kombu_message WHERE NOT visible").rowcount:
            broker.execute("VACUUM")
