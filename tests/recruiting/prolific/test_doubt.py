"""Decisions and bonuses whose outcome Prolific leaves open."""

import pytest

from annotation.models import COUNTED, Assignment
from annotation.planning import rounds
from annotation.review import decisions as review
from partwise.errors import Refused
from recruiting.prolific.following import handover
from recruiting.prolific.models import Listing, Payout
from recruiting.prolific.paying import bonuses, decisions, settling
from tests.recruiting.prolific.helpers import (
    assignment_of,
    at_once,
    entry_of,
    findings,
    finisher,
    history_of,
    late_finisher,
    pass_time,
    pay,
    poll,
    prepare,
    published_round,
    run_jobs,
    starter,
    states,
)

pytestmark = pytest.mark.django_db
ROUND = "/admin/studies/study/rounds/1/"
BASE = f"{ROUND}prolific/"
PAY = "/pay/$"
REJECTION = {"action": "reject", "category": "LOW_EFFORT", "message": "Every answer was the same. " * 5}
RETURN = {"action": "return", "message": "Please return it."}


@pytest.fixture
def person(prolific, round):
    person = finisher(prolific, round)
    poll(round)
    person.number = entry_of(round, person).submission.pk
    person.address = f"{BASE}submissions/{person.number}/"
    return person


def payout_states():
    return [payout.state for payout in Payout.objects.order_by("pk")]


@pytest.mark.parametrize("slow", [False, True])
def test_one_bonus_on_prolific_settles_one_payout(prolific, round, person, admin_user, slow):
    prolific.slow_bonuses = slow
    prolific.fail("POST", PAY, 500)
    first = pay(prepare(round, "thanks", 50), admin_user)
    second = pay(prepare(round, "feedback", 50), admin_user)
    prolific.move_money()
    pass_time(60)
    poll(round)
    assert payout_states() == ["unclear", "paid"] and findings(round) == ["payout_in_doubt"]
    assert f"Paid the bonuses of payout {second.pk}," in history_of(round)
    assert f"Paid the bonuses of payout {first.pk}," not in history_of(round)
    settling.settle(first, paid=False)
    pay(prepare(round, "thanks", 50))
    prolific.move_money()
    poll(round)
    assert payout_states() == ["cancelled", "paid", "paid"] and prolific.earned(person.submission) == 100


def test_a_bonus_that_two_payouts_could_claim_settles_neither(prolific, round, person):
    prolific.fail("POST", PAY, 500)
    prolific.fail("POST", PAY, "lost")
    first, _ = pay(prepare(round, "thanks", 50)), pay(prepare(round, "feedback", 50))
    assert payout_states() == ["unclear", "unclear"] and "foreign_bonus" not in findings(round)
    pass_time(60)
    settling.settle(first, paid=False)
    assert payout_states() == ["cancelled", "paid"]


def test_an_earlier_bonus_from_prolifics_site_settles_nothing(prolific, round, person):
    person.submission["bonus_payments"].append(50)
    handover.refresh(round)
    prolific.fail("POST", PAY, 500)
    assert pay(prepare(round, "thanks", 50)).state == "unclear"


def test_of_a_payout_that_shows_in_part_only_the_rest_can_be_paid_again(prolific, round, person):
    other = finisher(prolific, round)
    prolific.fail("POST", PAY, 500)
    payout = pay(prepare(round, "thanks", 50))
    person.submission["bonus_payments"].append(50)
    pass_time(60)
    settling.settle(payout, paid=False)
    assert (payout.state, payout.amount) == ("paid", 50)
    pay(prepare(round, "thanks", 50))
    assert [prolific.earned(each.submission) for each in (person, other)] == [50, 50]


def test_a_payout_recorded_as_paid_that_prolific_does_not_show_is_a_disagreement(prolific, round, person):
    prolific.fail("POST", PAY, 500)
    payout = pay(prepare(round, "thanks", 50))
    pass_time(60)
    settling.settle(payout, paid=True)
    assert (payout.state, findings(round)) == ("paid", ["bonus_not_shown"])


