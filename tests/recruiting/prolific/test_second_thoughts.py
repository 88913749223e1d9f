"""Facts that change between a researcher's decision and the payment, and what the pages and the history then say."""

from unittest.mock import Mock

import pytest
from django.contrib.auth.models import User
from django.db import connection

from annotation import history, studies
from annotation.models import Round, Study
from annotation.people import erasure
from annotation.planning import rounds
from annotation.review import decisions as review
from corpora.models import Corpus
from partwise.errors import Refused
from recruiting.prolific.admin import notices
from recruiting.prolific.following import handover
from recruiting.prolific.models import Payout
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts, settling
from recruiting.prolific.study import drafts, spending
from tests.forms import Form, press
from tests.recruiting.prolific.helpers import (
    PROTOCOL,
    assignment_of,
    entry_of,
    findings,
    finisher,
    history_of,
    late_finisher,
    pass_time,
    pay,
    planned_round,
    poll,
    prepare,
    states,
)

pytestmark = pytest.mark.django_db
ROUND = "/admin/studies/study/rounds/1/"
BASE = f"{ROUND}prolific/"


@pytest.fixture
def late(prolific, round):
    person = late_finisher(prolific, round)
    poll(round)
    return person


@pytest.fixture
def overdue(prolific, round, late, admin_user):
    prolific.fail("POST", "/pay/$", 500)
    payout = pay(prepare(round, "reward"), admin_user)
    pass_time(60)
    payout.address = f"{BASE}payouts/{payout.pk}/"
    return payout


@pytest.fixture
def draft(prolific):
    drafts.create_draft(round := planned_round())
    return round


def author_of(round, words):
    return history.of_study(round.study).filter(message__contains=words).get().user


# Payouts


@pytest.mark.parametrize("change", ["returned", "excluded"])
def test_a_prepared_reward_is_not_paid_to_someone_who_now_needs_a_decision(prolific, round, late, change):
    payout = prepare(round, "reward")
    if change == "returned":
        late.submission["status"] = "RETURNED"
    else:
        review.exclude(assignment_of(late), "Keyboard mashing", None)
    assert "no longer owed the reward as a matter of course" in pay(payout).problem
    assert (entry_of(round, late).standing, prolific.earned(late.submission)) == ("decide", 0)
    decisions.set_owed(round, assignment_of(late).pk, True)
    assert pay(prepare(round, "reward")).state == "paid"


def test_a_prepared_top_up_is_not_paid_to_someone_who_has_since_been_rejected(prolific, round):
    person = finisher(prolific, round, minutes=14)
    poll(round)
    payout = prepare(round, "top-up")
    person.submission["status"] = "REJECTED"
    assert (pay(payout).state, prolific.earned(person.submission)) == ("cancelled", 0)


def test_a_bonus_of_ones_own_may_have_been_a_late_finishers_reward(prolific, round, late, admin_client):
    pay(prepare(round, "sorry that you timed out", 150))
    assert entry_of(round, late).standing == "decide" and not bonuses.propose(round, "reward").people
    decisions.set_owed(round, assignment_of(late).pk, True)
    assert entry_of(round, late).standing == "late"
    prolific.submit(late.submission, round.codes["done"])
    poll(round)
    entry = entry_of(round, late)
    assert entry.standing == "decide" and "would be paid twice" in admin_client.get(ROUND).text
    assert "under another name" in admin_client.get(f"{BASE}submissions/{entry.submission.pk}/").text


def test_a_bonus_on_prolifics_site_and_then_an_approval_is_reported_as_paid_twice(prolific, round, late):
    late.submission["bonus_payments"].append(150)
    late.submission["status"] = "APPROVED"
    poll(round)
    assert "paid_twice" in findings(round)


def test_those_who_do_not_fit_into_a_payout_are_not_passed_over_in_silence(prolific, round, admin_client, monkeypatch):
    monkeypatch.setattr(payouts, "MOST_LINES", 1)
    for _ in range(3):
        finisher(prolific, round)
    bonus = {"purpose": "thanks", "amount": "0.50"}
    assert "This payout leaves out 2 people" in admin_client.post(f"{BASE}payouts/", bonus, follow=True).text
    address, bonus = f"/api/v1/rounds/{round.pk}/prolific/payouts/", {"purpose": "thanks", "amount": 50}
    assert [admin_client.post(address, bonus, "application/json").json()["left_out"] for _ in range(2)] == [1, 0]


def test_bonuses_that_prolific_registers_without_an_id_are_refused(prolific, round, late):
    real = prolific.answer

    def without_id(method, path, *rest):
        return real(method, path, *rest) | ({"id": None} if "bonus-payments" in path else {})

    prolific.answer = without_id
    with pytest.raises(Refused, match="Nothing was paid"):
        prepare(round, "reward")
    assert not Payout.objects.exists()


