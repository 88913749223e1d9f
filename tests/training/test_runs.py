import io
import json
import zipfile
from datetime import timedelta
from unittest import mock

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotation.models import Answer, Assignment
from annotation.people.erasure import erase
from partwise.errors import Refused
from partwise.jobs.models import Job
from training import jobs, runs, sources, storage, tables
from training.engine.settings import settings_for
from training.models import Run
from training.status import current_status


def start(study, recipe="lstm", **changes):
    return runs.start(study, settings_for(recipe, {"folds": 3, "epochs": 2, "folds_per_job": 1, **changes}))


def test_folds_become_jobs_on_the_training_queue(study):
    def shares(run):
        return [job.arguments["numbers"] for job in runs.jobs_of(run) if job.queue == "training"]

    assert shares(start(study)) == [[1], [2], [3], [0]]
    assert shares(start(study, folds=4, folds_per_job=2)) == [[1, 2], [3, 4, 0]]


def test_too_little_data_is_refused_before_anything_is_queued(study):
    with pytest.raises(CommandError, match="10 folds need at least 10 different annotated texts, and there are 9"):
        call_command("train", "study", recipe="lstm", workers_only=True)
    assert not Run.objects.exists() and not Job.objects.exists()


def test_the_command_freezes_the_labels_that_it_is_given(study):
    with pytest.raises(CommandError, match="not allowed with"):
        call_command("train", "study", "--labels=consensus", "--dataset=1", recipe="lstm")
    options = {"recipe": "lstm", "set": ["folds=3"], "labels": "consensus", "workers_only": True}
    with mock.patch("training.management.commands.train.see_through"), pytest.raises(CommandError, match="resume"):
        call_command("train", "study", **options)
    assert Run.objects.get().dataset.labels == "consensus"


def test_a_calibration_that_did_harm_is_pointed_out():
    def note(error, before):
        return tables.calibration_note({"calibration": {"mood": {"error": error, "raw_error": before}}}, "mood")

    assert "made it worse" in note(0.23, 0.01) and "made it worse" not in note(0.03, 0.02)


def test_a_cancelled_run_resumes_after_its_finished_folds_with_the_same_result(study, work):
    whole, run = start(study, precision="fp32", folds_per_job=3), start(study, precision="fp32")
    work(2)
    first = run.folds.get(number=1).finished_at
    runs.cancel(run)
    work()
    assert (current_status(run.pk).state, current_status(run.pk).folds_done) == ("cancelled", 1)
    runs.resume(run)
    with pytest.raises(Refused, match="is queued"):
        runs.resume(run)
    assert [job.arguments["numbers"] for job in runs.jobs_of(run)] == [[2], [3], [0]]
    work()
    whole.refresh_from_db()
    run.refresh_from_db()
    assert run.folds.get(number=1).finished_at == first
    assert run.results["metrics"] == whole.results["metrics"]
    assert run.results["dataset_hash"] == study.datasets.get().sha256
    assert run.results["simulated"] and run.results["human"]["macro_f1"] > 0


def test_a_job_that_runs_again_trains_nothing_twice(study, work):
    run = start(study)
    work()
    stored = list(run.folds.values()), list(run.chunks.values())
    Run.objects.update(results=None)
    jobs.train_folds(lambda *_: None, run.pk, [0])
    assert (list(run.folds.values()), list(run.chunks.values())) == stored
    assert current_status(run.pk).state == "done"


def test_a_failed_fold_stops_the_others_and_says_why(study, work, tmp_path):
    run = start(study, encoder=str(tmp_path / "missing"))
    work()
    assert [job.state for job in runs.jobs_of(run)] == ["failed", "cancelled", "cancelled", "cancelled"]
    assert "could not be downloaded or read" in current_status(run.pk).error


def test_a_run_never_mixes_folds_from_before_and_after_an_erasure(study, work):
    run = start(study)
    work(1)
    erase(study.assignments.first().annotator, answers=True)
    work()
    assert "has been erased" in current_status(run.pk).error


def test_time_left_counts_only_the_work_since_the_run_was_resumed(study):
    run, now = start(study), timezone.now()
    run.folds.filter(number=1).update(finished_at=now - timedelta(days=3))
    Run.objects.update(started_at=now - timedelta(hours=10))
    Job.objects.filter(pk=run.folds.get(number=2).job_id).update(state="running", done=500, total=1000)
    status = current_status(run.pk)
    assert (status.state, status.share, round(status.seconds_left / 3600)) == ("running", 0.375, 50)


def test_adjudicated_labels_are_used_only_when_they_cover_every_text(study):
    study.assignments.filter(pk=study.assignments.last().pk).update(source=Assignment.Source.ADJUDICATED)
    assert sources.freeze(study, None).labels == "raw"
    study.assignments.update(source=Assignment.Source.ADJUDICATED)
    assert sources.freeze(study, None).labels == "adjudicated"


def test_a_part_that_nobody_rated_is_still_read(study):
    Answer.objects.filter(part=2).delete()
    example = sources.examples_from(sources.freeze(study, None), settings_for("prefix", {})).examples[0]
    assert "T0P2X" in example.parts[1] and [slot.part for slot in example.slots] == [0, 2, 3]


def test_a_transformer_survives_the_database_and_the_zip(study, work, tiny_encoder, tmp_path):
    run = start(study, "prefix", encoder=tiny_encoder, epochs=1, test_ids="t0")
    work()
    run.refresh_from_db()
    storage.write_zip(run, archive := io.BytesIO())
    zipfile.ZipFile(archive).extractall(tmp_path / "model")
    assert "These answers were simulated" in (tmp_path / "model/README.md").read_text()
    (tmp_path / "new.csv").write_text("id;text\nx;I ran home. The door was open!\n")
    for name, model in (("run", run.pk), ("folder", tmp_path / "model")):
        call_command("predict", model, tmp_path / "new.csv", output=tmp_path / name)
    assert (tmp_path / "run").read_text() == (tmp_path / "folder").read_text()
    records = [json.loads(line) for line in (tmp_path / "run").read_text().splitlines()]
    assert [(r["text_id"], r["part"], r["experiencer"]) for r in records] == [("x", 1, "dreamer"), ("x", 2, "dreamer")]
    assert len(records[0]["answers"]) == 11 and sum(records[0]["scores"]["emotion"].values()) == pytest.approx(
        1, abs=0.01
    )


def test_a_run_that_is_cancelled_while_it_is_prepared_queues_no_folds(study, work):
    run = runs.queue_start(study, settings_for("lstm", {"folds": 3, "epochs": 1}), None, None)
    Job.objects.update(state="running")
    runs.prepare(lambda *_: runs.cancel(run), run.pk)
    assert not run.folds.exists() and current_status(run.pk).state == "cancelled"
    runs.resume(run)
    work(1)
    runs.prepare(lambda *_: None, run.pk)
    assert run.folds.count() == 4 and current_status(run.pk).state == "queued"