@pytest.mark.parametrize(
    ("how", "times", "after_one_job"), [(429, 1, "paid"), (429, 4, "confirmed"), (401, 1, "confirmed")]
)
def test_a_payout_that_prolific_did_not_look_at_is_sent_again(prolific, round, person, how, times, after_one_job):
    prolific.fail("POST", PAY, how, times)
    assert pay(prepare(round, "thanks", 50)).state == after_one_job
    poll(round)
    assert payout_states() == ["paid"] and prolific.earned(person.submission) == 50


def test_a_payout_that_is_only_prepared_is_not_under_way(prolific, round, admin_client):
    late = late_finisher(prolific, round)
    poll(round)
    prepare(round, "reward")
    assert entry_of(round, late).standing == "prepared"
    assert "<b>0</b>payments under way" in admin_client.get(f"{BASE}payments/").text


def test_refresh_reads_bonuses_and_leaves_the_rest_to_the_job(prolific, round, admin_client, monkeypatch):
    monkeypatch.setattr(handover, "BONUS_READS", 2)
    for _ in range(3):
        finisher(prolific, round).submission["bonus_payments"].append(20)
    page = admin_client.post(f"{BASE}act/", {"action": "refresh", "payments": ""}, follow=True).text
    assert page.count("Has £0.20 in bonuses") == 2 and "bonuses of 1 more" in page
    run_jobs()
    assert findings(round) == ["foreign_bonus"] * 3


def test_the_notice_of_a_shortfall_goes_with_the_top_up(prolific, round, admin_client):
    finisher(prolific, round, minutes=14)
    finisher(prolific, round, minutes=14).submission["bonus_payments"].append(60)
    handover.refresh(round)
    payout = prepare(round, "top-up")
    assert payout.amount == 60
    assert "£0.60 short" in admin_client.get(ROUND).text
    pay(payout)
    assert "short of the promised" not in admin_client.get(ROUND).text


def test_a_return_request_that_gets_a_500_is_unknown_and_can_be_sent_again(prolific, round, person, admin_client):
    prolific.fail("POST", "request-return", 500)
    page = admin_client.post(person.address, RETURN).text
    assert "not known whether this happened" in page and "Please return it.</textarea>" in page
    assert "Asked to return" not in page and entry_of(round, person).standing == "in_doubt"
    with pytest.raises(Refused, match="cannot be approved"):
        handover.approve(round, [person.number])
    admin_client.post(person.address, RETURN)
    assert prolific.messages == [["Please return it."]] and states("return") == ["confirmed"]


def test_a_return_request_that_did_arrive_is_not_sent_again(prolific, round, person, admin_client):
    prolific.fail("POST", "request-return", "lost")
    prolific.fail("GET", "^/submissions/", 503, times=2)
    pages = [admin_client.post(person.address, RETURN, follow=True).text for _ in range(3)]
    assert "not known" in pages[0] and "Nothing was sent" in pages[1] and "has asked them" in pages[2]
    assert len(prolific.messages) == history_of(round).count("Asked for the return") == 1


def test_double_clicks_send_one_message(transactional_db, prolific):
    round = published_round()
    number = entry_of(round, finisher(prolific, round)).submission.pk
    poll(round)
    at_once(*[lambda: decisions.request_return(round, number, "Please return it.")] * 4)
    assert len(prolific.messages) == 1


def test_a_rejection_stands_even_if_prolific_cannot_be_read_afterwards(prolific, round, person, admin_client):
    review.exclude(assignment_of(person), "Keyboard mashing", None)
    prolific.fail("GET", "", 503, times=9)
    assert "The submission is rejected." in admin_client.post(person.address, REJECTION, follow=True).text
    assert entry_of(round, person).standing == "rejected"
    assert f"Rejected submission {person.number} as LOW_EFFORT." in history_of(round)


