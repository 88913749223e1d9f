"""A researcher's large actions are all or nothing to every reader, and others may act in the middle of them."""

import io
import re
from itertools import count
from unittest import mock

import pytest
from django.contrib.auth.models import User
from django.test import Client

from analysis import reports
from analysis.options import ReportOptions
from annotation import history
from annotation.models import Annotator, Answer, Assignment, Round, Study
from annotation.people import erasure, lots
from annotation.people.admission import NoSeat, Visitor
from annotation.planning import plans, rounds
from annotation.review import assessing, decisions
from annotation.studies import study_scope
from annotation.work.seats import take_seat
from corpora import freezing as text_freezing
from corpora import reviewing
from corpora.deleting import delete_corpus
from corpora.models import Text
from corpora.readers.files import Source
from partwise.backup.writing import back_up
from partwise.errors import Refused
from partwise.heavy import locks
from results.datasets import content, freezing
from results.exports.choices import Export
from results.importing import adding
from results.importing.annotations import import_annotations
from tests.factories import make_corpus, make_study, open_first_round, simulated_study
from tests.kills import at_each_commit, check_all_or_nothing, survives, undone
from tests.recruiting.prolific.helpers import at_once
from training import runs
from training.engine.settings import settings_for
from training.models import ModelChunk

pytestmark = pytest.mark.django_db
PROTOCOL = """
title: Moods
checks: {count: 0}
questions:
  - {key: mood, type: single, label: Mood, options: [glad, sad]}
"""
ID = "5f0a6e1b" * 3
# These differ from one run of an action to the next.
PSEUDONYM = re.compile(r"a-[0-9a-f]{12}")
VARYING = {"id", "assignment", "token", "entry_url", "codes", "started_at", "ended_at", "url"}


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setattr(adding, "CHUNK_ROWS", 3)
    return make_study([2, 2, 2], PROTOCOL)


def bring(*names, texts=("t0", "t1")):
    lines = [f"{text},{part},{name},glad" for text in texts for part in (1, 2) for name in names]
    return import_annotations(Source("a.csv", "\n".join(["text_id,part,annotator,mood", *lines]).encode()), "study")


def steady(records):
    kept = [{name: value for name, value in record.items() if name not in VARYING} for record in records]
    return PSEUDONYM.sub("someone", repr(kept))


@pytest.fixture
def look():
    """What the API, exports, datasets, the history and planning show."""
    client = Client()
    client.force_login(User.objects.create_superuser("ria"))

    def look():
        seen = [steady(client.get(f"/api/v1/{path}/").json()["results"]) for path in ("rounds", "annotators")]
        for study in Study.objects.all():
            seen += [study.slug, study.simulated, study.assignments.count(), study.runs.count(), lots.kept(study)]
            seen += [steady(Export(study, **choice).build().records()) for choice in ({}, {"labels": "majority"})]
            seen += [steady(content.rows(dataset)) for dataset in study.datasets.order_by("pk")]
            seen.append(history.of_study(study).count())
            try:
                seen.append(len(plans.texts_of(plans.preview_plan(study, plans.Options()))))
            except Refused:
                seen.append(0)
        return [*seen, Answer.objects.count()]

    return look


def test_an_import_is_all_or_nothing_also_where_it_adds_to_earlier_work(study, look):
    bring("ann", texts=["t0"])
    assert check_all_or_nothing(lambda: bring("ann", ID), look) >= 4


def test_a_plan_is_all_or_nothing_and_so_is_discarding_it(study, look):
    def plan():
        plans.make_plan(study, plans.Options(capacity=4, rounds=2))

    assert check_all_or_nothing(plan, look) >= 4
    plan()
    assert check_all_or_nothing(lambda: plans.discard_plan(study), look) >= 4


def test_a_study_is_deleted_whole(study, look):
    plans.make_plan(study, plans.Options())
    assert check_all_or_nothing(lambda: erasure.delete_study(study), look) >= 4
    assert not survives(lambda: erasure.delete_study(study), 1)
    assert not make_study(slug="study").rounds.exists()


@pytest.mark.parametrize(("answers", "labels"), [(True, "consensus"), (False, "raw")])
def test_an_erasure_is_all_or_nothing(study, look, answers, labels):
    bring("ann", "bo")
    freezing.freeze(study, labels=labels)
    ann = study.annotators.get(pseudonym="ann")
    assert check_all_or_nothing(lambda: erasure.erase(ann, answers), look) >= 2


