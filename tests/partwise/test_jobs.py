import re
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from partwise.errors import Refused
from partwise.jobs import queue, recovery, runner, scheduler
from partwise.jobs.models import Job, Worker
from tests.services import ROOT, wait_until


def note(progress, path, wait_for=None):
    """Appends a line to a file, so that runs can be counted from outside."""
    with open(path, "a") as file:
        file.write("ran\n")
    while wait_for and not Path(wait_for).exists():
        progress(1, 2, "Waiting")
        time.sleep(0.02)
    return {"url": "/admin/"}


def fail(progress, refuse):
    raise Refused("Row 3 has no text.") if refuse else KeyError("secret")


def in_thread(job):
    thread = threading.Thread(target=lambda: (runner.run(job.pk), connection.close()))
    thread.start()
    return thread


def test_a_job_delivered_many_times_at_once_runs_once(transactional_db, tmp_path):
    job = queue.enqueue(note, {"path": str(tmp_path / "log")}, title="Note")
    for thread in [in_thread(job) for _ in range(6)]:
        thread.join()
    job.refresh_from_db()
    assert (job.state, job.attempts, (tmp_path / "log").read_text()) == ("done", 1, "ran\n")


def test_a_job_is_sent_only_once_it_is_committed(transactional_db, monkeypatch):
    sent = []
    monkeypatch.setattr(queue, "send", sent.append)
    with transaction.atomic():
        job = queue.enqueue(note, {}, title="Note")
        assert not sent
    assert sent == [job]


def test_a_key_admits_one_unfinished_job(db):
    first = queue.enqueue(fail, {"refuse": True}, title="Poll", key="poll")
    assert queue.enqueue(fail, {"refuse": True}, title="Poll", key="poll") == first
    runner.run(first.pk)
    assert queue.enqueue(fail, {"refuse": True}, title="Poll", key="poll") != first


@pytest.mark.parametrize(("refuse", "error"), [(True, "Row 3 has no text."), (False, "Unexpected KeyError.")])
def test_a_failure_is_recorded_in_plain_words(db, refuse, error):
    job = queue.enqueue(fail, {"refuse": refuse}, title="Fail")
    runner.run(job.pk)
    job.refresh_from_db()
    assert job.state == "failed" and job.error.startswith(error) and "secret" not in job.error


def no_space(progress):
    raise OperationalError("database or disk is full")


def test_a_job_that_meets_a_full_disk_is_left_for_another_attempt(db):
    job = queue.enqueue(no_space, {}, title="Import")
    with pytest.raises(OperationalError):
        runner.run(job.pk)
    assert Job.objects.get().state == "running"


def test_a_running_job_shows_progress_and_can_be_cancelled(transactional_db, tmp_path):
    job = queue.enqueue(note, {"path": str(tmp_path / "log"), "wait_for": str(tmp_path / "never")}, title="Wait")
    thread = in_thread(job)
    wait_until(Job.objects.filter(done=1, total=2, message="Waiting").exists)
    assert runner.busy.is_set()
    queue.cancel(job)
    thread.join()
    assert Job.objects.get().state == "cancelled" and not runner.busy.is_set()


def test_attempts_are_bounded_and_live_jobs_are_left_alone(db):
    old = timezone.now() - timedelta(minutes=5)
    for attempts, alive_at in [(1, old), (3, old), (1, timezone.now())]:
        Job.objects.create(state="running", attempts=attempts, alive_at=alive_at)
    recovery.recover()
    assert [job.state for job in Job.objects.order_by("pk")] == ["queued", "failed", "running"]


def test_a_job_that_died_before_the_clock_was_set_back_is_queued_again(db):
    Job.objects.create(state="running", attempts=1, alive_at=timezone.now() + timedelta(hours=1))
    recovery.recover()
    assert Job.objects.get().state == "queued"


@pytest.mark.parametrize(
    ("queues", "is_busy", "copies"),
    [(["default"], False, 1), (["default"], True, 0), (["training"], False, 0), ([], False, 0)],
)
def test_only_an_idle_worker_of_its_queue_sends_a_waiting_job_again(db, monkeypatch, queues, is_busy, copies):
    Job.objects.create(alive_at=timezone.now() - timedelta(minutes=5))
    sent = []
    monkeypatch.setattr(recovery, "send", sent.append)
    monkeypatch.setattr(runner.busy, "is_set", lambda: is_busy)
    for _ in range(2):
        scheduler.one_pass(queues)
    assert len(sent) == copies


