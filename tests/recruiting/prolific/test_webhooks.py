import random

import pytest

from partwise.errors import Refused
from partwise.jobs.models import Job
from recruiting.prolific.calls import records
from recruiting.prolific.calls.client import Client
from recruiting.prolific.following import handover, webhooks
from recruiting.prolific.models import Submission
from recruiting.prolific.readings import tracking
from tests.recruiting.prolific.helpers import assignment_of, entry_of, run_jobs, starter
from tests.recruiting.prolific.stand_in import WORKSPACE


@pytest.fixture
def deliver(client, round):
    webhooks.subscribe(round)
    address = f"/prolific/events/{WORKSPACE}/"
    client.handler.enforce_csrf_checks = True
    return lambda body, headers: client.post(address, body, "application/json", headers=headers).status_code


@pytest.mark.parametrize("existing", [None, "another tool's secret"])
def test_subscribing_keeps_an_existing_secret_and_can_be_repeated(prolific, round, existing):
    prolific.secret = existing
    prolific.fail("GET", "secrets", 500)
    with pytest.raises(Refused):
        webhooks.subscribe(round)
    webhooks.subscribe(round)
    webhooks.subscribe(round)
    assert prolific.count("POST", "secrets") == (existing is None)
    assert [each["is_enabled"] for each in prolific.subscriptions.values()] == [True, True]


def test_a_server_without_https_is_not_subscribed(prolific, round, settings):
    settings.PARTWISE_URL = "http://study.example.org"
    with pytest.raises(Refused, match="https"):
        webhooks.subscribe(round)


def test_a_return_frees_the_seat_at_once_if_the_event_is_signed(prolific, round, deliver):
    person = starter(prolific, round)
    person.submission["status"] = "RETURNED"
    body, headers = prolific.event(person.submission)
    assert deliver(body, {}) == deliver(body + b" ", headers) == 403
    assert deliver(body, headers | {"X-Prolific-Request-Timestamp": "1"}) == 403
    prolific.fail("GET", "^/submissions/", "down")
    assert deliver(body, headers) == 503 and assignment_of(person).status == "active"
    assert deliver(body, headers) == 204 and assignment_of(person).status == "returned"
    assert not round.seats.filter(taken=True).exists()


def test_an_approval_that_waited_goes_out_when_the_submission_is_reported(prolific, round, deliver):
    person = starter(prolific, round)
    code = person.finish().code
    handover.approve(round, [Submission.objects.get().pk])
    run_jobs()
    prolific.submit(person.submission, code)
    deliver(*prolific.event(person.submission))
    run_jobs()
    assert prolific.earned(person.submission) == 150


def test_repeated_and_reordered_events_do_no_harm(prolific, round, deliver):
    person, events = starter(prolific, round), []
    for status in ("ACTIVE", "TIMED_OUT", "RETURNED", "APPROVED"):
        events += [prolific.event(person.submission | {"status": status})] * 2
    random.Random(1).shuffle(events)
    assert {deliver(*event) for event in events} == {204}
    assert (assignment_of(person).status, Submission.objects.get().status) == ("active", "ACTIVE")


def test_an_older_reading_does_not_undo_a_newer_one(prolific, round):
    person = starter(prolific, round)
    older = records.read_one(Client(), person.session_id)
    person.submission["status"] = "RETURNED"
    tracking.store(round, [records.read_one(Client(), person.session_id)])
    tracking.store(round, [older])
    assert entry_of(round, person).status == "RETURNED"


def test_events_about_other_things_are_acknowledged(prolific, round, deliver):
    run_jobs()
    others = [
        prolific.event(prolific.begin("another study")),
        prolific.event({"id": "gone", "participant": "", "status": ""}),
    ]
    others += [prolific.signed(event) for event in ([], {}, {"event_type": "new.kind", "resource_id": "x"})]
    assert {deliver(*event) for event in others} == {204}
    assert not Submission.objects.exists() and not Job.objects.filter(state="queued").exists()
    deliver(*prolific.signed({"event_type": "study.status.change", "resource_id": prolific.study["id"]}))
    assert Job.objects.filter(state="queued").count() == 1


@pytest.mark.parametrize("wrapped", [True, False])
def test_either_shape_of_answer_subscribes_once_and_leaves_nothing_behind(prolific, round, admin_client, wrapped):
    prolific.wraps_subscriptions = wrapped
    prolific.subscribe(event_type="submission.status.change", target_url="https://another.example.org/")
    prolific.fail("POST", "subscriptions/$", "lost")
    prolific.fail("POST", "subscriptions/.+", 500)
    address = "/admin/studies/study/rounds/1/prolific/act/"
    pages = [admin_client.post(address, {"action": "webhooks"}, follow=True).text for _ in range(4)]
    assert ["Webhooks are on" in page for page in pages] == [False, False, True, True]
    assert [each["is_enabled"] for each in prolific.subscriptions.values()] == [False, True, True]
