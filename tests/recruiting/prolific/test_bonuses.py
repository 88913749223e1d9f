import pytest
from django.db import IntegrityError, transaction

from annotation.models import Round
from annotation.review import monitoring
from partwise.errors import Refused
from recruiting.prolific.calls.client import Client
from recruiting.prolific.following import handover, syncing
from recruiting.prolific.models import Payment, Payout, listing_of
from recruiting.prolific.paying import bonuses, payouts, settling
from tests.recruiting.prolific.helpers import (
    assignment_of,
    at_once,
    entry_of,
    findings,
    finisher,
    late_finisher,
    pass_time,
    pay,
    poll,
    prepare,
    published_round,
)

pytestmark = pytest.mark.django_db
PAY = "/pay/$"


@pytest.fixture
def late(prolific, round):
    person = late_finisher(prolific, round)
    poll(round)
    return person


def test_a_late_finisher_gets_the_reward_as_one_bonus_after_confirmation(prolific, round, late):
    assert findings(round) == ["late_finisher", "places_spare"]
    payout = prepare(round, "reward")
    with pytest.raises(Refused, match=r"cost is £2\.10"):
        handover.confirm_payout(payout, 150)
    poll(round)
    assert prolific.earned(late.submission) == 0
    assert pay(payout).state == pay(payout).state == "paid"
    with pytest.raises(Refused, match="Nobody is left"):
        prepare(round, "Reward")
    assert (prolific.earned(late.submission), entry_of(round, late).standing) == (150, "paid")
    assert findings(round) == ["places_spare"]


def test_the_database_refuses_a_second_reward(prolific, round, late):
    proposal = bonuses.propose(round, "reward")
    payouts.prepare(round, proposal)
    with pytest.raises(Refused, match="already"):
        payouts.prepare(round, proposal)
    with pytest.raises(IntegrityError), transaction.atomic():
        Payment.objects.create(round=round, submission=assignment_of(late).submission, purpose="reward", amount=150)
    assert Payout.objects.count() == 1


def test_double_clicks_and_a_job_that_runs_many_times_at_once_pay_once(transactional_db, prolific):
    round = published_round()
    person = late_finisher(prolific, round)
    poll(round)
    at_once(*[lambda: prepare(Round.objects.get(), "reward")] * 4)
    at_once(*[lambda: handover.confirm_payout(Payout.objects.get(), 210)] * 4)
    at_once(*[lambda: syncing.sync(listing_of(Round.objects.get()))] * 4)
    assert (prolific.count("POST", PAY), prolific.earned(person.submission)) == (1, 150)


def test_a_worker_that_holds_a_stale_payout_does_not_send_it_again(prolific, round, late):
    handover.confirm_payout(prepare(round, "reward"), 210)
    first, second = Payout.objects.get(), Payout.objects.get()
    payouts.send(Client(), first)
    payouts.send(Client(), second)
    assert prolific.earned(late.submission) == 150


@pytest.mark.parametrize("after_the_call", [False, True])
def test_a_crash_around_the_call_never_leads_to_a_second_one(prolific, round, late, monkeypatch, after_the_call):
    send = Client.send

    def crashing(self, method, path, *arguments, **options):
        if not path.endswith("/pay/") or after_the_call:
            response = send(self, method, path, *arguments, **options)
        if path.endswith("/pay/"):
            raise SystemExit
        return response

    handover.confirm_payout(prepare(round, "reward"), 210)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Client, "send", crashing)
        syncing.sync(listing_of(round))
    poll(round)
    expected = ("paid", 150) if after_the_call else ("unclear", 0)
    assert (Payout.objects.get().state, prolific.earned(late.submission)) == expected


