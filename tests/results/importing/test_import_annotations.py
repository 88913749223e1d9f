import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Annotator, Answer, Assignment, Study
from corpora.readers.files import Source
from partwise.errors import Refused
from results.datasets.files import as_zip
from results.datasets.freezing import freeze
from results.exports.choices import Export
from results.exports.formats import stream
from results.importing.annotations import import_annotations
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, simulated_study

pytestmark = pytest.mark.django_db

PROTOCOL = """
title: Every kind of question
experiencers: marked
prefill: random
checks: {count: 0}
pages: [[mood, Tags], [effort, note]]
questions:
  - {key: mood, type: single, label: Mood, options: {calm: At ease, "007": Secret, NA: North America}}
  - {key: Tags, type: multiple, label: Tags, options: [red, green, dark blue]}
  - {key: effort, type: scale, label: Effort, min: -2, max: 2}
  - {key: note, type: text, label: Note, required: false}
"""
AWKWARD = [
    {"id": "=1+1", "parts": ['=SUM(A1) "he" said; 😀 so', "-Then, my sister left", "'Tis so"]},
    {"id": "007", "parts": ["Café à Zürich", "NA", "@home | away"]},
]


def table(*lines, header="text_id,part,annotator,emotion,effort"):
    return Source("answers.csv", "\n".join([header, *lines]).encode())


def exported(study, format="jsonl", **choice):
    return Source(f"export.{format}", b"".join(stream(Export(study, **choice).build(), format)))


def content(study, **choice):
    """Rows with each assignment's number, which is the database's own, replaced by its rank."""
    records = list(Export(study, **choice).build().records())
    ranks = {number: rank for rank, number in enumerate(dict.fromkeys(row["assignment"] for row in records))}
    records = [row | {"assignment": ranks[row["assignment"]]} for row in records]
    return sorted(records, key=lambda row: [row[key] for key in ("annotator", "text_id", "experiencer", "part")])


@pytest.fixture
def original():
    study = simulated_study(make_study(protocol=PROTOCOL, corpus=make_corpus(records=AWKWARD)), paired=1, annotators=4)
    first, second, *_ = study.assignments.order_by("pk")
    Assignment.objects.filter(pk=first.pk).update(review="excluded")
    Assignment.objects.filter(pk=second.pk).update(failed_checks=True)
    answer = first.answers.first()
    answer.values["note"] = '=cmd|"x"\nsecond line'
    answer.save()
    second.answers.update(changed=None)
    second.answers.filter(part__gt=1).update(changed=[])
    return study


@pytest.mark.parametrize(
    ("format", "form"),
    [*((name, "answers") for name in ("csv", "jsonl", "xlsx", "parquet")), ("jsonl", "progressions")],
)
def test_an_export_comes_back_without_loss_and_only_once(original, format, form):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    copy = make_study(protocol=PROTOCOL, corpus=original.corpus, slug="copy")
    file, expected = exported(original, format, table=form, include="all"), content(original, include="all")
    assert {row["status"] for row in expected} == {"finished", "excluded", "failed_checks"}
    assert any(row["experiencer_text"] for row in expected)

    outcome = import_annotations(file, "copy")
    assert (outcome.added, outcome.notices, outcome.study.simulated) == (len(expected), [], True)
    assert content(copy, include="all") == expected
    assert content(copy) == content(original)
    for slug in ("copy", original.slug):
        again = import_annotations(file, slug)
        assert (again.added, again.known) == (0, len(expected))
    assert copy.assignments.count() == original.assignments.count()


def test_a_frozen_dataset_comes_back_from_its_zip(original):
    copy = make_study(protocol=PROTOCOL, corpus=original.corpus, slug="copy")
    import_annotations(Source("dataset.zip", b"".join(as_zip(freeze(original)))), "copy")
    assert content(copy) == content(original)


def test_majority_labels_never_count_as_one_more_annotator(original):
    file = exported(original, "csv", labels="majority")
    with pytest.raises(Refused, match="Majority or consensus labels cannot stand among"):
        import_annotations(file, original.slug)
    import_annotations(file, original.slug, adjudicated=True)
    adjudicated, majority = (content(original, labels=labels) for labels in ("adjudicated", "majority"))
    assert [row["effort"] for row in adjudicated] == [row["effort"] for row in majority]