@pytest.mark.parametrize(("how", "standing", "state"), [("lost", "rejected", "confirmed"), (500, "decide", "refused")])
def test_a_poll_settles_a_rejection_in_doubt(prolific, round, person, admin_client, how, standing, state):
    review.exclude(assignment_of(person), "Keyboard mashing", None)
    prolific.fail("POST", "transition", how)
    prolific.fail("GET", "", 503)
    admin_client.post(person.address, REJECTION)
    assert findings(round) == ["decision_in_doubt"]
    pass_time(5)
    poll(round)
    assert entry_of(round, person).standing == standing
    listed = admin_client.get(f"/api/v1/rounds/{round.pk}/prolific/actions/").json()["results"][-1]
    assert listed["state"] == state and listed["words"] in history_of(round)


def test_an_approval_that_gets_a_500_is_sent_again(prolific, round, person):
    prolific.fail("POST", "transition", 500)
    handover.approve(round, [person.number])
    run_jobs()
    assert entry_of(round, person).standing == "in_doubt"
    poll(round)
    assert (states("approve"), prolific.earned(person.submission)) == (["confirmed"], 150)


def test_a_stale_list_of_finishers_approves_nobody_who_now_needs_a_decision(prolific, round, person, admin_client):
    assert 'name="only_payable"' in admin_client.get(f"{BASE}payments/").text
    review.exclude(assignment_of(person), "Keyboard mashing", None)
    admin_client.post(f"{BASE}approve/", {"submissions": person.number, "only_payable": "true"})
    assert not states("approve")


@pytest.mark.parametrize("where", ["here", "on Prolific"])
def test_a_late_finisher_who_had_a_bonus_and_then_submits_is_asked_to_return(prolific, round, admin_client, where):
    late = late_finisher(prolific, round)
    poll(round)
    if where == "here":
        pay(prepare(round, "reward"))
    else:
        late.submission["bonus_payments"].append(150)
    rounds.close_round(round)
    run_jobs()
    assert Listing.objects.get().due_at is not None
    prolific.submit(late.submission, round.codes["done"])
    poll(round)
    entry = entry_of(round, late)
    assert entry.standing == "decide"
    with pytest.raises(Refused, match="none was"):
        handover.approve(round, [entry.submission.pk])
    for address in (ROUND, f"{BASE}payments/", f"{BASE}submissions/{entry.submission.pk}/"):
        assert "approves it by itself 21 days" in admin_client.get(address).text
    decisions.request_return(round, entry.submission.pk, "You have been paid by a bonus.")
    late.submission["status"] = "RETURNED"
    poll(round)
    assert (entry_of(round, late).standing, prolific.earned(late.submission)) == ("paid", 150)
    assert Assignment.objects.filter(COUNTED).count() == 1 and not bonuses.propose(round, "reward").people


def test_a_bonus_that_no_poll_has_seen_stops_an_approval_until_it_is_allowed_for(prolific, round, person):
    person.submission["bonus_payments"].append(150)
    handover.approve(round, [person.number])
    run_jobs()
    assert (entry_of(round, person).standing, prolific.earned(person.submission)) == ("decide", 150)
    handover.approve(round, [person.number], despite_bonus=True)
    run_jobs()
    assert (states("approve"), prolific.earned(person.submission)) == (["refused", "confirmed"], 300)


def test_someone_whom_prolific_knows_after_all_gets_their_work_back(prolific, round):
    prolific.fail("GET", "^/submissions/", 503)
    person = starter(prolific, round)
    person.finish()
    del prolific.submissions[person.session_id]
    poll(round)
    assert not Assignment.objects.filter(COUNTED).exists()
    prolific.submissions[person.session_id] = person.submission
    poll(round)
    assert Assignment.objects.filter(COUNTED).count() == 1 and entry_of(round, person).standing == "payable"
