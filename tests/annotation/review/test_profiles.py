"""The table of annotators, and the flags that review takes from it."""

import json
from datetime import timedelta

import pytest

from annotation.models import Assessment, Assignment, Profile
from annotation.people import erasure
from annotation.review import assessing, decisions
from benchmarks import annotators as simulation
from corpora.readers.files import Source
from partwise.errors import Refused
from partwise.jobs import queue, runner
from partwise.jobs.models import Job
from results.annotators.assessing import assess
from results.importing.annotations import import_annotations
from tests.factories import make_study, simulated_study

pytestmark = pytest.mark.django_db
ADMIN, API = "/admin/studies/study/", "/api/v1/studies/study/"
RANDOM, ONE_LABEL, NEVER_CHANGES = "p45", "p46", "p47"


def give(rows):
    import_annotations(Source("crowd.jsonl", "\n".join(map(json.dumps, rows)).encode()), "study")


@pytest.fixture
def study():
    study = make_study([6] * 60, simulation.PROTOCOL)
    rows = simulation.crowd(simulation.Design(4, 4, 4), seed=0)
    give(row | {"seconds": 2 if row["annotator"] == "p0" else 20} for row in rows)
    return study


def table(client):
    return {row["annotator"]: row for row in client.get(f"{API}annotators/").json()["results"]}


def test_imported_answers_get_flags_with_reasons_and_nobody_is_excluded(study, admin_client):
    rows = table(admin_client)
    names = [[flag["name"] for flag in rows[who]["flags"]] for who in ("p0", "p1", RANDOM, ONE_LABEL, NEVER_CHANGES)]
    assert names == [["Hurrying"], [], ["Looks random"], ["One answer"], ["Straight-lining"]]
    assert rows[RANDOM]["reliability"] < rows["p1"]["reliability"] and len(rows["p1"]["biases"]) == 8
    assert (rows["p0"]["answers"], rows["p0"]["pace"], rows["p0"]["assignments"]) == (24, 2, 1)

    reason = "an answer changed from one part to the next 0 of 80 times"
    stuck = study.assignments.get(annotator__pseudonym=NEVER_CHANGES)
    for page in ("review/?show=flagged", f"review/{stuck.pk}/", "annotators/?flagged=1&order=worst"):
        assert reason in admin_client.get(ADMIN + page).text
    assert reason in admin_client.get(f"{ADMIN}annotators/{stuck.annotator_id}/").text
    decisions.accept_unremarkable(study, None, None)
    undecided = study.assignments.exclude(review="accepted").values_list("annotator__pseudonym", "review")
    assert dict(undecided) == {who: "" for who, row in rows.items() if row["flags"]}


def test_the_figures_follow_exclusions_imports_and_erasures(study, admin_client):
    def disputes():
        return admin_client.get(f"{API}disagreements/").json()["results"]

    first = disputes()[0]
    assert f"{first['text_id']}, part {first['part']}" in admin_client.get(f"{ADMIN}annotators/disagreements/").text
    decisions.exclude(study.assignments.get(annotator__pseudonym=RANDOM), "Careless.", None)
    row = table(admin_client)[RANDOM]
    assert (row["assignments"], row["answers"], row["reliability"], row["flags"]) == (1, 0, None, [])
    give([{"text_id": first["text_id"], "part": 1, "annotator": RANDOM, "mood": "sad"}])
    unseen = study.corpus.texts.exclude(answers__assignment__annotator__pseudonym="p1").first()
    give([{"text_id": unseen.key, "part": 1, "annotator": "p1", "mood": "sad"}])
    assert [table(admin_client)[who]["answers"] for who in (RANDOM, "p1")] == [0, 25]

    erasure.erase(study.annotators.get(pseudonym="p1"), False)
    assert "p1" not in table(admin_client) and len(table(admin_client)) == 60
    erasure.erase(study.annotators.get(pseudonym="p2"), True)
    assert not Assessment.objects.exists() and len(table(admin_client)) == 59


def erasing_meanwhile(study):
    findings = assess(study)
    if person := study.annotators.filter(pseudonym="p1").first():
        erasure.erase(person, True)
    return findings


def test_an_erasure_during_the_work_starts_it_again(study, settings):
    settings.ASSESSOR = f"{__name__}.erasing_meanwhile"
    assessment = assessing.assess(study)
    assert assessment.fingerprint == assessing.fingerprint(study) and Profile.objects.count() == 59


def test_an_erasure_between_two_pieces_leaves_nothing_of_it(study, monkeypatch):
    def erase_after_the_first_piece(annotator, work, found):
        if Profile.objects.exists() and (person := study.annotators.filter(pseudonym="p1").first()):
            erasure.erase(person, True)
            assert not Profile.objects.exists()
        return profile_row(annotator, work, found)

    profile_row = assessing.profile_row
    monkeypatch.setattr(assessing, "PROFILES_AT_ONCE", 25)
    monkeypatch.setattr(assessing, "profile_row", erase_after_the_first_piece)
    assert assessing.assess(study).fingerprint == assessing.fingerprint(study)
    assert Profile.objects.count() == 59 and not Profile.objects.filter(answers=0).exists()


def test_an_import_that_was_still_hidden_at_the_assessment_is_not_accepted_unread(study, monkeypatch):
    assessment = assessing.assess(study)
    monkeypatch.setattr(assessing, "VALUES_AT_ONCE", 100)
    monkeypatch.setattr(queue, "send", lambda job: None)
    give([{"text_id": "t0", "part": 1, "annotator": "late", "mood": "sad"}])
    late = Assignment.objects.filter(annotator__pseudonym="late")
    late.update(ended_at=assessment.as_of - timedelta(minutes=1))
    assert decisions.accept_unremarkable(study, None, None) > 40
    assert late.get().review == ""


def test_a_job_assesses_a_large_study_and_later_work_is_not_accepted_unread(study, admin_client, monkeypatch):
    monkeypatch.setattr(assessing, "VALUES_AT_ONCE", 100)
    monkeypatch.setattr(queue, "send", lambda job: None)
    assert "once a worker runs" in admin_client.get(f"{ADMIN}annotators/").text
    with pytest.raises(Refused, match="still being worked out"):
        decisions.accept_unremarkable(study, None, None)
    runner.run(Job.objects.get().pk)
    assert admin_client.get(f"{API}annotators/").json()["up_to_date"]
    give([{"text_id": "t0", "part": 1, "annotator": "late", "mood": "sad"}])
    assert "have changed since" in admin_client.get(f"{ADMIN}review/").text
    assert decisions.accept_unremarkable(study, None, None) > 40
    assert Assignment.objects.get(annotator__pseudonym="late").review == ""


def test_work_and_checks_add_up_across_rounds(admin_client):
    study = simulated_study(make_study([3] * 4), capacity=6, rounds=2)
    first, second = study.assignments.order_by("pk")
    study.assignments.update(annotator=first.annotator, failed_checks=False)
    first.checks.update(passed=True)
    second.checks.update(passed=False)
    (row,) = table(admin_client).values()
    assert [row[name] for name in ("rounds", "answers", "checks_passed", "checks_asked")] == [2, 12, 2, 4]
    assert row["pace"] > 0 and row["reliability"] is row["same_choice"] is None