def test_a_minimal_table_needs_only_the_answers_that_it_has():
    study = make_study([2, 3])
    outcome = import_annotations(table("t0,1,ann,joy,", "t0,2,ann,fear,4", "t1,1,bo,joy,NA", "t1,2,bo,,"), "study")
    found = [(r["annotator"], r["emotion"], r["effort"], r["changed"]) for r in exported_rows(study)]
    assert found == [("ann", "joy", None, None), ("ann", "fear", 4, ["emotion", "effort"]), ("bo", "joy", None, None)]
    assert {(row["experiencer"], row["source"], row["status"]) for row in exported_rows(study)} == {
        ("dreamer", "imported", "finished")
    }
    assert outcome.notices == ["Rows with no answer, left out: 1."]
    assert all(study.corpus.texts.values_list("frozen", flat=True))


def test_a_table_as_people_type_it_gives_the_same_values():
    study = make_study([2])
    lines = ["My results;;;;;", "Text ID;Part;Annotator;Emotion;Effort;Confidence;Remark", "t0;1,0; ann ;JOY;3.0;;x"]
    file = Source("typed.csv", "\r\n".join([*lines, "t0;2;ann;anger / annoyance;2;4;"]).encode("utf-8-sig"))
    outcome = import_annotations(file, "study")
    found = [(row["annotator"], row["emotion"], row["effort"], row["confidence"]) for row in exported_rows(study)]
    assert found == [("ann", "joy", 3, 4), ("ann", "anger", 2, 4)]
    assert outcome.notices == ["These columns match no question, and were left out: remark."]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("emotion", "bliss", "emotion is 'bliss', but must be one of joy, "),
        ("emotion", "joy|fear", "emotion is 'joy|fear'"),
        ("effort", "6", "effort is 6, but must be a whole number from 1 to 5"),
        ("effort", "2.5", "effort is 2.5, but must be a whole number"),
        ("effort", "inf", "effort is inf"),
        ("effort", True, "effort is True"),
        ("effort", [1], "effort must be a string"),
        ("text_id", "t9", "the study's corpus has no text with the id 't9'"),
        ("part", 0, "the part of text t0 is 0, but must be a whole number from 1 to 2"),
        ("part", 3, "the part of text t0 is 3"),
        ("part", None, "the part is missing"),
        ("part", 1, "it answers the same part as line 1, but differently"),
        ("annotator", " ", "the annotator needs a name"),
        ("annotator", ["a"], "each of annotator, "),
        ("experiencer", "p1:0-4", "the experiencer is 'p1:0-4', but this study asks only about the dreamer"),
        ("text", "Something else.", "part 2 of text t0 is 'T0P2X My sister"),
        ("confidence", 5, "confidence is 5"),
        ("confidence", 1, "a text has one confidence, but line 1 gives it another"),
        ("status", "done", "status is done, but must be one of"),
        ("changed", ["mood"], "changed names 'mood'"),
        ("seconds", "1,203", "seconds is 1,203, where the comma may group thousands"),
        ("seconds", -1, "seconds is -1"),
    ],
)
def test_a_wrong_value_names_its_row_and_stores_nothing(column, cell, message):
    study = make_study([2])
    good = {"text_id": "t0", "part": 1, "annotator": "ann", "emotion": "joy", "confidence": 3}
    lines = [good, good | {"part": 2, "emotion": "fear", column: cell}]
    with pytest.raises(Refused) as refusal:
        import_annotations(Source("a.jsonl", "\n".join(map(json.dumps, lines)).encode()), "study")
    assert str(refusal.value).startswith(f"a.jsonl, line 2: {message}")
    study.refresh_from_db()
    assert (Annotator.objects.count(), study.simulated, study.corpus.texts.get().frozen) == (0, None, False)


