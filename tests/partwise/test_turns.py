import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from partwise import turns

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has a queue of its own")


def write(done):
    with turns.turn():
        done.set()


def test_a_writer_waits_for_the_one_before(transactional_db, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 60)
    done = threading.Event()
    with ThreadPoolExecutor(1) as thread, turns.turn():
        thread.submit(write, done)
        assert not done.wait(0.1)
    assert done.is_set()


def test_a_writer_goes_past_one_that_is_stuck(transactional_db):
    done = threading.Event()
    with ThreadPoolExecutor(1) as thread, turns.turn():
        thread.submit(write, done)
        assert done.wait(30)


def test_a_failed_write_gives_up_its_turn(transactional_db):
    with pytest.raises(ZeroDivisionError), turns.turn():
        raise ZeroDivisionError
    assert not turns.in_this_process.locked()
