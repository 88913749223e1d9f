import pytest

from annotation.planning.rounds import open_round
from recruiting.prolific.paying import approvals, ledger
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from tests.recruiting.prolific.helpers import finisher, planned_round, poll, published_round, starter, visitor

pytestmark = pytest.mark.django_db
TWO_EACH = ["batches_per_person=2"]


def again(prolific, round, person):
    submission = prolific.begin()
    submission["participant"] = person.prolific_id
    return visitor(round, submission, client=person.client)


def test_each_batch_has_its_own_submission_and_is_paid_once(prolific):
    round = published_round(3, TWO_EACH)
    assert prolific.study["submissions_config"] == {"max_submissions_per_participant": 2}
    first = finisher(prolific, round)
    second = again(prolific, round, first)
    assert second.arrive().kind == "consent" and second.submit().kind == "rate"
    assert first.arrive().code == round.codes["done"] and second.arrive().kind == "rate"
    prolific.submit(second.submission, second.finish().code)
    third = again(prolific, round, first).arrive()
    assert third.code == round.codes["no_seat"] and "already taken part" in third.text
    poll(round)
    payable = [entry for entry in ledger.entries(round) if entry.standing == "payable"]
    assert [entry.submission.remote_id for entry in payable] == [first.session_id, second.session_id]
    approvals.approve(round, [entry.submission.pk for entry in payable])
    poll(round)
    assert [prolific.earned(each.submission) for each in (first, second)] == [150, 150]


def test_a_returned_batch_does_not_keep_someone_from_their_next(prolific):
    round = published_round(3, TWO_EACH)
    first = starter(prolific, round)
    first.submission["status"] = "RETURNED"
    assert again(prolific, round, first).start().page.markers not in ([], first.page.markers)


def test_by_hand_the_list_names_submissions_and_one_session_takes_one_batch():
    round = planned_round(4, TWO_EACH)
    open_round(round)
    first = Annotator(round.entry_url).start()
    second = Annotator(round.entry_url, prolific_id=first.prolific_id)
    assert "unfinished work" in second.arrive().text
    first.finish()
    second.start().finish()
    assert ledger.approval_list(ledger.entries(round)) == f"{first.session_id},{second.session_id}"

    # Their first batch came without its session, which must not take a second.
    typed = Annotator(round.entry_url)
    typed.fetch(round.entry_url)
    typed.submit(prolific_id=typed.prolific_id)
    typed.finish()
    assert typed.arrive().code == round.codes["done"] and round.assignments.count() == 3


def test_someone_who_has_had_every_free_batch_is_told_so_before_consenting():
    round = open_first_round(make_study([1], settings=TWO_EACH), annotators=3)
    first = Annotator(round.entry_url).start()
    first.finish()
    page = Annotator(round.entry_url, prolific_id=first.prolific_id).arrive()
    assert page.code == round.codes["no_seat"] and "had already" in page.text and "have been taken" not in page.text
