"""What was erased or excluded does not come back through an import, and no import lets an ID out."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from analysis import reports
from analysis.options import ReportOptions
from annotation import history
from annotation.models import Answer
from annotation.people import erasure, identities
from annotation.review import decisions
from corpora.readers.files import Source
from partwise.errors import Refused
from results.adjudication import cases
from results.datasets import content
from results.datasets.card import data_card
from results.datasets.freezing import freeze
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db
PROTOCOL = """
title: Moods
checks: {count: 0}
questions:
  - {key: mood, type: single, label: Mood, options: [glad, sad]}
  - {key: note, type: text, label: Note, required: false}
"""
ID = "5f0a6e1b" * 3


@pytest.fixture
def user(client):
    user = User.objects.create_user("ria", is_staff=True)
    client.force_login(user)
    return user


@pytest.fixture
def study(user):
    return make_study([2, 2, 2], PROTOCOL, user=user)


def bring(*names, texts=("t0",), note="", **options):
    lines = [f"{text},{part},{name},glad,{note}" for name in names for text in texts for part in (1, 2)]
    table = "\n".join(["text_id,part,annotator,mood,note", *lines])
    return import_annotations(Source("answers.csv", table.encode()), "study", **options)


def everything_stored(study, capsys):
    call_command("dumpdata", "annotation", "analysis", "admin")
    frozen = [b"".join(content.lines(dataset)).decode() for dataset in study.datasets.all()]
    return capsys.readouterr().out + "".join(frozen)


@pytest.mark.parametrize(("answers", "rows"), [(True, 2), (False, 4)])
@pytest.mark.parametrize("name", ["rater-seven", ID])
def test_an_erased_name_is_gone_and_importing_the_file_again_brings_nothing_back(
    study, user, capsys, name, answers, rows
):
    bring(name, "other")
    annotator = identities.find(study, name)
    decisions.set_blocked(annotator, True, user)
    dataset = freeze(study)
    reports.store(study, ReportOptions(resamples=0))
    assert erasure.erase(annotator, answers, user)
    assert not erasure.erase(annotator, answers, user) and history.of(annotator).count() == 2

    outcome = bring(name, "other")
    assert outcome.added == 0 and any("were erased, left out: 2" in notice for notice in outcome.notices) is answers
    dataset.refresh_from_db()
    assert len(list(exported_rows(study, "all"))) == dataset.rows == rows
    assert name not in everything_stored(study, capsys) and study.annotators.count() == 2


def test_an_erased_participant_does_not_come_back_through_the_studys_own_export(study, tmp_path):
    person = Annotator(open_first_round(study).entry_url)
    person.start().finish()
    call_command("export", "study", "--output", tmp_path / "before.csv")
    erasure.erase(study.annotators.get(), True)
    assert import_annotations(tmp_path / "before.csv", "study").added == bring(person.prolific_id).added == 0
    assert not Answer.objects.exists()


def test_a_report_that_is_being_computed_does_not_outlive_an_erasure(study):
    bring("rater-seven", "other")
    annotator = identities.find(study, "rater-seven")

    def erase_midway(done, total, message):
        if message == "Pairs of annotators":
            erasure.erase(annotator, True)

    assert "rater-seven" not in reports.store(study, ReportOptions(resamples=0), erase_midway).content


def test_more_rows_of_excluded_work_stay_excluded(study, user):
    bring("careless", "careful")
    decisions.exclude(study.assignments.get(annotator__pseudonym="careless"), "Random answers.", user)
    outcome = bring("careless", "careful", texts=["t0", "t1"])
    assert outcome.added == 4 and "that you excluded, and so do not count: 2." in outcome.notices[0]
    assert {row["annotator"] for row in exported_rows(study)} == {"careful"} and study.assignments.count() == 2


@pytest.mark.parametrize("name", [ID.upper(), f"{ID}@email.prolific.com", f"{ID.upper()}@Email.Prolific.co"])
def test_every_form_of_a_prolific_id_is_one_person_under_a_pseudonym(study, name):
    bring(ID)
    assert bring(name).added == 0 and bring(name, texts=["t1"]).added == 2
    assert study.annotators.get().outside_id == ID
    assert ID not in str(list(exported_rows(study))).lower()


def test_an_id_inside_a_name_or_a_free_answer_stays_inside(study):
    assert bring(f"prolific_{ID}", note=f"I am {ID}").added == 2
    assert bring(f"prolific_{ID}", note=f"I am {ID}").added == 0
    assert ID not in str(list(exported_rows(study)))


def test_adjudications_are_nobodys_and_outlast_every_erasure(study, user, client):
    bring("judge", "other")
    bring("judge", adjudicated=True)
    text = study.corpus.texts.get(key="t1")
    cases.adjudicate(study, text, "writer", {1: {"mood": "sad"}}, 0, user)
    combined = study.annotators.get(pseudonym="adjudicated")

    assert "adjudicated" not in client.get("/admin/studies/study/annotators/").text
    assert client.get(f"/admin/studies/study/annotators/{combined.pk}/").status_code == 404
    assert [each["pseudonym"] for each in client.get("/api/v1/annotators/").json()["results"]] == ["judge", "other"]
    assert identities.find(study, "adjudicated") is None
    with pytest.raises(Refused, match="not of a person"):
        erasure.erase(combined, True)
    erasure.erase(identities.find(study, "judge"), True)
    assert Answer.objects.filter(assignment__source="adjudicated").count() == 3


def test_answers_for_dropped_texts_are_pointed_out(study):
    study.corpus.texts.filter(key="t1").update(status="dropped")
    (notice,) = bring("someone", texts=["t0", "t1"]).notices
    assert "dropped or rejected: 2, such as those for t1" in notice


def test_a_name_that_holds_an_id_is_found_for_erasure_until_it_is_erased():
    study, name = make_study([1], PROTOCOL), f"worker_{ID}"
    import_annotations(Source("a.csv", f"text_id,part,annotator,mood\nt0,1,{name},glad".encode()), "study")
    erasure.erase(identities.find(study, name), True)
    assert not Answer.objects.exists() and identities.find(study, name) is None


def test_combined_labels_are_neither_linked_nor_counted_as_a_person(admin_client):
    study = make_study([1], PROTOCOL)
    import_annotations(Source("a.csv", b"text_id,part,annotator,mood\nt0,1,majority,glad"), "study")
    assignment = study.assignments.get()
    page = admin_client.get(f"/admin/studies/study/review/{assignment.pk}/").text
    assert "by majority" in page and f"annotators/{assignment.annotator_id}/" not in page
    assert "| Annotators |" not in data_card(freeze(study))
