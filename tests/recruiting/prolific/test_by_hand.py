"""Without a token."""

import html
import re

import pytest
from django.apps import apps

from annotation.models import COUNTED, Assignment, Check
from annotation.planning import rounds
from annotation.review import decisions as review
from corpora.readers.files import Source
from partwise.errors import Refused
from recruiting.prolific.following import handover, syncing
from recruiting.prolific.models import Submission, listing_of
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts
from recruiting.prolific.readings import importing
from tests.annotators import Annotator
from tests.recruiting.prolific.helpers import assignment_of, entry_of, findings, history_of, planned_round, prepare

ROUND = "/admin/studies/study/rounds/1/"
BASE = f"{ROUND}prolific/"
HEADER = ["Submission id", "Participant id", "Status", "Started at", "Completed at", "Completion code", "Nationality"]


@pytest.fixture
def round(db):
    rounds.open_round(round := planned_round(4))
    return round


def finished(round):
    person = Annotator(round.entry_url).start()
    person.finish()
    return person


def export(
    *rows, separator=",", encoding="utf-8", times=("2026-03-01T10:00:00.000000Z", "2026-03-01T10:14:00.000000Z")
):
    lines = [
        HEADER,
        *([who.session_id, who.prolific_id, status, *times, code, "Atlantis"] for who, status, code in rows),
    ]
    return Source("prolific_export.csv", "\r\n".join(map(separator.join, lines)).encode(encoding))