@pytest.mark.parametrize(
    ("span", "words", "message"),
    [("p2:0-5", "", "before it is revealed"), ("p1:0-99", "", "not inside"), ("p1:9-15", "house", "is 'sister' in")],
)
def test_a_span_must_lie_on_its_words_in_a_revealed_part(span, words, message):
    make_study([2], PROTOCOL)
    header = "text_id,part,annotator,mood,experiencer,experiencer_text"
    with pytest.raises(Refused, match=message):
        import_annotations(table(f"t0,1,ann,calm,{span},{words}", header=header), "study")


def test_a_longer_file_adds_only_its_new_rows_and_never_overwrites():
    study = make_study([2])
    import_annotations(table("t0,1,ann,joy,1"), "study")
    with pytest.raises(Refused, match="row 3: the study holds a different answer from this annotator"):
        import_annotations(table("t0,2,ann,fear,2", "t0,1,ann,joy,5"), "study")
    assert Answer.objects.count() == 1
    outcome = import_annotations(table("t0,2,ann,fear,2", "t0,1,ann,joy,1"), "study")
    assert (outcome.added, outcome.known, study.assignments.count()) == (1, 1, 1)


def test_adjudicated_labels_may_be_fractions_and_stand_beside_the_raw_ones():
    study = make_study([1])
    import_annotations(table("t0,1,ann,joy,1"), "study")
    import_annotations(table("t0,1,ann,fear,2.25"), "study", adjudicated=True)
    assert [(row["effort"], row["source"]) for row in content(study, labels="adjudicated")] == [(2.25, "adjudicated")]
    assert [row["effort"] for row in exported_rows(study)] == [1]
    with pytest.raises(Refused, match="different answer"):
        import_annotations(table("t0,1,bo,joy,2"), "study", adjudicated=True)


def test_a_study_with_only_adjudicated_labels_exports_and_freezes_them_by_default():
    study = make_study([1])
    import_annotations(table("t0,1,ann,fear,2.25"), "study", adjudicated=True)
    assert [row["effort"] for row in Export(study).build().records()] == [2.25]
    assert (freeze(study).labels, freeze(study).rows) == ("adjudicated", 1)


def test_simulated_and_real_answers_never_meet():
    make_study([2])
    header = "text_id,part,annotator,emotion,source"
    with pytest.raises(Refused, match="mixes simulated and real"):
        import_annotations(table("t0,1,a,joy,simulated", "t0,1,b,joy,", header=header), "study")
    assert import_annotations(table("t0,1,a,joy,simulated", header=header), "study", adjudicated=True).study.simulated
    with pytest.raises(Refused, match="holds simulated answers"):
        import_annotations(table("t0,1,b,joy,1"), "study")


def test_a_prolific_id_in_the_file_stays_out_of_exports():
    study, prolific_id = make_study([1]), "5f" * 12
    for added in (1, 0):
        assert import_annotations(table(f"t0,1,{prolific_id},joy,1"), "study").added == added
    assert prolific_id.encode() not in exported(study).data


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (table("t0,1,joy", header="text_id,part,emotion"), "no column or field named annotator. Found: text_id"),
        (table("t0,1,a,joy", header="text_id,part,annotator,feeling"), "no answer to this study's questions"),
        (table(), "no rows"),
        (Source("a.zip", b"PK"), "damaged"),
        (Source("a.parquet", b"PAR1"), "Parquet"),
        (Source("a.json", b'[{"id": 1, "annotations": 2}]'), "Text 1 does not have the layout"),
        (Source("a.jsonl", b'{"text_id": "t0", "annotator": "a", "parts": [1]}'), "parts must be a list of answers"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(file, message):
    make_study([1])
    with pytest.raises(Refused, match=message):
        import_annotations(file, "study")


def test_the_command_says_what_it_added_and_needs_a_study(tmp_path):
    path, out = tmp_path / "answers.csv", StringIO()
    path.write_bytes(table("t0,1,ann,joy,1").data)
    with pytest.raises(CommandError, match="There is no study 'study'"):
        call_command("import_annotations", path, "--study", "study")
    assert not Study.objects.exists()
    make_study([1])
    call_command("import_annotations", path, "--study", "study", stdout=out)
    assert out.getvalue() == "Added 1 answer to study.\n"
