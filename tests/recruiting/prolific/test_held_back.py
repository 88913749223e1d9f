"""Someone finishes, then returns their submission."""

import pytest

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import COUNTED, Assignment, Round
from annotation.review import decisions as review
from annotation.review import monitoring
from corpora.readers.files import Source
from recruiting.prolific.paying import bonuses, decisions
from results.datasets.freezing import freeze
from results.importing.annotations import import_annotations
from tests.exported import left_out
from tests.factories import make_study
from tests.recruiting.prolific.helpers import PROTOCOL, assignment_of, entry_of, finisher, poll, starter

pytestmark = pytest.mark.django_db


def counts(round, client):
    """How many assignments count, by everything that says so."""
    study = round.study
    export = client.get("/api/v1/studies/study/export.jsonl").getvalue()
    return {
        monitoring.tallies(Round.objects.all())[round.pk].counted,
        len(export.splitlines()),
        len(client.get("/api/v1/assignments/?status=finished").json()["results"]),
        reports.build(study, ReportOptions())["sample"]["answers"],
        freeze(study, None).rows,
    }


@pytest.mark.parametrize("accepted_before", [False, True])
def test_returned_work_counts_nowhere_until_it_is_accepted(prolific, round, admin_client, accepted_before):
    person, _ = finisher(prolific, round), finisher(prolific, round)
    if accepted_before:
        review.accept(assignment_of(person), None)
    assert counts(round, admin_client) == {2}
    person.submission["status"] = "RETURNED"
    poll(round)
    assert review.accept_unremarkable(round.study, round, None) == 1
    assert (counts(round, admin_client), left_out(round.study)) == ({1}, {"held_back": 1})
    assert "Held back." in admin_client.get(f"/admin/studies/study/review/{assignment_of(person).pk}/").text
    review.accept(assignment_of(person), None)
    poll(round)
    assert counts(round, admin_client) == {2}
    review.undo(assignment_of(person), None)
    assert counts(round, admin_client) == {1}


def test_whoever_returns_and_then_finishes_leaves_the_seat_to_their_replacement(prolific, round):
    first = starter(prolific, round)
    first.submission["status"] = "RETURNED"
    poll(round)
    second = starter(prolific, round)
    assert first.finish().code == round.codes["done"]
    assert [assignment_of(each).status for each in (first, second)] == ["surplus", "active"]


def test_held_back_work_stays_so_through_an_export_and_an_import(prolific, round, admin_client):
    finisher(prolific, round).submission["status"] = "RETURNED"
    poll(round)
    export = admin_client.get("/api/v1/studies/study/export.csv?include=all").getvalue()
    copy = make_study(protocol=PROTOCOL, slug="copy", corpus=round.study.corpus)
    import_annotations(Source("answers.csv", export), "copy")
    assert left_out(copy) == {"held_back": 1} and not Assignment.objects.filter(COUNTED).exists()


def test_whether_returned_work_is_owed_is_a_decision_of_its_own(prolific, round):
    person = finisher(prolific, round)
    person.submission["status"] = "RETURNED"
    poll(round)
    assignment = assignment_of(person)
    assert entry_of(round, person).standing == "decide"
    review.exclude(assignment, "They withdrew.", None)
    assert entry_of(round, person).standing == "decide" and not bonuses.propose(round, "reward").people
    decisions.set_owed(round, assignment.pk, False)
    poll(round)
    assert entry_of(round, person).standing == "not_owed"
    decisions.set_owed(round, assignment.pk, True)
    assert bonuses.propose(round, "reward").assignments == [assignment.pk]
    assert not Assignment.objects.filter(COUNTED).exists()