def test_the_page_says_when_no_worker_is_running(admin_client, tmp_path):
    job = queue.enqueue(note, {"path": str(tmp_path / "log")}, title="Note")
    assert "No worker is running" in admin_client.get(job.get_absolute_url()).text
    Worker.objects.create(queue="default", alive_at=timezone.now())
    assert "No worker is running" not in admin_client.get(job.get_absolute_url()).text
    runner.run(job.pk)
    assert admin_client.get(job.get_absolute_url()).url == "/admin/"


@pytest.mark.parametrize("broker", ["embedded", "redis"])
def test_a_job_whose_worker_was_killed_is_resumed(broker, installation, request, tmp_path):
    installation.env["PARTWISE_JOB_STALE_SECONDS"] = "4"
    if broker == "redis":
        installation.env["REDIS_URL"] = request.getfixturevalue("redis").url
    log, go = tmp_path / "log", tmp_path / "go"
    installation.python(
        "from partwise.jobs.queue import enqueue; from tests.partwise.test_jobs import note;"
        f"enqueue(note, { {'path': str(log), 'wait_for': str(go)} }, title='Note')"
    )
    with installation.worker() as worker:
        wait_until(log.exists)
        worker.kill()
        go.touch()
        worker.start()
        wait_until(lambda: log.read_text() == "ran\nran\n")
    state = "from partwise.jobs.models import Job; print(*Job.objects.values_list('state', 'attempts').get())"
    assert installation.python(state) == "done 2"


def test_a_job_queued_while_redis_is_down_runs_when_it_is_back(installation, redis, tmp_path):
    installation.env |= {"PARTWISE_JOB_STALE_SECONDS": "2", "REDIS_URL": redis.url}
    redis.kill()
    installation.python(
        "from partwise.jobs.queue import enqueue; from tests.partwise.test_jobs import note;"
        f"enqueue(note, { {'path': str(tmp_path / 'log')} }, title='Note')"
    )
    redis.start()
    with installation.serve():
        wait_until((tmp_path / "log").exists)


def test_a_worker_takes_more_jobs_after_redis_died_during_one(installation, redis, tmp_path):
    installation.env |= {"PARTWISE_JOB_STALE_SECONDS": "3", "REDIS_URL": redis.url}
    log, go = tmp_path / "log", tmp_path / "go"
    start = "from partwise.jobs.queue import enqueue; from tests.partwise.test_jobs import note;"
    installation.python(f"{start} enqueue(note, { {'path': str(log), 'wait_for': str(go)} }, title='First')")
    with installation.worker() as worker:
        wait_until(log.exists)
        redis.kill()
        go.touch()
        installation.python(f"{start} enqueue(note, { {'path': str(tmp_path / 'next')} }, title='Second')")
        wait_until(lambda: "Couldn't ack" in worker.output())
        redis.start()
        wait_until((tmp_path / "next").exists)


def test_under_serve_no_job_waits_behind_training(installation, tmp_path):
    pytest.importorskip("torch")
    fold, other = tmp_path / "fold", tmp_path / "other"
    start = "from partwise.jobs.queue import enqueue; from tests.partwise.test_jobs import note; "
    with installation.serve("--processes", 1) as server:
        arguments = {"path": str(fold), "wait_for": str(other)}
        installation.python(f"{start}enqueue(note, {arguments}, title='Fold', queue='training')")
        wait_until(fold.exists)
        installation.python(f"{start}enqueue(note, { {'path': str(other)} }, title='Import')")
        wait_until(other.exists)
        assert "Traceback" not in server.output()


def test_every_job_of_the_product_has_a_name_that_leads_to_it(settings):
    packages = {path.partition(".")[0] for path in settings.JOBS.values()} | {"annotation", "api"}
    sources = [file.read_text() for package in packages for file in (ROOT / package).rglob("*.py")]
    queued = [name for source in sources for name in re.findall(r"enqueue\(\s*(?:\w+\.)?(\w+),", source)]
    assert sorted(queued) == sorted(import_string(path).__name__ for path in settings.JOBS.values())