@pytest.mark.parametrize("how", ["down", 409, 500])
def test_an_unclear_payout_waits_for_a_person(prolific, round, late, how):
    prolific.fail("POST", PAY, how)
    payout = pay(prepare(round, "reward"))
    pay(payout)
    assert (payout.state, prolific.count("POST", PAY)) == ("unclear", 1) and "payout_in_doubt" in findings(round)
    assert entry_of(round, late).standing == "in_doubt"
    for attempt in (payouts.cancel, lambda payout: settling.settle(payout, paid=False)):
        with pytest.raises(Refused):
            attempt(payout)
    pass_time(60)
    settling.settle(payout, paid=False)
    pay(prepare(round, "reward"))
    assert prolific.earned(late.submission) == 150


def test_a_payout_that_did_arrive_cannot_be_recorded_as_unpaid(prolific, round, late):
    prolific.fail("POST", PAY, "down")
    payout = pay(prepare(round, "reward"))
    pass_time(60)
    late.submission["bonus_payments"].append(150)
    with pytest.raises(Refused, match="Paid the bonuses"):
        settling.settle(payout, paid=False)
    assert payout.state == "paid"


def test_a_payout_whose_answer_was_lost_is_found_to_be_paid(prolific, round, late):
    prolific.fail("POST", PAY, "lost")
    payout = pay(prepare(round, "reward"))
    assert (payout.state, payout.problem, prolific.earned(late.submission)) == ("paid", "", 150)


def test_a_refused_payout_leaves_its_people_owed(prolific, round, late):
    prolific.fail("POST", PAY, 400)
    assert pay(prepare(round, "reward")).state == "cancelled" and entry_of(round, late).standing == "late"


@pytest.mark.parametrize("change", [{"status": "APPROVED"}, {"status": "AWAITING REVIEW"}, {"bonus_payments": [150]}])
def test_someone_who_was_paid_on_prolific_meanwhile_gets_no_second_reward(prolific, round, late, change):
    payout = prepare(round, "reward")
    late.submission.update(change)
    assert pay(payout).state == "cancelled" and "Nobody was paid" in payout.problem
    assert not prolific.count("POST", PAY) and not bonuses.propose(round, "reward").people


def test_a_reward_that_was_paid_twice_on_prolific_is_reported(prolific, round, late):
    pay(prepare(round, "reward"))
    late.submission["status"] = "APPROVED"
    poll(round)
    assert findings(round) == ["paid_twice"]


def test_a_total_that_prolific_reads_differently_is_not_paid(prolific, round, late, monkeypatch):
    monkeypatch.setattr(payouts, "line", lambda who, amount: f"{who},{amount}")
    with pytest.raises(Refused, match="15000"):
        prepare(round, "reward")
    assert not Payout.objects.exists()


@pytest.mark.parametrize(("minutes", "amount"), [([5, 10, 25], 0), ([5, 14, 25], 60), ([10.01] * 3, 1)])
def test_a_top_up_restores_the_promised_rate_at_the_median_once(prolific, round, minutes, amount):
    people = [finisher(prolific, round, each) for each in minutes]
    poll(round)
    assert bonuses.propose(round, "top-up").amount == monitoring.timing(round).shortfall == amount
    if amount:
        pay(prepare(round, "Top up"))
    assert [prolific.earned(each.submission) for each in people] == [amount] * 3
    assert not bonuses.propose(round, "top-up").people


def test_own_bonuses_go_once_per_name_and_in_limited_lists(prolific, round, monkeypatch):
    monkeypatch.setattr(payouts, "MOST_LINES", 2)
    people = [finisher(prolific, round) for _ in range(3)]
    pay(prepare(round, "thanks", 5))
    pay(prepare(round, " Thanks", 5))
    assert pay(prepare(round, "feedback", 5, [assignment_of(people[0]).pk] * 2)).state == "paid"
    assert [prolific.earned(each.submission) for each in people] == [10, 5, 5]
    for wrong in [("thanks", 5), ("x", 0), ("x", None), ("x", 10**6), ("", 5), ("reward", 5), ("x", 5, [10**6])]:
        with pytest.raises(Refused):
            prepare(round, *wrong)
