"""A short run of `make faults`, on the suite's kind of database."""

import copy

import pytest
from django.db import connection

from benchmarks.faults import audit, run


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    home = tmp_path_factory.mktemp("faults")
    return run(home, connection.vendor, answers=900, annotators=4, processes=1, lease_minutes=0.1)


def test_every_promise_holds_under_every_fault(outcome):
    counts, people, stored = outcome
    assert counts["answers"] >= 900 and counts["server errors"] and counts["failed connections"]
    assert counts["requests doubled"] and counts["responses dropped"]
    assert {name: count for name, count in audit(people, stored).items() if count} == {}


@pytest.mark.parametrize(
    ("promise", "damage"),
    [
        ("answers lost or changed", lambda stored: stored["answers"].pop()),
        ("answers lost or changed", lambda stored: stored["answers"][0][3].update(effort=9)),
        ("answers doubled or invented", lambda stored: stored["answers"].append(stored["answers"][0])),
        ("seats shared", lambda stored: stored["assignments"].append(["x", stored["seats"][0][0], "active"])),
        ("seats stranded", lambda stored: stored["seats"].append([0, True])),
        ("finishers without their code", lambda stored: stored["codes"].update(link="OTHER")),
        ("answers lost or changed", lambda stored: stored["questionnaires"].pop()),
        ("rows changed by killed migrations", lambda stored: stored["migrated"][1].pop()),
        ("parts not exported as often as planned", lambda stored: stored["exported"].pop()),
        ("jobs failed or stuck", lambda stored: stored["jobs"].insert(0, "queued")),
    ],
)
def test_the_audit_notices_damage(outcome, promise, damage):
    _, people, stored = outcome
    damage(stored := copy.deepcopy(stored))
    assert audit(people, stored)[promise]
