from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Round
from annotation.planning import plans, rounds
from annotation.review import decisions
from partwise.errors import Refused
from partwise.jobs.models import Job
from recruiting.prolific.calls import client
from recruiting.prolific.following import syncing
from recruiting.prolific.models import Listing
from recruiting.prolific.study import drafts, spending
from tests.recruiting.prolific.helpers import (
    assignment_of,
    at_once,
    findings,
    finisher,
    late_finisher,
    planned_round,
    poll,
    published_round,
    run_jobs,
    states,
)
from tests.recruiting.prolific.stand_in import PROJECT
from tests.services import wait_until

pytestmark = pytest.mark.django_db


def test_a_draft_has_the_rounds_terms_and_costs_nothing(prolific):
    round = planned_round()
    drafts.create_draft(round, "Dreams", screening={"Age": "18-55"})
    study = prolific.study
    assert (study["status"], study["project"], prolific.balance) == ("UNPUBLISHED", PROJECT, 1_000_000)
    assert (study["total_available_places"], study["estimated_completion_time"], study["reward"]) == (3, 10, 150)
    assert study["external_study_url"].startswith(round.entry_url + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    assert study["filters"] == [{"filter_id": "age", "selected_range": {"lower": 18, "upper": 55}}]
    actions = {each["code"]: each["actions"][0]["action"] for each in study["completion_codes"]}
    assert actions == dict.fromkeys(round.codes.values(), "REQUEST_RETURN") | {round.codes["done"]: "MANUALLY_REVIEW"}


def test_the_reward_is_never_below_prolifics_minimum(prolific):
    round = planned_round(settings=["pay.hourly_rate=3"])
    with pytest.raises(Refused, match=r"minimum is £6\.50"):
        drafts.create_draft(round, hourly_rate=6.2)
    drafts.create_draft(round, minutes=12)
    assert prolific.study["reward"] == Round.objects.get().reward == 130


def test_a_workspace_in_another_currency_is_refused(prolific):
    prolific.currency = "USD"
    with pytest.raises(Refused, match="pays in USD"):
        drafts.create_draft(planned_round())
    assert not prolific.studies


@pytest.mark.parametrize("how", ["lost", "late"])
def test_a_draft_whose_answer_was_lost_is_found_again(prolific, monkeypatch, how):
    round, create = planned_round(), drafts.create

    def impatient(_, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(client, "PATIENCE_SECONDS", 0.5)
            return create(client.Client(), *arguments)

    monkeypatch.setattr(drafts, "create", impatient)
    prolific.fail("POST", "^/studies/$", how)
    prolific.fail("GET", "^/projects/", "down")
    with pytest.raises(Refused):
        drafts.create_draft(round)
    wait_until(lambda: prolific.studies and not prolific.faults)
    assert [drafts.create_draft(round).remote_id] == list(prolific.studies)


def test_a_draft_can_be_deleted_or_go_with_its_plan(prolific):
    round = planned_round()
    drafts.create_draft(round)
    drafts.delete_draft(round)
    assert not prolific.studies
    drafts.create_draft(round)
    assert plans.discard_plan(round.study) == 1


def test_publishing_needs_the_true_cost_the_funds_and_a_public_address(prolific, settings):
    round = planned_round()
    drafts.create_draft(round)
    assert spending.publishing_quote(round).cost == 630
    prolific.study.update(reward=200, maximum_allowed_time=45)
    with pytest.raises(Refused, match=r"cost is £8\.40"):
        spending.publish(round, 630)
    prolific.balance = 839
    with pytest.raises(Refused, match="Add money"):
        spending.publish(round, 840)
    prolific.balance, public = 840, settings.PARTWISE_URL
    for address, words in [("http://127.0.0.1:8000", "cannot reach"), ("https://moved.example.org", "does not lead")]:
        settings.PARTWISE_URL = address
        with pytest.raises(Refused, match=words):
            spending.publish(round, 840)
    assert (prolific.study["status"], Round.objects.get().status) == ("UNPUBLISHED", "draft")
    settings.PARTWISE_URL = public
    prolific.fail("POST", "transition", "lost")
    spending.publish(round, 840)
    spending.publish(round, 840)
    assert Round.objects.values_list("status", "reward", "lease_minutes").get() == ("open", 200, 45)
    assert (prolific.study["status"], prolific.balance) == ("ACTIVE", 0)


def test_double_clicks_create_and_publish_one_study(transactional_db, prolific):
    planned_round()
    at_once(*[lambda: drafts.create_draft(Round.objects.get())] * 4)
    at_once(*[lambda: spending.publish(Round.objects.get(), 630)] * 4)
    assert (len(prolific.studies), prolific.balance) == (1, 1_000_000 - 630)


def test_opening_a_round_does_not_publish_its_draft(prolific):
    round = planned_round()
    drafts.create_draft(round)
    rounds.open_round(round)
    run_jobs()
    assert prolific.study["status"] == "UNPUBLISHED"


def test_pausing_reopening_and_closing_carry_over(prolific, round):
    steps = [(rounds.pause_round, "PAUSED"), (rounds.open_round, "ACTIVE"), (rounds.close_round, "COMPLETED")]
    for step, status in steps:
        step(round)
        run_jobs()
        assert prolific.study["status"] == status


def test_a_pause_is_carried_over_once_prolific_is_back(prolific, round):
    prolific.fail("POST", "transition", 503)
    rounds.pause_round(round)
    run_jobs()
    assert "503" in Listing.objects.get().error and findings(round) == ["action_in_doubt", "study_state"]
    poll(round)
    assert (prolific.study["status"], Listing.objects.get().error, states("pause")) == ("PAUSED", "", ["confirmed"])


def test_a_pause_made_on_prolific_is_left_alone(prolific, round):
    prolific.study["status"] = "PAUSED"
    poll(round)
    assert prolific.study["status"] == "PAUSED" and findings(round) == ["study_state"]


def test_recruiting_pauses_when_a_late_finisher_has_filled_the_last_seat(prolific):
    round = published_round(1)
    person = late_finisher(prolific, round)
    poll(round)
    assert prolific.study["status"] == "PAUSED"
    decisions.reopen_seat(assignment_of(person), None)
    run_jobs()
    assert prolific.has_place() and prolific.study["total_available_places"] == 1


def test_a_reopened_seat_gets_one_place_and_only_when_confirmed(prolific, round):
    decisions.reopen_seat(assignment_of(finisher(prolific, round)), None)
    run_jobs()
    assert prolific.study["total_available_places"] == 3 and "places_missing" in findings(round)
    quote, balance = spending.places_quote(round), prolific.balance
    assert (quote.places, quote.total, quote.cost) == (1, 4, 210)
    for total, cost in [(40, 210), (4, 1)]:
        with pytest.raises(Refused, match="Look at it again"):
            spending.add_places(round, total, cost)
    prolific.fail("PATCH", "studies", "lost")
    spending.add_places(round, 4, 210)
    spending.add_places(round, 4, 210)
    assert (prolific.study["total_available_places"], prolific.balance, findings(round)) == (4, balance - 210, [])


def test_a_closed_round_gets_no_places_until_it_is_open_again(prolific, round):
    decisions.reopen_seat(assignment_of(finisher(prolific, round)), None)
    rounds.close_round(round)
    run_jobs()
    with pytest.raises(Refused, match="closed"):
        spending.add_places(round, 4, 210)
    rounds.open_round(round)
    run_jobs()
    assert prolific.study["status"] == "COMPLETED"
    quote = spending.places_quote(round)
    spending.add_places(round, quote.total, quote.cost)
    assert (quote.places, quote.total, prolific.study["status"]) == (3, 4, "ACTIVE")


def test_a_round_that_closes_while_places_are_added_stays_stopped(transactional_db, prolific):
    round = published_round(1)
    decisions.reopen_seat(assignment_of(finisher(prolific, round)), None)
    prolific.study["status"] = "AWAITING REVIEW"
    prolific.fail("PATCH", "studies", lambda: at_once(lambda: rounds.close_round(Round.objects.get())))
    spending.add_places(round, 2, 210)
    assert prolific.study["status"] == "COMPLETED"


@pytest.mark.parametrize(("minutes", "polls"), [(15, 0), (60, 1)])
def test_polling_goes_on_after_the_clock_is_set_back(prolific, round, minutes, polls):
    run_jobs()
    Listing.objects.update(due_at=timezone.now() + timedelta(minutes=minutes))
    syncing.queue_due()
    assert Job.objects.filter(state="queued").count() == polls


def test_polling_is_queued_when_due_leaves_no_pile_and_ends_with_the_round(prolific, round):
    for _ in range(3):
        syncing.queue_due()
        syncing.queue_due()
        run_jobs()
        syncing.queue_due()
        assert list(Job.objects.values_list("state", flat=True)) == ["done"]
        Job.objects.update(finished_at=timezone.now() - timedelta(hours=1))
        Listing.objects.update(due_at=timezone.now())
    rounds.close_round(round)
    run_jobs()
    assert Listing.objects.get().due_at is None
