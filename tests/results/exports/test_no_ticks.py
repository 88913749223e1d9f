"""No ticks on an optional multiple choice is an answer, and differs from no answer in every format."""

import numpy as np
import pytest

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Study
from annotation.protocols.loading import load_protocol
from corpora.readers.files import Source
from results.exports.choices import Export
from results.exports.formats import stream
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from training.engine.examples import prepare
from training.engine.questions import decide, lay_out
from training.engine.settings import settings_for

pytestmark = pytest.mark.django_db
PROTOCOL = """
title: Needs
checks: {count: 0}
questions:
  - {key: needs, type: multiple, label: Needs, required: false, options: [food, sleep]}
  - {key: mood, type: single, label: Mood, options: [glad, sad]}
"""


@pytest.fixture
def study():
    """One tick, two people's none, and an imported row that skipped the question."""
    round = open_first_round(make_study([1], PROTOCOL), paired=1, annotators=3)
    for ticks in (["food"], [], []):
        annotator = Annotator(round.entry_url).start()
        annotator.submit(needs=ticks)
        annotator.finish()
    import_annotations(Source("more.csv", b"text_id,part,annotator,needs,mood\nt0,1,skipper,,glad"), "study")
    return round.study


def needs(study, **choice):
    return [row["needs"] for row in Export(study, **choice).build().records()]


def test_two_peoples_none_outvotes_one_tick_everywhere(study):
    assert needs(study) == [["food"], [], [], None]
    assert needs(study, labels="majority") == [[]]
    report = reports.build(study, ReportOptions(resamples=0))
    assert (report["labels"]["needs"]["n"], report["label_counts"]["needs"]) == (3, {"food": 1, "sleep": 0})
    assert report["labels"]["needs"]["none"] == 2
    assert report["agreement"]["needs"]["same_answer"]["value"] == pytest.approx(1 / 3)
    data = prepare(Export(study).build().records(), study.protocol.codebook(), settings_for("joint", {"pick": "all"}))
    assert data.gold[:, :2].tolist().count([0, 0]) == 2


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx", "parquet"])
def test_the_difference_survives_an_export_and_an_import(study, format):
    copy = make_study(protocol=PROTOCOL, corpus=study.corpus, slug="copy")
    import_annotations(Source(f"export.{format}", b"".join(stream(Export(study).build(), format))), "copy")
    assert needs(copy) == [["food"], [], [], None]


def test_an_export_that_wrote_none_as_an_empty_cell_still_matches_the_study(study):
    written = b"".join(stream(Export(study).build(), "csv")).replace(b",[],", b",,")
    assert import_annotations(Source("old.csv", written), "study").known == 4


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx", "parquet"])
def test_a_stored_study_with_a_key_like_one_of_our_columns_imports_its_own_export(study, format):
    for each in (study, copy := make_study(protocol=PROTOCOL, corpus=study.corpus, slug="copy")):
        Study.objects.filter(pk=each.pk).update(protocol_source=PROTOCOL.replace("key: mood", "key: Status"))
        each.refresh_from_db()
    for answer in study.corpus.texts.get().answers.all():
        answer.values["Status"] = "sad"
        answer.save()
    import_annotations(Source(f"export.{format}", b"".join(stream(Export(study).build(), format))), "copy")
    assert [(row["Status"], row["status"]) for row in Export(copy).build().records()] == [("sad", "finished")] * 4


@pytest.mark.parametrize(("required", "predicted"), [("false", []), ("true", ["sleep"])])
def test_a_model_can_predict_none_of_them_where_annotators_could_say_so(required, predicted):
    codebook = load_protocol(PROTOCOL.replace("required: false", f"required: {required}")).codebook()
    (question,) = lay_out(codebook[:1], {})
    decided = decide([question], np.array([[-4.0, -3.0], [2.0, -3.0]]))
    assert list(map(question.decode, decided)) == [predicted, ["food"]]


def test_the_table_of_checks_tells_no_ticks_from_no_answer():
    round = open_first_round(make_study([1], PROTOCOL, ["checks.count=1"]))
    annotator = Annotator(round.entry_url).start()
    annotator.until("check")
    annotator.submit(needs=[])
    written = b"".join(stream(Export(round.study, "checks", include="all").build(), "csv"))
    assert written.strip().endswith(b",[]")