def test_runs_and_datasets_are_deleted_whole(study, look):
    bring("ann")
    dataset = freezing.freeze(study)
    settings = settings_for("lstm", {}).model_dump(mode="json")
    run = study.runs.create(dataset=dataset, recipe="lstm", settings=settings, results={})
    ModelChunk.objects.bulk_create(ModelChunk(run=run, upload="u", name="n", data=b"") for _ in range(3))
    assert check_all_or_nothing(lambda: runs.delete(run), look) >= 2
    runs.delete(run)
    assert check_all_or_nothing(lambda: freezing.delete(dataset, None), look) >= 1
    assert not survives(lambda: freezing.delete(dataset, None), 1)
    with pytest.raises(Refused, match="just been deleted"):
        runs.queue_start(study, settings_for("lstm", {}), None, dataset)


def test_texts_are_frozen_from_the_moment_that_their_round_opens(study, monkeypatch):
    monkeypatch.setattr(text_freezing, "TEXTS_PER_PIECE", 1)
    round = plans.make_plan(study, plans.Options())[0].round
    assert not survives(lambda: rounds.open_round(round), 1)
    assert Round.objects.get().status == "open" and not study.corpus.texts.filter(frozen=True).exists()
    with pytest.raises(Refused, match="released to annotators"):
        reviewing.reject(study.corpus.texts.last(), "Too late.", None)


def test_a_discarded_round_cannot_be_opened_before_it_is_swept(study):
    round = plans.make_plan(study, plans.Options())[0].round
    assert not survives(lambda: plans.discard_plan(study), 1)
    with pytest.raises(Refused, match="just been discarded"):
        rounds.open_round(round)


def test_accepting_all_can_be_taken_up_again(monkeypatch):
    monkeypatch.setattr(decisions, "CHUNK", 1)
    study = simulated_study(make_study([2] * 3, PROTOCOL), capacity=2)
    accepted, entries = study.assignments.filter(review="accepted"), study.entries.filter(about="assignment")
    assessing.refresh(study)  # Or else the first commit would be that of the flags.
    assert not survives(lambda: decisions.accept_unremarkable(study, None, None), 1)
    assert accepted.count() == entries.count() == 1
    assert decisions.accept_unremarkable(study, None, None) + 1 == accepted.count() == entries.count() > 1


def interrupted(action, interruption):
    """For each commit of the action, its refusal or None, with `interruption` done just after that commit."""
    for moment in count(1):
        commits, refusal = [], None

        def interrupt(commits=commits, moment=moment):
            commits.append(True)
            if len(commits) == moment:
                interruption()

        with undone():
            try:
                with at_each_commit(after=interrupt):
                    action()
            except Refused as error:
                refusal = str(error)
            if len(commits) < moment:
                return
            yield refusal


@pytest.mark.parametrize("is_known", [False, True])
def test_someone_who_arrives_during_their_import_is_one_person_and_gets_no_text_twice(study, is_known):
    round = open_first_round(study, capacity=2)
    if is_known:
        bring(ID, texts=["t2"])

    def arrive():
        try:
            take_seat(round, Visitor(ID, "visit"))
        except NoSeat as no_seat:
            assert no_seat.reason == "nothing_new"

    refusals = []
    for refusal in interrupted(lambda: bring(ID), arrive):
        refusals.append(refusal)
        assert Annotator._base_manager.get().outside_id == ID
        answered = set(Answer._base_manager.values_list("text", flat=True))
        assert answered.isdisjoint(Assignment.objects.values_list("batch__placements__text", flat=True))
    assert "during the import" in refusals[1] and refusals[-1] is None


@pytest.mark.parametrize("action", [lambda study: bring("ann"), lambda study: plans.make_plan(study, plans.Options())])
def test_either_a_review_or_the_work_that_relies_on_its_text_is_refused(study, action):
    outcomes = []

    def reject():
        try:
            reviewing.reject(study.corpus.texts.get(key="t1"), "No.", None)
            outcomes.append("rejected")
        except Refused:
            outcomes.append("kept")

    for refusal in interrupted(lambda: action(study), reject):
        assert (refusal is None) == (outcomes[-1] == "kept")
    assert set(outcomes) == {"rejected", "kept"}


