"""Without a token."""

import pytest
from django.apps import apps

from annotation import rounds
from annotation.prolific import actions, bonuses, importing, ledger, payouts, syncing
from annotation.prolific.models import Submission, listing_of
from corpora.readers.files import Source
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.prolific.helpers import assignment_of, entry_of, findings, planned_round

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
    assert (importing.import_export(round, file), importing.import_export(round, file)) == ((4, 4), (4, 0))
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
    actions.confirm_payout(payout, payout.cost)
    importing.import_export(round, export((late, "AWAITING REVIEW", round.codes["done"])))
    assert (entry_of(round, late).standing, ledger.approval_list(ledger.entries(round))) == ("paid", "")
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


@pytest.mark.parametrize("times", [("01/03/2026 10:00", "01/03/2026 10:14"), ("2026-03-01", "2026-03-02")])
def test_times_that_a_spreadsheet_rewrote_give_way_to_ours(round, times):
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
