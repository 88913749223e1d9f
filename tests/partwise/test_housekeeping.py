import os
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone
from kombu import Connection

from partwise.errors import Refused
from partwise.home import secret_key
from partwise.jobs.models import Job
from partwise.jobs.scheduler import call_all
from tests.factories import make_study
from training.models import Run


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def test_what_is_over_is_forgotten_and_the_rest_stays(db, settings):
    Job.objects.bulk_create([Job(title="old", state="done", finished_at=days_ago(31))] * 600)
    Job.objects.create(title="recent", state="failed", finished_at=days_ago(29))
    Job.objects.create(title="waiting", created_at=days_ago(90))
    of_a_run = Job.objects.create(title="of a run", state="failed", finished_at=days_ago(90))
    Run.objects.create(study=make_study(), recipe="lstm", settings={}, preparation=of_a_run)
    for key, days in {"ended": 1, "current": -1}.items():
        Session.objects.create(session_key=key, expire_date=days_ago(days))
    call_all(settings.HOURLY)
    assert sorted(Job.objects.values_list("title", flat=True)) == ["of a run", "recent", "waiting"]
    assert Session.objects.get().pk == "current"


def test_the_embedded_broker_keeps_only_undelivered_messages(db, settings, tmp_path):
    settings.BROKER_FILE = tmp_path / "broker.sqlite3"
    with Connection(f"sqla+sqlite:///{settings.BROKER_FILE}") as broker, broker.SimpleQueue("default") as waiting:
        for number in range(5):
            waiting.put([number, "x" * 100_000])
        for _ in range(4):
            waiting.get_nowait().ack()
        call_all(settings.HOURLY)
        assert settings.BROKER_FILE.stat().st_size < 200_000
        assert waiting.get_nowait().payload[0] == 4


def test_sqlites_log_shrinks_after_a_large_transaction(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL sees to its own log")
    log = f"{connection.settings_dict['NAME']}-wal"
    with transaction.atomic():
        Job.objects.create(message="x" * 12_000_000)
    assert os.path.getsize(log) > 12_000_000
    Job.objects.create()
    assert os.path.getsize(log) <= 5_000_000


def test_an_empty_secret_key_is_refused_by_its_name(tmp_path):
    (tmp_path / "secret-key").write_text("\n")
    with pytest.raises(Refused, match=f"{tmp_path}/secret-key is empty"):
        secret_key(tmp_path)