def test_without_a_token_prolific_costs_no_query(round, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert listing_of(round) is None
        syncing.queue_due()


@pytest.mark.parametrize(
    "saved", [{}, {"separator": ";", "encoding": "utf-8-sig"}, {"separator": "\t", "encoding": "utf-16"}]
)
def test_the_export_reconciles_statuses_and_leaves_no_demographics(round, saved):
    paid, codeless, late, gone = finished(round), finished(round), finished(round), Annotator(round.entry_url).start()
    assert ledger.approval_list(ledger.entries(round)) == ",".join(each.prolific_id for each in (paid, codeless, late))
    rows = [(paid, "APPROVED", round.codes["done"]), (codeless, "AWAITING_REVIEW", "NOCODE"), (late, "TIMED-OUT", "")]
    file = export(*rows, (gone, "Returned", ""), **saved)
    assert (importing.import_export(round, file), importing.import_export(round, file)) == ((4, 4, 0), (4, 0, 0))
    assert [entry.standing for entry in ledger.entries(round)] == ["paid", "payable", "late", "not_owed"]
    assert ledger.approval_list(ledger.entries(round)) == codeless.prolific_id
    assert assignment_of(gone).status == "returned" and findings(round) == ["late_finisher", "no_code"]
    assert entry_of(round, paid).seconds == 14 * 60
    assert "Atlantis" not in str([list(model.objects.values()) for model in apps.get_models()])


def test_a_bonus_is_listed_once(round):
    late = finished(round)
    importing.import_export(round, export((late, "TIMED-OUT", "")))
    payout = payouts.prepare(round, bonuses.propose(round, "reward"))
    assert payouts.list_to_paste(payouts.lines_of(payout)) == f"{late.prolific_id},1.50"
    assert not bonuses.propose(round, "reward").people
    payouts.cancel(payout)
    payout = payouts.prepare(round, bonuses.propose(round, "reward"))
    handover.confirm_payout(payout, payout.cost)
    importing.import_export(round, export((late, "AWAITING REVIEW", round.codes["done"])))
    assert (entry_of(round, late).standing, ledger.approval_list(ledger.entries(round))) == ("decide", "")
    assert findings(round) == ["may_be_paid_twice"]
    with pytest.raises(Refused, match="nothing to decide"):
        decisions.set_owed(round, assignment_of(late).pk, True)
    importing.import_export(round, export((late, "APPROVED", round.codes["done"])))
    assert findings(round) == ["paid_twice"]


def test_an_older_export_undoes_nothing(round):
    paid, waiting = finished(round), finished(round)
    importing.import_export(round, export((paid, "APPROVED", ""), (waiting, "AWAITING REVIEW", "")))
    importing.import_export(round, export((paid, "TIMED-OUT", ""), (waiting, "ACTIVE", "")))
    assert [entry.status for entry in ledger.entries(round)] == ["APPROVED", "AWAITING REVIEW"]


def test_someone_whose_link_had_no_session_is_matched_by_id(round):
    person = Annotator(round.entry_url)
    person.link = person.link.partition("&")[0]
    person.start().finish()
    importing.import_export(round, export((person, "APPROVED", "")))
    assert entry_of(round, person).standing == "paid"


def test_someone_who_is_not_in_the_export_is_not_listed_for_approval(round):
    real, _ = finished(round), finished(round)
    importing.import_export(round, export((real, "AWAITING REVIEW", round.codes["done"])))
    assert ledger.approval_list(ledger.entries(round)) == real.prolific_id
    assert findings(round) == ["unknown_to_prolific"]


@pytest.mark.parametrize("times", [("00:00.0", "14:00.0"), ("2026-03-01", "2026-03-02"), ("1.3.26", "2.3.26")])
def test_times_of_which_a_spreadsheet_left_too_little_give_way_to_ours(round, times):
    person = finished(round)
    importing.import_export(round, export((person, "APPROVED", ""), times=times))
    assert entry_of(round, person).seconds == assignment_of(person).duration


def test_a_wrong_file_is_refused_whole(round):
    person = finished(round)
    elsewhere, damaged = Annotator("", prolific_id=person.prolific_id), Annotator("", session_id="5.1E+23")
    for file, words in [
        (export((elsewhere, "APPROVED", "")), "another study"),
        (export((person, "APPROVED", ""), (damaged, "APPROVED", "")), "row 3"),
        (export((person, "APPROVED", ""), (person, "RETURNED", "")), "twice"),
        (export((person, "", "")), "status is missing"),
        (export(), "no rows"),
        (Source("texts.csv", b"id,text\n1,Hello"), "Found: id, text"),
    ]:
        with pytest.raises(Refused, match=words):
            importing.import_export(round, file)
    assert not Submission.objects.exists()


def standings(round):
    return [entry.standing for entry in ledger.entries(round)]


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT"])
def test_someone_who_failed_the_checks_and_left_is_not_proposed_for_payment(round, admin_client, status):
    person = finished(round)
    for position in (8, 9):
        fields = {"kind": "attention", "expected": {}, "values": {}, "seconds": 1, "passed": False}
        Check.objects.create(assignment=assignment_of(person), position=position, **fields)
    importing.import_export(round, export((person, status, "")))
    assert standings(round) == ["decide"]
    assert not bonuses.propose(round, "reward").people and not bonuses.propose(round, "top-up").people
    assert "Failed 2 attention checks." in admin_client.get(f"{BASE}payments/").text
    for owed, standing in [("false", "not_owed"), ("", "decide"), ("true", "late")]:
        admin_client.post(f"{BASE}owed/", {"assignment": assignment_of(person).pk, "owed": owed})
        assert standings(round) == [standing]
    assert "is not owed the reward" in history_of(round)


@pytest.mark.parametrize("newer", ["REJECTED", "RETURNED", "APPROVED"])
@pytest.mark.parametrize("older", ["ACTIVE", "TIMED-OUT", "AWAITING REVIEW", "PROCESSING"])
def test_an_older_export_puts_nobody_back_on_a_list(round, newer, older):
    person = finished(round)
    importing.import_export(round, export((person, newer, "")))
    assert importing.import_export(round, export((person, older, ""))) == (1, 0, 1)
    assert entry_of(round, person).status == newer
    assert not ledger.approval_list(ledger.entries(round)) and not bonuses.propose(round, "reward").people


def test_an_older_export_does_not_bring_back_a_rejection_that_became_a_return(round):
    person = finished(round)
    for status in ("REJECTED", "RETURNED"):
        importing.import_export(round, export((person, status, "")))
    decisions.set_owed(round, assignment_of(person).pk, True)
    importing.import_export(round, export((person, "REJECTED", "")))
    assert standings(round) == ["late"]


def test_the_records_are_not_said_to_agree_on_those_who_came_after_the_export(round, admin_client):
    importing.import_export(round, export((finished(round), "APPROVED", "")))
    assert "came later" not in admin_client.get(f"{BASE}payments/").text
    finished(round)
    assert "1 person came later" in admin_client.get(f"{BASE}payments/").text


def test_whoever_pasted_a_payout_that_a_colleague_cancelled_is_not_told_to_paste_another(round):
    finished(round)
    payouts.cancel(payout := prepare(round, "thanks", 50))
    with pytest.raises(Refused, match="without pasting it"):
        handover.confirm_payout(payout, payout.cost)


@pytest.mark.parametrize(
    "times",
    [
        ("01/03/2026 10:00", "01/03/2026 10:14"),
        ("3/1/26 11:55 AM", "3/1/26 12:09 PM"),
        ("01.03.2026 23:53:30", "02.03.2026 00:07:30"),
        ("1 Mar 2026 9.58", "1 Mar 2026 10.12"),
    ],
)
def test_an_export_with_local_dates_keeps_the_top_up(round, times):
    importing.import_export(round, export((finished(round), "APPROVED", ""), separator=";", times=times))
    assert bonuses.propose(round, "top-up").amount == 60


@pytest.mark.parametrize(("taken", "seconds"), [("845", 845), ("845,0", 845), ("845.25", 845), ("1,234", 840)])
def test_the_time_taken_leads_where_the_dates_have_lost_their_seconds(round, taken, seconds):
    person = finished(round)
    row = f"{person.session_id};{person.prolific_id};APPROVED;1/3/26 10:00;1/3/26 10:14;{taken}"
    file = f"Submission id;Participant id;Status;Started at;Completed at;Time taken\n{row}"
    importing.import_export(round, Source("export.csv", file.encode()))
    importing.import_export(round, export((person, "APPROVED", ""), times=("1/3/26 10:00", "1/3/26 10:15")))
    assert entry_of(round, person).seconds == seconds


def test_excluded_work_can_be_paid_without_counting(round, admin_client):
    person = finished(round)
    review.exclude(assignment_of(person), "Misread the task.", None)
    importing.import_export(round, export((person, "AWAITING REVIEW", round.codes["done"])))
    assert standings(round) == ["decide"] and 'name="owed" value="true"' in admin_client.get(f"{BASE}payments/").text
    with pytest.raises(Refused, match="pays a submission by itself"):
        decisions.set_owed(round, assignment_of(person).pk, False)
    ruling = {"assignment": assignment_of(person).pk, "owed": True}
    ledger_now = admin_client.post(f"/api/v1/rounds/{round.pk}/prolific/owed/", ruling, "application/json").json()
    assert ledger_now["approval_list"] == person.prolific_id and ledger_now["people"][0]["owed"] is True
    assert not Assignment.objects.filter(COUNTED).exists()
    importing.import_export(round, export((person, "RETURNED", "")))
    assert standings(round) == ["decide"]


def test_someone_who_timed_out_and_then_submitted_is_listed_only_after_a_decision(round):
    """An export shows no bonuses, and they may have been given one on Prolific's site."""
    person = finished(round)
    for status in ("TIMED-OUT", "AWAITING REVIEW"):
        importing.import_export(round, export((person, status, "")))
    assert standings(round) == ["decide"]
    decisions.set_owed(round, assignment_of(person).pk, True)
    assert ledger.approval_list(ledger.entries(round)) == person.prolific_id


def test_a_pasted_payout_that_has_gained_an_objection_can_be_recorded_as_paid(round, admin_client):
    person = finished(round)
    importing.import_export(round, export((person, "TIMED-OUT", "")))
    payout = prepare(round, "reward")
    importing.import_export(round, export((person, "AWAITING REVIEW", "")))
    address = f"{BASE}payouts/{payout.pk}/"
    page = admin_client.get(address).text
    assert 'value="confirm">I had already paid it' in page and f"{person.prolific_id},1.50" not in page
    assert "Paid" in admin_client.post(address, {"action": "confirm", "cost": payout.cost}, follow=True).text
    assert "may_be_paid_twice" in findings(round) and not ledger.approval_list(ledger.entries(round))
    assert "would be paid twice" in admin_client.get(ROUND).text


def test_a_preview_from_prolific_takes_no_seat_unless_the_visitor_says_that_it_is_none(round):
    visitor = Annotator(round.entry_url, session_id="0x7ke2mq91ab")
    page = visitor.start().page
    assert "Is this a preview?" in page.text and f"/s/{round.token}/preview/" in page.text
    real = Annotator(round.entry_url, client=visitor.client)
    visitor.fetch(visitor.link, real.arrive().filled(real.rng))
    assert not Assignment.objects.exists()
    visitor.link = round.entry_url + html.unescape(re.search(r'href="([^"]*)">I am a participant', page.text)[1])
    assert visitor.start().finish().code == round.codes["done"]
