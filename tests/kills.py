"""Killing an action at each of its commits in turn, without a process of its own."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

from django.apps import apps
from django.db import connection, transaction

from partwise.heavy import pieces
from partwise.heavy.sweeping import run_sweeping
from partwise.progress import quietly


class Killed(BaseException):
    """No `except Exception` tidies up after it, as nothing does after SIGKILL."""


@contextmanager
def at_each_commit(before=None, after=None):
    """Calls these around each commit of an outermost transaction inside. If `before` raises, it is undone."""
    depth, leave = len(connection.atomic_blocks), transaction.Atomic.__exit__
    is_calling = False

    def exit(self, kind, error, traceback):
        nonlocal is_calling
        is_outermost = len(connection.atomic_blocks) == depth + 1 and self.savepoint
        if kind or is_calling or not is_outermost:
            return leave(self, kind, error, traceback)
        try:
            if before:
                before()
        except BaseException as raised:
            leave(self, type(raised), raised, None)
            raise
        leave(self, None, None, None)
        if after:
            is_calling = True
            after()
            is_calling = False

    with mock.patch.object(transaction.Atomic, "__exit__", exit):
        yield


def survives(action, commits):
    """Runs the action, and lets only so many of its transactions commit."""
    made = count()

    def kill():
        if next(made) >= commits:
            raise Killed

    try:
        with at_each_commit(kill):
            action()
    except Killed:
        return False
    return True


def row_counts():
    return {model._meta.label: model._base_manager.count() for model in apps.get_models()}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def check_all_or_nothing(action, look, rows=3):
    """After any kill, `look()` gives what it gave before or gives after, and sweeping leaves no row over.

    What a kill has prevented can be done again at once. Returns how many kills left hidden rows behind.
    """
    with mock.patch.object(pieces, "ROWS", rows):
        before = look(), row_counts()
        with undone():
            action()
            after = look(), row_counts()
        assert before[0] != after[0]
        untidy = 0
        for commits in count():
            with undone():
                if survives(action, commits):
                    return untidy
                seen = look()
                expected = before if seen == before[0] else after
                assert seen == expected[0], f"half done after {commits} commits"
                untidy += row_counts() != expected[1]
                if expected is before and commits % 2:
                    action()
                    expected = after
                else:
                    run_sweeping(quietly)
                assert (look(), row_counts()) == expected
