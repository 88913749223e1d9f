import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.models import COUNTED, Annotator, Answer, Assignment
from annotation.review import decisions
from annotation.work import seats
from recruiting.prolific import arrivals
from recruiting.prolific.calls import client
from recruiting.prolific.models import Listing, Submission
from recruiting.prolific.study import drafts
from tests import annotators, factories
from tests.recruiting.prolific.helpers import (
    PROTOCOL,
    assignment_of,
    at_once,
    entry_of,
    findings,
    pass_time,
    planned_round,
    poll,
    published_round,
    starter,
    visitor,
)

pytestmark = pytest.mark.django_db


def test_only_a_running_submission_of_this_study_gets_a_seat(prolific, round):
    real, ended = prolific.begin(), prolific.begin()
    ended["status"] = "RETURNED"
    wrong = [
        {"id": "f" * 24, "participant": "e" * 24},
        real | {"participant": "e" * 24},
        real | {"id": ".."},
        real | {"id": "{{%SESSION_ID%}}"},
        prolific.begin("another study"),
        ended,
    ]
    person = visitor(round, real)
    consent = person.arrive().filled(person.rng)
    for submission in wrong:
        stranger = visitor(round, submission, client=person.client)
        for page in (stranger.arrive(), stranger.fetch(stranger.link, consent)):
            assert (page.status, page.kind, page.code) == (200, "end", None)
    assert not Assignment.objects.exists() and not Submission.objects.exists()
    assert person.start().page.kind == "rate" and entry_of(round, person).status == "ACTIVE"


def test_a_submission_of_a_child_study_counts(prolific, round):
    submission = prolific.begin()
    submission.update(study_id="child", parent_study_id=prolific.study["id"])
    assert visitor(round, submission).start().page.kind == "rate"


def test_coming_back_does_not_ask_prolific(prolific, round):
    person, calls = starter(prolific, round), len(prolific.calls)
    assert visitor(round, person.submission).arrive().kind == "rate" and len(prolific.calls) == calls


def test_someone_who_declines_leaves_no_id(prolific, round):
    person = visitor(round, prolific.begin())
    declined = person.fetch(person.link, person.arrive().untouched() | {"decline": "1"})
    prolific.submit(person.submission, declined.code)
    poll(round)
    assert Submission.objects.get().outcome == "no_consent"
    assert not Annotator.objects.exists() and person.prolific_id not in str(list(Submission.objects.values()))


@pytest.mark.parametrize("how", ["down", 429, 503, 401])
def test_without_an_answer_people_work_and_are_verified_later(prolific, round, how):
    prolific.fail("GET", "^/submissions/", how)
    real = starter(prolific, round)
    idle, busy = (annotators.Annotator(round.entry_url).start() for _ in range(2))
    assert real.finish().code == busy.finish().code == round.codes["done"]
    assert prolific.count("GET", "^/submissions/") == 1 and entry_of(round, real).standing == "unconfirmed"
    poll(round)
    idle.finish()
    assert [each.session_id for each in Assignment.objects.filter(COUNTED)] == [real.session_id]
    assert round.seats.filter(taken=False).count() == 2 and Answer.objects.count() == 3
    assert [entry_of(round, each).standing for each in (real, idle, busy)] == ["payable", "unconfirmed", "unconfirmed"]
    assert findings(round).count("unknown_to_prolific") == 2
    decisions.undo(assignment_of(busy), None)
    poll(round)
    assert Assignment.objects.filter(COUNTED).count() == 2


def test_a_clock_that_is_set_back_does_not_prolong_an_outage(prolific, round):
    Listing.objects.update(down_until=timezone.now() + timedelta(hours=1))
    starter(prolific, round)
    assert prolific.count("GET", "^/submissions/") > 0


def test_nobody_is_turned_out_while_prolific_cannot_be_read(prolific, round):
    prolific.fail("GET", "^/submissions/", 403, times=10)
    person = starter(prolific, round)
    poll(round)
    assert (assignment_of(person).status, assignment_of(person).review) == ("active", "")
    assert Listing.objects.get().down_until <= timezone.now()


