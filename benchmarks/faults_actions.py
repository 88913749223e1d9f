"""A researcher's actions, killed at one of their statements. This runs in the installation's own processes."""

import os
import random
import secrets
import signal
import zipfile
from itertools import count
from unittest import mock

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from annotation.people import erasure
from corpora.models import Corpus
from corpora.readers.files import Source
from partwise.backup import restoring
from partwise.database import bring_up_to_date
from partwise.heavy import pieces
from results.datasets import content, freezing
from results.importing import adding
from results.importing.annotations import import_annotations
from tests.deployment.store_busy import STORED_BUSY
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study

TEXTS, PARTS = 30, 3
PROTOCOL = "{title: Moods, checks: {count: 0}, questions: [{key: mood, type: single, label: Mood, options: [a, b]}]}"


def statements_of(action, kill_at=None):
    """Does the action, and counts its statements."""
    numbers = count()

    def watch(execute, *arguments):
        if next(numbers) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(*arguments)

    with connection.execute_wrapper(watch):
        action()
    return next(numbers)


def kill_during(action, statement):
    """In a child process. Returns False if the action ended before that statement."""
    connection.close()
    if (child := os.fork()) == 0:
        statements_of(action, statement)
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), code
    return code != 0


def cut_short(prepare, seed):
    """`prepare` returns an action, and a look at what it changes. A twin shows what is right before and after."""
    # Small pieces give a small action as many commits as a large one has.
    pieces.ROWS = adding.CHUNK_ROWS = 20
    rng, was_killed = random.Random(seed), False
    action, look = prepare()
    before, statements, after = look(), statements_of(action), look()
    assert before != after
    while not was_killed:
        action, look = prepare()
        was_killed = kill_during(action, rng.randrange(statements))
        if look() == before:
            action()
        assert look() == after, "half done"


def import_of_texts():
    name = secrets.token_hex(6)

    def look():
        corpora = Corpus.objects.filter(name=name)
        return [sorted(corpus.texts.values_list("key", "parts")) for corpus in corpora]

    return lambda: make_corpus([PARTS] * 4 * TEXTS, name=name), look


def new_study():
    slug = f"s{secrets.token_hex(6)}"
    return make_study(protocol=PROTOCOL, slug=slug, corpus=make_corpus([PARTS] * TEXTS, name=slug))


def bring_answers(study):
    rows = [f"t{text},{part + 1},{name},a" for name in ("ann", "bo") for text in range(TEXTS) for part in range(PARTS)]
    import_annotations(Source("a.csv", "\n".join(["text_id,part,annotator,mood", *rows]).encode()), study.slug)


def look_at(study):
    tables = [exported_rows(study), *map(content.rows, study.datasets.all())]
    answers = [sorted((row["annotator"], row["text_id"], row["part"]) for row in rows) for rows in tables]
    return answers, sorted(study.annotators.values_list("erased")), study.entries.count()


def import_of_answers():
    study = new_study()
    return lambda: bring_answers(study), lambda: look_at(study)


def erasing():
    study = new_study()
    bring_answers(study)
    freezing.freeze(study)
    ann = study.annotators.get(pseudonym="ann")
    return lambda: erasure.erase(ann, answers=True), lambda: look_at(study)


def restore_as_released():
    """The stored installation of 0.1.0, left unmigrated."""
    with (
        zipfile.ZipFile(STORED_BUSY / "0.1.0.zip") as stored,
        mock.patch.object(restoring, "upgrade"),
        mock.patch.object(restoring, "fail_unfinished_jobs"),
    ):
        restoring.restore(stored.open("backup.zip"))


def count_migrating():
    restore_as_released()
    print(statements_of(bring_up_to_date))


def cut_migration_short(statement):
    def look():
        return set(MigrationRecorder(connection).applied_migrations()), connection.introspection.table_names()

    before = look()
    assert kill_during(bring_up_to_date, statement)
    assert look() == before, "half migrated"
