import threading

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from corpora.deleting import delete_corpus
from corpora.models import Corpus, Text
from partwise.errors import Refused
from partwise.heavy.changes import changing, runs
from partwise.heavy.locks import exclusive
from partwise.heavy.models import Hidden
from partwise.heavy.pieces import ROWS
from partwise.heavy.sweeping import queue_sweeping, sweep
from partwise.jobs import runner
from partwise.jobs.models import Job
from tests.factories import make_corpus, make_study
from tests.kills import check_all_or_nothing, survives

pytestmark = pytest.mark.django_db


def names():
    return list(Corpus.objects.order_by("name").values_list("name", flat=True))


def insert(change, letters):
    return change.insert(Corpus, ["name", "kind"], [(letter, "event") for letter in letters], size=2)


def replace_x():
    with changing("test") as change:
        insert(change, "abcde")
        with change.commit():
            change.remove(Corpus, Corpus.objects.filter(name="x").values_list("pk", flat=True))


@given(st.sets(st.integers(1, 30)))
def test_runs_hold_exactly_their_ids_and_never_touch(ids):
    found = runs(ids)
    assert [number for first, last in found for number in range(first, last + 1)] == sorted(ids)
    assert len(found) == len({number for number in ids if number - 1 not in ids})


def test_postgresql_knows_a_tables_size_before_a_large_change_shows():
    if connection.vendor != "postgresql":
        pytest.skip("SQLite plans without statistics")
    with changing("test") as change:
        change.insert(Corpus, ["name", "kind"], [(str(number), "event") for number in range(ROWS + 1)])
        with change.commit(), connection.cursor() as cursor:
            cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'corpora_corpus'")
            assert cursor.fetchone() == (ROWS + 1,)


def test_inserted_rows_show_at_the_commit_and_rows_between_them_all_along():
    with changing("test") as change:
        ids = insert(change, "abc")
        Corpus.objects.create(name="between")
        ids += insert(change, "de")
        with change.commit():
            assert names() == ["between"]
    assert [Corpus.objects.get(pk=pk).name for pk in ids] == list("abcde")
    assert Corpus.objects.get(name="a").language == "en"
    assert not Hidden.objects.exists()


def test_a_change_is_all_or_nothing():
    make_corpus(name="x")
    assert check_all_or_nothing(replace_x, names) >= 4


def test_a_refusal_leaves_nothing_behind():
    with pytest.raises(Refused), changing("test") as change:
        insert(change, "abc")
        with change.commit():
            raise Refused("No.")
    assert not Corpus._base_manager.exists() and not Hidden.objects.exists()


def test_a_change_that_was_swept_does_not_commit():
    with pytest.raises(Refused, match="interrupted"), changing("test") as change:
        insert(change, "abc")
        sweep("test")
        insert(change, "d")
        with change.commit():
            pass
    assert names() == []


def test_the_scheduler_sweeps_only_when_nobody_has_the_lock():
    assert not survives(replace_x, 2)
    is_held, is_over = threading.Event(), threading.Event()

    def hold():
        with exclusive("test"):
            is_held.set()
            is_over.wait(30)
        connection.close()

    holder = threading.Thread(target=hold)
    holder.start()
    is_held.wait(30)
    queue_sweeping()
    with pytest.raises(Refused, match="under way"):
        replace_x()  # The test's own transaction keeps it from waiting.
    is_over.set()
    holder.join()
    assert (Job.objects.count(), Corpus._base_manager.count()) == (0, 4)
    queue_sweeping()
    runner.run(Job.objects.get().pk)
    assert not Corpus._base_manager.exists() and not Hidden.objects.exists()


def test_a_corpus_is_deleted_whole_and_its_name_is_free_at_once():
    corpus = make_corpus([1] * 4, name="x")
    assert check_all_or_nothing(lambda: delete_corpus(corpus), names) >= 4
    assert not survives(lambda: delete_corpus(corpus), 1)
    assert Corpus.objects.create(name="x").texts.count() == 0


def test_a_corpus_that_a_study_uses_stays():
    with pytest.raises(Refused, match="A study uses"):
        delete_corpus(make_study().corpus)
    assert Text.objects.count() == 3
