import traceback
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from partwise.errors import Refused
from recruiting.prolific.calls import records
from recruiting.prolific.calls.client import Client, Declined, Unreachable
from recruiting.prolific.paying import payouts
from recruiting.prolific.study import filters
from tests.recruiting.prolific.stand_in import FILTERS, TOKEN


def test_a_list_is_read_to_its_last_page_and_no_further(prolific):
    made = [prolific.begin("study") for _ in range(50)]
    read = records.read_all(Client(), "study")
    assert [(each.id, each.participant) for each in read] == [(each["id"], each["participant"]) for each in made]
    assert prolific.count("GET", "submissions") == 2


def test_a_submission_reads_alike_in_a_list_and_alone(prolific):
    submission = prolific.begin("study")
    submission.update(status="TIMED-OUT", entered_code="C1")
    [listed], alone = records.read_all(Client(), "study"), records.read_one(Client(), submission["id"])
    assert listed[:4] == alone[:4] == (submission["id"], submission["participant"], "TIMED OUT", "C1")


@pytest.mark.parametrize("spelling", ["AWAITING REVIEW", "AWAITING_REVIEW", " awaiting-review "])
def test_spellings_of_a_status_are_one(spelling):
    assert records.plain_status(spelling) == records.AWAITING


def test_a_429_is_tried_again_a_few_times(prolific):
    prolific.fail("GET", "workspaces", 429, times=3)
    assert Client().all("/workspaces/")
    prolific.fail("GET", "workspaces", 429, times=10)
    with pytest.raises(Unreachable, match="busy"):
        Client().all("/workspaces/")
    assert prolific.count("GET", "workspaces") == 8


@pytest.mark.parametrize(
    ("how", "kind"), [(400, Declined), (500, Unreachable), (302, Unreachable), ("down", Unreachable)]
)
def test_an_error_holds_neither_the_token_nor_an_id(prolific, how, kind):
    key = prolific.begin("study")["id"]
    prolific.fail("GET", "submissions", how)
    with pytest.raises(kind) as caught:
        records.read_one(Client(), key)
    told = "".join(traceback.format_exception(caught.value))
    assert TOKEN not in told and key not in told


def test_a_slow_answer_is_given_up_on(prolific):
    prolific.fail("GET", "workspaces", "late")
    with pytest.raises(Unreachable):
        Client(within=0.05).all("/workspaces/")


@pytest.mark.parametrize(("token", "words"), [("wrong", "PROLIFIC_API_TOKEN"), ("two\nlines", "did not answer")])
def test_a_bad_token_is_reported_without_being_shown(prolific, settings, token, words):
    settings.PROLIFIC_API_TOKEN = token
    with pytest.raises(Refused, match=words) as caught:
        Client().all("/workspaces/")
    assert token not in str(caught.value)


@given(st.integers(1, 100_000))
def test_a_bonus_line_is_in_pounds_to_the_penny(pence):
    pounds = payouts.line("p", pence).removeprefix("p,")
    assert Decimal(pounds) * 100 == pence and pounds[-3] == "."


def test_filters_are_resolved_by_label_in_each_filters_own_ids():
    text = (
        "current country of residence: United Kingdom; korea, republic of\r\n\r\n"
        "First language: English\nFluent languages: English\nAge: 18 to 55\nApproval rate: 90%-"
    )
    assert filters.resolve(filters.parse(text), FILTERS) == [
        {"filter_id": "current-country-of-residence", "selected_values": ["0", "7"]},
        {"filter_id": "first-language", "selected_values": ["18"]},
        {"filter_id": "fluent-languages", "selected_values": ["19"]},
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 55}},
        {"filter_id": "approval_rate", "selected_range": {"lower": 90}},
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fluent language: English", "nearest: Fluent languages"),
        ("First language: Englsh", "nearest: English"),
        ("First language: ;", "no choice"),
        ("Current country of residence: United Kingdom, United States", "semicolons"),
        ("Age: 55-18", "rising"),
        ("Age: 10-30", "from 18 to 100"),
        ("Age: adult", "takes a range"),
        ("Age", "colon"),
        ("Age: 18-\nAge: -30", "twice"),
    ],
)
def test_a_filter_that_does_not_resolve_is_refused(text, words):
    with pytest.raises(Refused, match=words):
        filters.resolve(filters.parse(text), FILTERS)
