"""Adjudicating long texts, conversations and questions about a whole text."""

import pytest

from analysis import reports
from analysis.options import ReportOptions
from annotation.models import Answer
from annotation.protocols.loading import load_protocol, preset
from corpora.readers.files import Source
from partwise.errors import Refused
from results.adjudication.settling import answered_texts
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.factories import make_corpus, make_study, simulated_study

DREAMS = load_protocol(preset("dreams")).questions
TALK = """
title: Talk
experiencers: speaker
checks: {count: 0}
questions:
  - {key: heat, type: slider, label: Heat, max: 1000}
  - {key: ending, type: single, per: text, label: Ending, options: [good, bad]}
"""


def long_text(client, member, parts):
    study = make_study([parts], user=member)
    header = ",".join(["text_id,part,annotator", *(question.key for question in DREAMS)])
    lines = [f"t0,{part},{who},joy" + ",2" * 10 for who in ("ann", "bo") for part in range(1, parts + 1)]
    import_annotations(Source("answers.csv", "\n".join([header, *lines]).encode()), "study")
    client.force_login(member)
    return study, f"/admin/studies/study/progressions/{study.corpus.texts.get().pk}/"


def settled(study, *keys):
    return [tuple(row[key] for key in keys) for row in Export(study, labels="adjudicated").build().records()]


def fields_of(page):
    form = page.context["form"]
    return {"version": page.context["version"], **{name: v for name, v in form.initial.items() if v is not None}}


def test_the_page_of_a_text_with_a_thousand_parts_is_small(client, member):
    _, address = long_text(client, member, 1000)
    for part, shown in [("", "T0P1X"), ("990", "T0P1000X"), ("9" * 30, "T0P1X"), ("²", "T0P1X")]:
        page = client.get(address, {"part": part})
        assert shown in page.text and len(page.content) < 200_000


def test_a_long_text_is_saved_page_by_page_and_each_page_keeps_the_others(client, member):
    study, address = long_text(client, member, 95)
    first = address
    for _ in range(5):
        assert answered_texts(study, only_open=True).exists()
        address = client.post(address, fields_of(client.get(address)) | {"next": ""}).url
    assert address == "/admin/studies/study/progressions/"
    assert not answered_texts(study, only_open=True).exists()

    second = f"{first}?part=21"
    saved = client.post(second, fields_of(client.get(second)) | {"21-emotion": "fear"}, follow=True)
    assert "Saved the adjudication of text t0, parts 21 to 40." in saved.text
    assert settled(study, "part", "emotion") == [(part, "fear" if part == 21 else "joy") for part in range(1, 96)]


def test_a_form_that_holds_all_parts_loses_none(client, member):
    study, address = long_text(client, member, 95)
    fields = {f"{part}-{q.key}": "fear" if q.options else 3 for part in range(1, 96) for q in DREAMS}
    client.post(address, fields | {"version": 0})
    assert settled(study, "emotion") == [("fear",)] * 95


@pytest.fixture
def talk(client, member):
    speakers = ["Ann", "Bo", "Ann"]
    record = {"id": "t", "messages": [{"speaker": who, "text": f"Turn {at}."} for at, who in enumerate(speakers)]}
    corpus = make_corpus(kind="conversation", records=[record], user=member)
    study = make_study(protocol=TALK, corpus=corpus, user=member)
    simulated_study(study)
    for part in (1, 2, 3):
        Answer.objects.filter(part=part).update(values={"heat": part * 100, "ending": "good"})
    client.force_login(member)
    return study, f"/admin/studies/study/progressions/{corpus.texts.get().pk}/"


def test_a_speaker_is_settled_at_their_own_turns_and_the_whole_text_once_for_everyone(client, talk):
    study, address = talk
    ann, bo = f"{address}?experiencer=Ann", f"{address}?experiencer=Bo"
    page = client.get(ann)
    assert fields_of(page) == {"version": 0, "1-heat": 100, "3-heat": 300, "3-ending": "good"}
    assert ">750</text>" in page.text and page.context["chart"].count("<text") < 20
    client.post(ann, fields_of(page) | {"3-ending": "bad"})
    assert fields_of(client.get(bo))["2-ending"] == "bad"
    client.post(bo, fields_of(client.get(bo)) | {"2-ending": "good"})
    expected = [(1, "Ann", "good"), (2, "Bo", "good"), (3, "Ann", "good")]
    assert sorted(settled(study, "part", "experiencer", "ending")) == expected


def test_a_report_can_be_about_one_speaker(client, talk):
    study, _ = talk
    report = reports.build(study, ReportOptions(experiencer="Ann"))
    assert (report["sample"]["answers"], report["scales"]["heat"]["absolute_change"]["mean"]) == (2, 200)
    assert report["label_counts"]["ending"] == {"good": 1, "bad": 0}
    for name in ("ann", "marked", "A\0"):
        with pytest.raises(Refused, match="Choose Ann or Bo"):
            reports.build(study, ReportOptions(experiencer=name))
    page = client.get("/admin/studies/study/report/", {"experiencer": "Cy"}).text
    assert "no experiencer &#x27;Cy&#x27;" in page and '<option value="Bo">Bo</option>' in page
