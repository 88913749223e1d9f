"""Fails each of Partwise's calls to Prolific in turn, and kills the process between any two of its transactions.

A point is told by the lines of Partwise that lead to it, so a call that has two callers is failed for both.
"""

import json
import sys
from collections import Counter
from contextlib import suppress

from django.db import connection
from requests import Response

from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.calls.client import Client, Unreachable
from recruiting.prolific.models import Action
from tests.recruiting.prolific.stand_in import No

READ_FAULTS = (500, 400)
# With "blind", nothing can be read for the rest of the step. A "late" call gets a 504, and acts after the step.
WRITE_FAULTS = (400, 429, 500, "500, blind", "lost", "lost, blind", "late", "killed before", "killed after")
HARMLESS_POSTS = ("/study-cost-calculator/", "/submissions/bonus-payments/")


class Killed(BaseException):
    """Nothing in Partwise catches it, and from then on neither the database nor Prolific can be reached."""


def way_here():
    """The frames of Partwise's Prolific code on the stack, innermost first."""
    frame, found = sys._getframe(), []
    while frame:
        if frame.f_globals.get("__name__", "").startswith("recruiting.prolific"):
            found.append(frame)
        frame = frame.f_back
    return found


def answer(status, body=None):
    response = Response()
    response.status_code, response._content = status, json.dumps(body or {}).encode()
    return response


class Saboteur:
    def __init__(self, prolific, monkeypatch, rng):
        self.prolific, self.rng, self.tried = prolific, rng, set()
        # Faults by the kind of action that they hit, and the actions that Prolific really carried out.
        self.hits, self.acted = Counter(), set()
        self.armed = self.dead = False
        self.outage, self.late = None, []
        monkeypatch.setattr(Client, "attempt", lambda *arguments: self.call(*arguments))

    def attempt(self, step, armed=True):
        """Run a step with at most one new fault. Returns whether it ran to its end."""
        self.armed, self.depth, done = armed, len(connection.savepoint_ids), False
        with connection.execute_wrapper(self.query), suppress(Refused, Killed):
            step()
            done = True
        self.armed, self.dead, self.outage = False, False, None
        while self.late:
            self.late.pop()()
        return done

    def choose(self, faults, kind):
        if not self.armed or not (frames := way_here()):
            return None
        point = (kind, *((frame.f_code.co_name, frame.f_lineno) for frame in frames))
        fresh = [fault for fault in faults if (point, fault) not in self.tried]
        if not fresh:
            return None
        fault, self.armed = self.rng.choice(fresh), False
        self.tried.add((point, fault))
        self.hits[kind, fault] += 1
        return fault

    def die(self):
        self.dead = True
        raise Killed

    def query(self, execute, sql, *arguments):
        """Dying inside a transaction leaves what dying just before it does."""
        is_outermost = len(connection.savepoint_ids) == self.depth
        writes = is_outermost and sql.startswith(("SAVEPOINT", "INSERT", "UPDATE", "DELETE"))
        if self.dead or (writes and self.choose(["killed"], "transaction")):
            self.die()
        return execute(sql, *arguments)

    def real(self, method, path, body, query):
        """The stand-in's answer, without the socket, which the other tests go through."""
        try:
            return answer(200, self.prolific.answer(method, path, query or {}, json.loads(json.dumps(body or {}))))
        except No as refusal:
            return answer(refusal.status, refusal.body)

    def call(self, client, method, path, *rest):
        if self.dead:
            self.die()
        if self.outage:
            return answer(self.outage)
        if method == "GET" or path in HARMLESS_POSTS:
            fault = self.choose(READ_FAULTS, "read")
            return answer(fault) if fault else self.real(method, path, *rest)
        [action] = [frame.f_locals["action"] for frame in way_here() if frame.f_code is lifecycle.send.__code__]
        assert Action.objects.get(pk=action.pk).state == "sent"

        def act():
            response = self.real(method, path, *rest)
            if response.ok:
                self.acted.add(action.pk)
            return response

        return self.spoil(act, self.choose(WRITE_FAULTS, action.kind))

    def spoil(self, act, fault):
        if fault is None:
            return act()
        self.outage = {429: 429, "500, blind": 503, "lost, blind": 503}.get(fault)
        if fault in ("lost", "lost, blind", "killed after"):
            act()
        if fault in ("killed before", "killed after"):
            self.die()
        if fault in ("lost", "lost, blind"):
            raise Unreachable("Prolific did not answer (ReadTimeout).")
        if fault == "late":
            self.late.append(act)
        return answer({"500, blind": 500, "late": 504}.get(fault, fault))