@pytest.mark.parametrize(("status", "ours"), [("RETURNED", "returned"), ("TIMED-OUT", "expired")])
@pytest.mark.parametrize("at_consent", [False, True])
def test_a_replacement_who_is_here_before_the_news_gets_the_seat(prolific, status, ours, at_consent):
    round = published_round(1)
    second = visitor(round, prolific.begin(prolific.study["id"]))
    second.arrive()
    first = visitor(round, prolific.begin(prolific.study["id"])).start()
    first.submission["status"] = status
    second.submit() if at_consent else second.start()
    assert (assignment_of(first).status, assignment_of(second).status) == (ours, "active")


def test_a_round_that_is_really_full_says_so(prolific):
    round = published_round(1)
    starter(prolific, round)
    assert visitor(round, prolific.begin(prolific.study["id"])).arrive().code == round.codes["no_seat"]


def test_a_preview_takes_no_seat_and_shows_only_the_example(prolific):
    hidden = ["practice=[{text: HIDDEN, expected: {mood: sad}, feedback: HIDDEN}]", "gold=[{parts: [{text: HIDDEN}]}]"]
    round = planned_round(settings=hidden)
    drafts.create_draft(round)
    person = annotators.Annotator(round.entry_url, session_id="0x7ke2mq91ab")
    pages = [person.arrive()]
    while person.page.kind != "end":
        pages.append(person.submit())
    assert [page.kind for page in pages] == ["consent", "instructions", "rate", "end"]
    assert f"{round.minutes} minutes" in pages[0].text and "An example sentence." in pages[2].text
    assert not any(page.markers or page.code or "HIDDEN" in page.text for page in pages)
    assert not Assignment.objects.exists()


@pytest.mark.parametrize("protocol", ["dreams", "dialogues", "events", PROTOCOL.replace("example:", "# example:")])
def test_any_protocol_can_be_previewed_to_its_end(protocol):
    round = factories.open_first_round(factories.make_study([1], protocol))
    person = annotators.Annotator(f"{round.entry_url}preview/").start()
    while person.page.kind != "end":
        assert not person.page.markers
        person.submit(subject="1")
    assert "This was a preview" in person.page.text and not Assignment.objects.exists()


def test_an_arrival_does_not_wait_for_a_slow_prolific(prolific, round, monkeypatch):
    monkeypatch.setattr(arrivals, "WAIT_SECONDS", 0.05)
    prolific.fail("GET", "^/submissions/", "late")
    assert starter(prolific, round).page.kind == "rate" and not Submission.objects.exists()


def test_in_a_rush_people_start_at_once_and_are_checked_at_the_next_poll(prolific, round):
    real, made_up = visitor(round, prolific.begin()), annotators.Annotator(round.entry_url)
    for person in (real, made_up):
        person.client.defaults["partwise.received"] = time.monotonic() - 2
        assert person.start().page.kind == "rate"
    assert not Submission.objects.exists()
    pass_time(10)
    poll(round)
    assert (assignment_of(real).review, assignment_of(made_up).review) == ("", "excluded")


def test_no_transaction_is_open_during_a_call_when_many_arrive_at_once(transactional_db, prolific, monkeypatch):
    attempt = client.Client.attempt

    def checked(*arguments):
        assert not connection.in_atomic_block
        return attempt(*arguments)

    monkeypatch.setattr(client.Client, "attempt", checked)
    round = published_round(3)
    people = [visitor(round, prolific.begin(prolific.study["id"])) for _ in range(6)]
    at_once(*[person.start for person in people], lambda: poll(round))
    poll(round)
    assert sorted(person.page.kind for person in people) == ["end"] * 3 + ["rate"] * 3
    assert Submission.objects.exclude(assignment=None).count() == 3 and not seats.has_free_seat(round)
