import pytest
from django.apps import apps

from annotation.models import Check, Round
from annotation.people import erasure
from annotation.review import decisions as review
from partwise.errors import Refused
from recruiting.prolific.following import handover
from recruiting.prolific.models import Submission
from recruiting.prolific.paying import decisions, ledger
from tests.recruiting.prolific.helpers import (
    assignment_of,
    entry_of,
    findings,
    finisher,
    poll,
    published_round,
    run_jobs,
    starter,
    visitor,
)

pytestmark = pytest.mark.django_db
EXPLANATION = "You did not choose what the two attention checks asked for, although each named its answer on the page."


def approve(round, person):
    count = handover.approve(round, [entry_of(round, person).submission.pk])
    run_jobs()
    return count


def test_a_finisher_without_a_code_is_payable_and_nothing_is_paid_unasked(prolific, round):
    person = starter(prolific, round)
    person.finish()
    prolific.submit(person.submission, None)
    poll(round)
    assert (entry_of(round, person).standing, findings(round)) == ("payable", ["no_code"])
    assert prolific.earned(person.submission) == 0
    prolific.fail("POST", "transition", 429, times=2)
    assert (approve(round, person), approve(round, person)) == (1, 0)
    assert (entry_of(round, person).standing, prolific.earned(person.submission), findings(round)) == ("paid", 150, [])


def test_an_approval_waits_while_the_submission_is_active(prolific, round):
    person = starter(prolific, round)
    code = person.finish().code
    approve(round, person)
    assert entry_of(round, person).standing == "paying"
    prolific.submit(person.submission, code)
    poll(round)
    assert entry_of(round, person).standing == "paid"


def test_a_waiting_approval_becomes_a_late_reward_after_a_time_out(prolific, round):
    person = starter(prolific, round)
    person.finish()
    approve(round, person)
    person.submission["status"] = "TIMED-OUT"
    poll(round)
    assert entry_of(round, person).standing == "late"


def test_a_refused_approval_is_not_shown_as_paid_and_holds_up_no_other(prolific, round):
    first, second = finisher(prolific, round), finisher(prolific, round)
    prolific.fail("POST", first.session_id, 400)
    handover.approve(round, Submission.objects.values_list("pk", flat=True))
    run_jobs()
    poll(round)
    assert [entry_of(round, each).standing for each in (first, second)] == ["refused", "paid"]
    assert findings(round) == ["approval_refused"]
    approve(round, first)
    assert entry_of(round, first).standing == "paid"


def test_an_approval_whose_answer_was_lost_is_paid_once_prolific_says_so(prolific, round):
    person = finisher(prolific, round)
    prolific.fail("POST", "transition", "lost")
    approve(round, person)
    assert entry_of(round, person).standing == "in_doubt"
    poll(round)
    assert entry_of(round, person).standing == "paid" and prolific.count("POST", person.session_id) == 1


def test_an_unknown_status_is_stored_and_not_acted_on(prolific, round):
    working, done = starter(prolific, round), finisher(prolific, round)
    working.submission["status"] = done.submission["status"] = "PROCESSING"
    poll(round)
    assert assignment_of(working).status == "active" and findings(round) == ["unknown_status"] * 2
    with pytest.raises(Refused, match="cannot be approved"):
        approve(round, done)


@pytest.mark.parametrize(
    ("estimate", "taken", "failures", "allowed"),
    [(10, 3, 1, False), (10, 3, 2, True), (4, 3, 1, True), (4, 6, 1, False), (5, 3, 1, False), (4, 3, 0, False)],
)
def test_failed_checks_are_a_ground_only_by_prolifics_rule(prolific, round, estimate, taken, failures, allowed):
    prolific.study["estimated_completion_time"] = estimate
    person = finisher(prolific, round, taken)
    for position, kind in enumerate(["attention"] * failures + ["gold", "gold", "practice"]):
        fields = {"expected": {}, "values": {}, "seconds": 1, "passed": False}
        Check.objects.create(assignment=assignment_of(person), position=position, kind=kind, **fields)
    poll(round)
    entry = entry_of(Round.objects.get(), person)
    assert (entry.rejectable, entry.standing) == (allowed, "decide" if allowed else "payable")
    assert person.submission["status"] == "AWAITING REVIEW"


def test_speed_is_a_ground_only_three_deviations_below_the_mean(prolific):
    round = published_round(14)
    for minutes in [10] * 12 + [8, 1]:
        finisher(prolific, round, minutes)
    poll(round)
    assert [list(entry.grounds) for entry in ledger.entries(round)] == [[]] * 13 + [["TOO_QUICKLY"]]


def test_a_rejection_needs_a_ground_its_category_and_a_long_message(prolific, round):
    person = finisher(prolific, round)
    poll(round)
    pk = Submission.objects.get().pk
    with pytest.raises(Refused, match="no ground"):
        decisions.reject(round, pk, "LOW_EFFORT", EXPLANATION)
    review.exclude(assignment_of(person), "Keyboard mashing", None)
    for category, message, words in [
        ("OTHER", EXPLANATION, "only as LOW_EFFORT"),
        ("LOW_EFFORT", "No." + " " * 99, "100"),
    ]:
        with pytest.raises(Refused, match=words):
            decisions.reject(round, pk, category, message)
    prolific.fail("POST", "transition", "lost")
    decisions.reject(round, pk, "LOW_EFFORT", EXPLANATION)
    decisions.reject(round, pk, "LOW_EFFORT", EXPLANATION)
    assert entry_of(round, person).standing == "rejected" and prolific.count("POST", person.session_id) == 1


def test_those_who_were_sent_back_cannot_be_rejected(prolific, round):
    withdrawn, declined, absent = starter(prolific, round), prolific.begin(), prolific.begin()
    withdrawn.withdraw()
    for submission, code in [(withdrawn.submission, None), (declined, round.codes["no_consent"]), (absent, "guess")]:
        prolific.submit(submission, code)
    poll(round)
    assert [(entry.standing, list(entry.grounds)) for entry in ledger.entries(round)] == [
        ("decide", []),
        ("asked_to_return", []),
        ("decide", ["NO_DATA"]),
    ]
    assert findings(round).count("submitted_unfinished") == 3


def test_a_return_is_requested_once(prolific, round):
    person = finisher(prolific, round)
    poll(round)
    pk = Submission.objects.get().pk
    prolific.fail("POST", "request-return", 400)
    with pytest.raises(Refused):
        decisions.request_return(round, pk, "Please return it.")
    for _ in range(2):
        decisions.request_return(round, pk, "Please return it.")
    assert prolific.messages == [["Please return it."]]
    person.submission["status"] = "RETURNED"
    poll(round)
    assert (entry_of(round, person).standing, findings(round)) == ("not_owed", ["held_back", "places_spare"])


@pytest.mark.parametrize("verified", [True, False])
def test_an_erased_id_is_in_no_table_even_after_the_next_poll(prolific, round, verified):
    prolific.fail("GET", "^/submissions/", "down", times=not verified)
    person = visitor(round, prolific.begin()).start()
    prolific.submit(person.submission, person.finish().code)
    erasure.erase(assignment_of(person).annotator, answers=False)
    poll(round)
    everything = str([list(model.objects.values()) for model in apps.get_models()])
    assert person.prolific_id not in everything and person.session_id not in everything
    assert [(entry.status, entry.standing) for entry in ledger.entries(round)] == [("AWAITING REVIEW", "erased")]
