"""A large round's submissions are stored and approved in short transactions."""

import pytest

from partwise.errors import Refused
from recruiting.prolific.calls import records
from recruiting.prolific.calls.client import Client
from recruiting.prolific.models import Kind, Submission
from recruiting.prolific.paying import approvals
from recruiting.prolific.readings import tracking
from tests.kills import at_each_commit, survives
from tests.recruiting.prolific.helpers import finisher, poll, published_round, states

pytestmark = pytest.mark.django_db


@pytest.fixture
def round(prolific, monkeypatch):
    monkeypatch.setattr(tracking, "RECORDS_AT_ONCE", 2)
    monkeypatch.setattr(approvals, "APPROVALS_AT_ONCE", 2)
    round = published_round(5)
    round.people = [finisher(prolific, round) for _ in range(5)]
    return round


def submissions(round):
    return list(round.submissions.order_by("pk").values_list("pk", flat=True))


def test_a_reading_that_was_cut_short_is_completed_by_the_next(prolific, round):
    news = records.read_all(Client(), prolific.study["id"])
    assert not survives(lambda: tracking.store(round, news), 1)
    assert round.submissions.filter(status=records.AWAITING).count() == 2
    assert tracking.store(round, news) == 3
    assert round.submissions.filter(status=records.AWAITING, assignment__isnull=False).count() == 5


def test_approving_again_after_a_kill_pays_everyone_once(prolific, round):
    poll(round)
    assert not survives(lambda: approvals.approve(round, submissions(round)), 1)
    assert approvals.approve(round, submissions(round) * 2) == 3
    poll(round)
    assert [prolific.earned(person.submission) for person in round.people] == [150] * 5


def test_one_who_cannot_be_approved_stops_all_or_else_the_message_says_how_many_were(round):
    poll(round)
    last = Submission.objects.filter(pk=submissions(round)[-1])
    last.update(status=records.RETURNED)
    with pytest.raises(Refused, match="so none was"):
        approvals.approve(round, submissions(round))
    assert states(Kind.APPROVE) == []

    last.update(status=records.AWAITING)
    with (
        at_each_commit(after=lambda: last.update(status=records.RETURNED)),
        pytest.raises(Refused, match="Only 4"),
    ):
        approvals.approve(round, submissions(round))
    assert len(states(Kind.APPROVE)) == 4
