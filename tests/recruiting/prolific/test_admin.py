import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Entry
from annotation.planning import rounds
from annotation.review import decisions
from partwise.jobs.models import Job
from recruiting.prolific.calls.records import Record
from recruiting.prolific.models import Listing, Payout, Submission
from recruiting.prolific.readings import tracking
from recruiting.prolific.study import drafts, spending
from recruiting.prolific.urls import round_pages
from tests.annotators import Annotator
from tests.recruiting.prolific.helpers import (
    assignment_of,
    finisher,
    late_finisher,
    planned_round,
    poll,
    published_round,
    run_jobs,
)
from tests.recruiting.prolific.stand_in import PROJECT, TOKEN

pytestmark = pytest.mark.django_db
ROUND = "/admin/studies/study/rounds/1/"
BASE = f"{ROUND}prolific/"


def test_a_researcher_recruits_and_pays_in_a_browser(transactional_db, prolific, live_server, page, admin_client):
    round = planned_round()
    page.context.add_cookies([{"name": "sessionid", "value": admin_client.session.session_key, "url": live_server.url}])
    page.goto(live_server.url + ROUND)

    def click(name):
        page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).click()
        page.wait_for_load_state()

    click("Prolific")
    click("Create a draft…")
    page.get_by_label("Who may take part").fill("First language: Englsh")
    click("Create the draft")
    assert "The nearest: English" in page.get_by_role("alert").inner_text()
    page.get_by_label("Who may take part").fill("First language: English")
    click("Create the draft")
    click("See the cost and publish…")
    assert prolific.study["status"] == "UNPUBLISHED"
    click("Publish for £6.30")
    people = [finisher(prolific, round), finisher(prolific, round), late_finisher(prolific, round)]
    click("Payments")
    click("Refresh")
    click("Approve 2 for £3.00")
    click("Prepare the rewards…")
    click("Pay £2.10")
    run_jobs()
    page.get_by_text("Bonus arrived").wait_for()
    assert [prolific.earned(person.submission) for person in people] == [150] * 3
    records = str([*Entry.objects.values(), *Job.objects.values(), *Listing.objects.values()])
    assert "£6.30" in records and TOKEN not in records
    assert not any(person.prolific_id in records or person.session_id in records for person in people)


def test_the_pages_without_a_token_hold_everything_to_paste(admin_client):
    rounds.open_round(round := planned_round())
    done, late = Annotator(round.entry_url).start(), Annotator(round.entry_url).start()
    done.finish(), late.finish()
    setup = admin_client.get(BASE).text
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&amp;STUDY_ID=" in setup and "£1.50" in setup and "29 min" in setup
    assert all(code in setup for code in round.codes.values())
    assert f">{done.prolific_id},{late.prolific_id}<" in admin_client.get(f"{BASE}payments/").text
    export = f"Submission id,Participant id,Status\n{late.session_id},{late.prolific_id},TIMED-OUT"
    file = SimpleUploadedFile("export.csv", export.encode())
    assert "1 late finisher" in admin_client.post(f"{BASE}import/", {"file": file}, follow=True).text
    bonus = {"purpose": "<b>thanks", "amount": "0.29", "assignments": f"{assignment_of(late).pk}, "}
    payout = admin_client.post(f"{BASE}payouts/", bonus, follow=True).text
    assert f">{late.prolific_id},0.29<" in payout and "<b>thanks" not in payout


def test_deciding_on_one_submission_and_adding_its_place(prolific, round, admin_client):
    person = finisher(prolific, round)
    poll(round)
    address = f"{BASE}submissions/{Submission.objects.get().pk}/"
    assert 'value="reject"' not in admin_client.get(address).text
    decisions.exclude(assignment_of(person), "Keyboard mashing", None)
    decisions.reopen_seat(assignment_of(person), None)
    refused = admin_client.post(address, {"action": "reject", "category": "LOW_EFFORT", "message": "Too short"})
    assert "Explain the rejection" in refused.text and "Too short</textarea>" in refused.text
    admin_client.post(address, {"action": "return", "message": "Please return it."})
    assert prolific.messages == [["Please return it."]]
    assert "Add 1 place on Prolific" in admin_client.get(ROUND).text
    assert "Add places for £2.10" in admin_client.get(f"{BASE}places/").text
    admin_client.post(f"{BASE}places/", {"total": 4, "cost": 210})
    assert prolific.study["total_available_places"] == 4


def addresses(round):
    payout = Payout.objects.create(round=round, purpose="x", by_hand=True, amount=1, cost=1)
    return [BASE + str(each.pattern).replace("<int:pk>", str(payout.pk)) for each in round_pages[1:]]


def test_only_members_with_the_permission_see_ids_or_act(prolific, round, client):
    person, pages = finisher(prolific, round), addresses(round)
    member, outsider = (User.objects.create_user(name, is_staff=True) for name in ("member", "outsider"))
    round.study.members.add(member)
    outsider.user_permissions.add(Permission.objects.get(codename="pay"))
    for user, refusal in [(outsider, 404), (member, 403)]:
        client.force_login(user)
        assert {ask(address).status_code for address in pages for ask in (client.get, client.post)} == {refusal}
    overview = client.get(BASE).text
    assert round.codes["done"] in overview and person.prolific_id not in overview and TOKEN not in overview


@pytest.mark.parametrize("trouble", ["none", "down", "no token"])
def test_bad_input_or_an_absent_prolific_gives_a_page(prolific, round, admin_client, settings, trouble):
    prolific.fail("*", "", "down", times=100 * (trouble == "down"))
    settings.PROLIFIC_API_TOKEN *= trouble != "no token"
    junk = dict.fromkeys(["cost", "total", "submissions", "amount", "purpose", "minutes", "hourly_rate"], "9" * 30)
    for address in addresses(round):
        for data in ({}, junk | {"action": "confirm", "project": PROJECT}, {"action": "refresh"}):
            assert admin_client.post(address, data, follow=True).status_code in (200, 404)
        assert admin_client.get(address, follow=True).status_code in (200, 404, 405)
    assert prolific.balance == 1_000_000 - 630 and Payout.objects.get().state == "prepared"


def test_the_payments_page_takes_no_more_queries_for_more_people(prolific, admin_client):
    counts, round = [], published_round(4)
    for _ in range(3):
        late_finisher(prolific, round)
        poll(round)
        with CaptureQueriesContext(connection) as queries:
            admin_client.get(f"{BASE}payments/")
        counts.append(len(queries))
    assert counts[0] == counts[2]


def test_the_round_page_and_the_top_up_use_prolifics_times_and_the_promised_rate(prolific, admin_client):
    drafts.create_draft(round := planned_round(), hourly_rate=12)
    spending.publish(round, spending.publishing_quote(round).cost)
    finisher(prolific, round, minutes=15)
    poll(round)
    figures = admin_client.get(BASE.removesuffix("prolific/")).text
    assert "<b>£8.00</b> real pay" in figures and "£1.00 short" in figures
    assert "A top-up of £1.00" in admin_client.get(f"{BASE}payments/").text


def test_every_disagreement_can_be_reached_a_page_at_a_time(round, admin_client):
    tracking.store(round, [Record(f"s{number}", f"p{number}", "AWAITING REVIEW") for number in range(60)])
    pages = [admin_client.get(f"{BASE}payments/{query}").text for query in ("", "?disagreements=2")]
    assert [page.count("without finishing here") for page in pages] == [49, 11]  # After one about the places.
    assert "?disagreements=2#" in pages[0]
