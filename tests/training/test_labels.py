"""Training agrees with the exports and the report on classes and on the consensus."""

import csv
import json

import numpy as np
import pytest
from django.core.management import call_command

from analysis import reports
from analysis.options import ReportOptions
from annotation.protocols.loading import load_protocol, preset, with_settings
from annotation.studies import update_protocol
from corpora.readers.files import Source
from partwise.errors import Refused
from results.datasets.freezing import freeze
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.factories import make_study, simulated_study
from training import runs, sources
from training.engine.questions import encode
from training.engine.settings import settings_for

pytestmark = pytest.mark.django_db


def data_of(study, **changes):
    return sources.examples_from(sources.freeze(study, None), settings_for("prefix", changes))


def test_one_merge_on_the_study_gives_the_report_and_training_the_same_classes(study):
    def classes(**merge):
        report = reports.build(study, ReportOptions(resamples=0, **merge))
        assert list(report["label_counts"]["emotion"]) == data_of(study, **merge).questions[0].classes
        return len(report["label_counts"]["emotion"])

    assert classes() == 10
    update_protocol(study, with_settings(study.protocol_source, ["merge=thesis"]))
    assert (classes(), classes(merge="none")) == (6, 10)
    with pytest.raises(Refused, match="merge: The merge names bliss"):
        load_protocol(with_settings(preset("dreams"), ["merge=good=joy+bliss"]))


def test_a_model_is_tested_against_the_consensus_that_is_exported():
    study = simulated_study(make_study([3] * 8), capacity=6, paired=2, annotators=3)
    data, dataset = data_of(study), freeze(study, labels="consensus")
    exported = {(row["text_id"], row["part"]): row for row in Export(study, labels="consensus").build().records()}
    rows = [exported[example.text_id, slot.part + 1] for example in data.examples for slot in example.slots]
    np.testing.assert_allclose(data.gold, encode(data.questions, rows), atol=0.002)
    frozen = sources.examples_from(dataset, settings_for("prefix", {}))
    assert frozen.targets[:, 0].tolist() == pytest.approx([row["emotion.share.joy"] for row in rows])


def test_a_run_on_adjudicated_labels_shows_the_agreement_of_the_annotators(work):
    study = make_study([1] * 8, "title: Moods\nquestions: [{key: mood, type: single, label: M, options: [glad, sad]}]")

    def bring(name, sad, **options):
        lines = [f"t{text},1,{name},{'sad' if text < sad else 'glad'}" for text in range(8)]
        table = "\n".join(["text_id,part,annotator,mood", *lines])
        import_annotations(Source("answers.csv", table.encode()), "study", **options)

    bring("ann", sad=4)
    bring("bob", sad=2)
    bring("judge", sad=3, adjudicated=True)
    run = runs.start(study, settings_for("lstm", {"folds": 2, "epochs": 1, "final_model": False}))
    work()
    run.refresh_from_db()
    assert (run.dataset.labels, run.results["human"]["accuracy"]) == ("adjudicated", 0.75)


def test_meld_trains_a_model_of_every_speaker_that_reads_new_conversations(
    reference_data, work, tiny_encoder, tmp_path, capsys
):
    path = reference_data / "meld" / "dev_sent_emo.csv"
    call_command("import_texts", path, corpus="meld", kind="conversation")
    call_command("create_study", "meld", corpus="meld", protocol="conversations")
    call_command("import_annotations", path, study="meld")
    changes = [f"encoder={tiny_encoder}", "epochs=1", "folds=2", "batch=16"]
    call_command("train", "meld", recipe="prefix", set=changes, json=True)
    results = json.loads(capsys.readouterr().out.splitlines()[-1])
    classes = results["metrics"]["questions"]["emotion"]["classes"]
    assert (sum(scores["n"] for scores in classes.values()), classes["neutral"]["n"]) == (1109, 470)

    turns = [("Ann", "You came!"), ("Bob", "My flight was cancelled."), ("Ann", "Good.")]
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "speaker", "text"), *(("new", *turn) for turn in turns)])
    call_command("predict", results["run"], tmp_path / "new.csv", output=tmp_path / "out")
    records = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert [(r["part"], r["experiencer"]) for r in records] == [(1, "Ann"), (2, "Bob"), (3, "Ann")]
    assert all(record["answers"]["emotion"] in classes for record in records)