@pytest.mark.parametrize(
    ("button", "yes", "state"),
    [("It was not paid", "Record it as not paid", "cancelled"), ("It was paid", "Record it as paid", "paid")],
)
def test_settling_a_payout_by_hand_asks_first(overdue, admin_client, button, yes, state):
    question = Form.at(admin_client, overdue.address, button).send()
    assert f"{yes.replace(' it ', ' this payout ')}?" in question.text and Payout.objects.get().state == "unclear"
    press(admin_client, question, yes)
    assert Payout.objects.get().state == state


def test_a_bonus_that_arrives_while_the_question_is_open_stays_paid(round, late, overdue, admin_client):
    question = Form.at(admin_client, overdue.address, "It was not paid").send()
    late.submission["bonus_payments"].append(150)
    poll(round)
    assert "has been settled meanwhile. Paid" in press(admin_client, question, "Record it as not paid").text
    assert not bonuses.propose(round, "reward").people


def test_an_erased_finisher_is_not_said_to_be_owed_nothing(round, late):
    erasure.erase(assignment_of(late).annotator, answers=True)
    assert [entry.standing for entry in ledger.entries(round)] == ["erased"]


# The history


def test_the_history_names_whoever_settled_a_payout(round, overdue):
    colleague = User.objects.create_user("colleague")
    settling.settle(overdue, paid=False, user=colleague)
    assert author_of(round, "this did not happen") == colleague


def test_the_history_says_that_a_return_undid_an_acceptance_and_a_ruling(round, late):
    number = assignment_of(late).pk
    review.accept(assignment_of(late), None)
    decisions.set_owed(round, number, False)
    late.submission["status"] = "RETURNED"
    poll(round)
    poll(round)
    told = history_of(round)
    assert told.count(f"Held back assignment {number}, which was returned on Prolific. It had been accepted.") == 1
    assert told.count(f"The decision on the reward of assignment {number} has lapsed") == 1


def test_the_history_says_who_opened_the_round_by_publishing(draft, admin_user):
    spending.publish(draft, 630, admin_user)
    assert author_of(draft, "Opened round 1.") == author_of(draft, "Published round 1") == admin_user


@pytest.mark.parametrize("can_open", [True, False])
def test_the_history_tells_of_publishing_on_prolifics_site(prolific, draft, can_open):
    Corpus.objects.update(needs_review=not can_open)
    prolific.publish()
    poll(draft)
    told = history_of(draft)
    assert told.count("Published round 1 on Prolific. That was done on Prolific's site.") == 1
    assert ("Round 1 could not open" in told) != can_open


def test_a_pause_that_prolific_keeps_refusing_is_one_line(prolific, round):
    prolific.fail("POST", "transition", 400, times=3)
    rounds.pause_round(round)
    for _ in range(3):
        poll(round)
    assert history_of(round).count("Pausing the study") == 1


# Publishing


@pytest.mark.parametrize("obstacle", ["needs review", "simulated"])
@pytest.mark.parametrize("when", ["before the quote", "during the calls"])
def test_no_money_is_spent_on_a_round_that_could_not_open(prolific, draft, obstacle, when):
    def obstruct():
        Corpus.objects.update(needs_review=obstacle == "needs review")
        Study.objects.update(simulated=obstacle == "simulated" or None)

    if when == "before the quote":
        obstruct()
        with pytest.raises(Refused, match=obstacle):
            spending.publishing_quote(draft)

    def after_the_balance(execute, sql, *arguments):
        if prolific.count("GET", "/cost/") and not sql.startswith("UPDATE"):
            obstruct()
        return execute(sql, *arguments)

    with connection.execute_wrapper(after_the_balance), pytest.raises(Refused, match=obstacle):
        spending.publish(draft, 630)
    assert (prolific.study["status"], prolific.balance, states("publish")) == ("UNPUBLISHED", 1_000_000, [])


def test_a_draft_that_lacks_the_protocols_content_warning_is_not_published(prolific, draft):
    studies.update_protocol(draft.study, PROTOCOL + "content_warnings: [sensitive]")
    with pytest.raises(Refused, match="content warning"):
        spending.publish(Round.objects.get(), 630)
    prolific.study["content_warnings"] = ["sensitive"]
    spending.publish(Round.objects.get(), 630)


# The round's page


def test_the_notice_of_a_shortfall_reads_no_further_than_it_must(prolific, round, admin_client, monkeypatch):
    first, second, _ = (finisher(prolific, round, minutes=14) for _ in range(3))
    poll(round)
    monkeypatch.setattr(notices, "FIRST_LOOK", 1)
    monkeypatch.setattr(ledger, "Entry", read := Mock(wraps=ledger.Entry))
    assert "£0.60 short" in admin_client.get(ROUND).text and read.call_count == 1
    first.submission["status"] = "REJECTED"
    second.submission["bonus_payments"].append(60)
    handover.refresh(round)
    assert "£0.60 short" in admin_client.get(ROUND).text
    pay(prepare(round, "top-up"))
    assert "short of the promised" not in admin_client.get(ROUND).text