def test_chunks_of_any_size_give_the_same_rows_from_a_shuffled_file(study, monkeypatch):
    lines = ["t1,2,bo,sad,", "t0,2,ann,sad,", "t1,1,ann,glad,1", "t1,1,bo,sad,2", "t0,1,ann,glad,3", "t0,2,ann,sad,"]
    file = Source("a.csv", "\n".join(["text_id,part,annotator,mood,confidence", *lines]).encode())
    for size in (1, 2, 100):
        monkeypatch.setattr(adding, "CHUNK_ROWS", size)
        with undone():
            assert import_annotations(file, "study").repeated == 1
            rows = Export(study).build().records()
            assert [(row["annotator"], row["part"], row["confidence"], row["changed"]) for row in rows] == [
                *[("bo", 2, 2, []), ("bo", 1, 2, None)],
                *[("ann", 2, 3, ["mood"]), ("ann", 1, 3, None), ("ann", 1, 1, None)],
            ]


def test_a_long_run_of_one_annotators_rows_is_compared_with_what_is_stored(study, monkeypatch):
    monkeypatch.setattr("results.importing.comparing.MANY_ROWS", 2)
    bring("ann", texts=["t1"])
    outcome = bring("ann", texts=["t0", "t1", "t2"])
    assert (outcome.added, outcome.known, study.assignments.count()) == (4, 2, 1)


def erase_bo(study):
    erasure.erase(study.annotators.get(pseudonym="bo"), answers=True)


def rename_bo(study):
    erasure.erase(study.annotators.get(pseudonym="bo"), answers=False)


def bring_more(study):
    bring("ann", "bo", texts=["t2"])


@pytest.mark.parametrize("labels", ["raw", "majority"])
@pytest.mark.parametrize("change", [erase_bo, rename_bo, bring_more])
def test_an_export_never_holds_half_of_a_change(study, monkeypatch, change, labels):
    monkeypatch.setattr("results.exports.answers.CHUNK_ROWS", 2)
    bring("ann", "bo")
    chunks = Export(study, labels=labels).build().chunks
    next(chunks)
    change(study)
    with pytest.raises(Refused, match="while they were being read"):
        next(chunks)


def once(action):
    """As a callback for progress."""
    waiting = [action]
    return lambda *progress: waiting and waiting.pop()()


def test_a_dataset_never_holds_half_an_import_and_a_report_starts_over(study, monkeypatch):
    monkeypatch.setattr("results.exports.answers.CHUNK_ROWS", 2)
    bring("ann", "bo")
    with undone(), pytest.raises(Refused, match="while they were being read"):
        freezing.freeze(study, progress=once(lambda: bring_more(study)))
    assert not study.datasets.exists()
    report = reports.store(study, ReportOptions(resamples=0), once(lambda: bring_more(study)))
    assert report.read()["label_counts"]["mood"]["glad"] == 12 and reports.refresh(report)


def test_a_deleted_corpus_shows_none_of_its_texts_before_they_are_swept(admin_client):
    corpus = make_corpus([1, 1])
    addresses = ["/api/v1/texts/", "/api/v1/imports/"]
    assert all(admin_client.get(address).json()["results"] for address in addresses)
    assert "2 texts" in admin_client.get("/admin/corpora/text/").text
    assert not survives(lambda: delete_corpus(corpus), 1) and Text._base_manager.count() == 2
    assert not any(admin_client.get(address).json()["results"] for address in addresses)
    assert "0 texts" in admin_client.get("/admin/corpora/text/").text


def test_a_backup_holds_no_answers_that_were_erased_before_a_kill(transactional_db, study):
    bring("ann", "bo")
    with mock.patch("partwise.heavy.changes.clear_up"):
        erase_bo(study)
    assert Answer._base_manager.count() == 8
    assert back_up(io.BytesIO()).tables["annotation_answer"].rows == 4


def test_a_request_waits_only_so_long_for_a_large_change(transactional_db, admin_client, study, monkeypatch):
    monkeypatch.setattr(locks, "REQUESTS_WAIT_SECONDS", 0.1)
    bring("ann")
    address, pages = f"/admin/studies/study/annotators/{study.annotators.get().pk}/", []

    def erase():
        pages.append(admin_client.post(address, {"action": "erase", "scope": "answers", "sure": "on"}, follow=True))

    with locks.exclusive(study_scope(study.pk)):
        at_once(erase)
    assert "Another large change is under way" in pages[0].text and Answer.objects.count() == 4
