"""Real workers and real processes, with MiniLM's real weights."""

import json
import multiprocessing
import os
import shutil
import signal
import zipfile
from contextlib import closing

import psycopg
import pytest
from django.core.management import call_command

from partwise.errors import Refused
from tests.factories import make_corpus, make_study, simulated_study
from tests.services import Installation, Process, wait_until
from tests.training import children
from tests.training.data import needs_torch
from training.engine.families import MINILM
from training.isolation import in_fresh_process

pytestmark = needs_torch
LENGTHS = [4, 5, 6] * 4
MAKE_STUDY = f"from tests.factories import *; simulated_study(make_study({LENGTHS}), capacity=24)"
TRAIN = ("train", "study", "--recipe", "lstm", "--set", "folds=2", "--set", "epochs=3", "--json")


@pytest.fixture
def embedded(db, cache):
    """A cache with the study's sentences. It spares each worker the seconds that importing transformers takes."""
    import torch

    from training.engine.recurrent.embeddings import embed_parts

    parts = [part for text in make_corpus(LENGTHS).texts.all() for part in text.parts]
    embed_parts(parts, "avg", MINILM, torch.device("cpu"), cache, lambda: None)
    return cache


def test_a_killed_worker_is_replaced_by_one_that_shares_no_disk_with_it(postgres, redis, embedded, tmp_path):
    shared = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "PARTWISE_JOB_STALE_SECONDS": "3"}
    desk, first, second = (Installation(tmp_path / name, **shared) for name in ("desk", "first", "second"))
    desk.python(MAKE_STUDY)
    for each in (first, second):
        shutil.copytree(embedded, each.home / "cache")
    two_jobs = ("--set", "test_ids=t0,t1,t2", "--set", "folds_per_job=1")
    command = desk.command(*TRAIN, *two_jobs, "--workers-only", "--output", tmp_path / "model.zip")
    with psycopg.connect(shared["DATABASE_URL"], autocommit=True) as database, Process(command, env=desk.env) as train:

        def folds():
            query = "SELECT state, attempts, f.finished_at FROM training_fold f JOIN jobs_job j ON j.id = job_id"
            return database.execute(f"{query} ORDER BY f.id").fetchall()

        with first.worker("--queue", "training") as worker:
            before = wait_until(lambda: [s for s, *_ in folds()][:2] == ["done", "running"] and folds(), 300)
            worker.kill()
        with second.worker("--queue", "training"):
            assert train.popen.wait(600) == 0, train.output()
        after = folds()
        results = json.loads(train.output().splitlines()[-1])
    assert after[0] == before[0]
    assert after[1][:2] == ("done", 2)
    assert results["test_texts"] == 3 and 0 <= results["metrics"]["macro_f1"] <= 1
    assert "model.safetensors" in zipfile.ZipFile(tmp_path / "model.zip").namelist()


def test_a_worker_on_the_embedded_broker_gives_the_same_result_as_the_command_alone(
    installation, embedded, work, capsys
):
    shutil.copytree(embedded, installation.home / "cache")
    installation.python(MAKE_STUDY)
    simulated_study(make_study(LENGTHS), capacity=24)
    call_command(*TRAIN)
    alone = json.loads(capsys.readouterr().out.splitlines()[-1])
    with installation.worker():
        by_worker = json.loads(installation.run(*TRAIN, "--workers-only").stdout.splitlines()[-1])
    assert by_worker["metrics"] == alone["metrics"]
    assert alone["versions"]["torch"] and alone["devices"]


def test_a_silent_process_can_still_be_cancelled():
    with closing(in_fresh_process(children.linger)) as messages:
        assert next(pid for pid in messages if pid) != os.getpid()
        assert next(messages) is None
    assert not multiprocessing.active_children()


def test_a_process_that_the_kernel_kills_gives_a_plain_message():
    with pytest.raises(Refused, match="ran out of memory"):
        for pid in in_fresh_process(children.linger):
            if pid:
                os.kill(pid, signal.SIGKILL)


def test_a_refusal_comes_back_from_the_process():
    with pytest.raises(Refused, match="Too little data"):
        list(in_fresh_process(children.refuse))
