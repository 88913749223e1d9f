import json
from collections import Counter
from operator import itemgetter

import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from annotation.models import Answer
from annotation.review import decisions
from corpora.readers.files import Source
from partwise.errors import Refused
from results.exports import answers
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, marker, open_first_round, simulated_study

identity = itemgetter("assignment", "text_id", "part", "experiencer")


@pytest.fixture
def study(db):
    return simulated_study(make_study([4, 2, 3] * 3, settings=["checks.count=1"]), paired=1, capacity=8)


def records(study, **options):
    return list(Export(study, **options).build().records())


def test_each_stored_answer_is_one_row(study):
    rows = {identity(row): row for row in exported_rows(study)}
    assert len(rows) == Answer.objects.count() > 27
    for answer in Answer.objects.select_related("text", "assignment__annotator", "assignment__batch"):
        row = rows[answer.assignment_id, answer.text.key, answer.part, answer.experiencer]
        assert row.items() >= answer.values.items()
        assert row["text"].startswith(marker(answer.text.key[1:], answer.part))
        assert (row["annotator"], row["batch"]) == (
            answer.assignment.annotator.pseudonym,
            answer.assignment.batch.number,
        )
        assert all(row[name] == getattr(answer, name) for name in ("confidence", "changed", "seconds"))
        assert row["prefilled"] is answer.prefilled


@pytest.mark.parametrize("options", [{}, {"labels": "majority"}, {"table": "progressions"}])
def test_the_size_of_chunks_changes_no_row(study, monkeypatch, options):
    expected = sorted(map(json.dumps, records(study, **options)))
    monkeypatch.setattr(answers, "CHUNK_ROWS", 3)
    monkeypatch.setattr(answers, "IDS_PER_QUERY", 2)
    assert max(map(len, Export(study, **options).build().chunks)) <= 4
    assert sorted(map(json.dumps, records(study, **options))) == expected


def test_progressions_fold_the_rows_without_loss(db):
    study = simulated_study(make_study([2, 3], settings=["experiencers=marked"]))
    progressions = records(study, table="progressions")
    unfolded = [
        {key: each[key] for key in each if key != "parts"} | part for each in progressions for part in each["parts"]
    ]
    assert sorted(unfolded, key=identity) == sorted(records(study), key=identity)
    assert len(progressions) == len({(row["assignment"], row["text_id"], row["experiencer"]) for row in unfolded})
    assert {each["experiencer_text"] for each in progressions} == {"", "house"}


def test_combined_labels_use_only_this_studys_assignments_that_count(study):
    simulated_study(make_study(slug="other", corpus=study.corpus))
    first, second = study.rounds.get(paired=True).assignments.all()
    assert Counter(row["votes"] for row in records(study, labels="majority"))[2] == first.answers.count()
    decisions.exclude(first, "Hurried.", None)
    rows = records(study, labels="confident")
    assert len(rows) == 27 and {row["votes"] for row in rows} == {1}
    assert second.pk in {row["assignment"] for row in rows} and first.pk not in {row["assignment"] for row in rows}


def test_adjudicated_labels_stay_apart_from_raw_ones(db):
    study = make_study()
    import_annotations(Source("raw.csv", b"text_id,part,annotator,effort\nt1,1,A,2\nt1,1,B,5\n"), "study")
    before = records(study), records(study, labels="majority")
    import_annotations(Source("a.csv", b"text_id,part,annotator,effort\nt1,1,judge,2.5\n"), "study", adjudicated=True)
    (row,) = records(study, labels="adjudicated")
    assert (row["annotator"], row["source"], row["effort"], row["emotion"]) == ("judge", "adjudicated", 2.5, None)
    assert (records(study), records(study, labels="majority")) == before
    assert records(study, include="all") == before[0]


@pytest.mark.parametrize(
    "options", [{"labels": "majority", "include": "all"}, {"table": "checks", "labels": "confident"}, {"table": "x"}]
)
def test_choices_that_make_no_sense_are_refused(db, options):
    with pytest.raises(Refused):
        Export(make_study(), **options)


def test_the_other_tables_hold_checks_feedback_and_reasons_but_no_ids(db):
    round = open_first_round(make_study([3, 3], settings=["checks.count=1"]), capacity=3)
    careless, other = Annotator(round.entry_url, attentive=False).start(), Annotator(round.entry_url).start()
    careless.until("feedback")
    careless.submit(feedback=[f"My friend {other.prolific_id} is in this too."])
    decisions.exclude(round.assignments.latest("pk"), f"Same as {careless.session_id}", None)
    first, second = records(round.study, table="assignments", include="all")
    assert (first["status"], first["checks_passed"], first["checks_failed"]) == ("failed_checks", 0, 1)
    assert (second["status"], second["review_reason"], second["ended_at"]) == ("excluded", "Same as [ID]", None)
    (check,) = records(round.study, table="checks", include="all")
    assert check["passed"] is False and check["given"] != check["expected"] and check["annotator"] == first["annotator"]
    (feedback,) = records(round.study, table="feedback", include="all")
    assert feedback["feedback"] == "My friend [ID] is in this too."
    assert records(round.study, table="feedback") == []


def test_the_command_takes_the_format_from_the_files_ending(study, tmp_path):
    readers = {"CSV": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    readers["jsonl"] = lambda path: pd.read_json(path, lines=True)
    expected = [[row["text"], row["effort"]] for row in exported_rows(study)]
    for ending, read in readers.items():
        call_command("export", "study", output=tmp_path / f"out.{ending}")
        assert read(tmp_path / f"out.{ending}")[["text", "effort"]].values.tolist() == expected
    assert (tmp_path / "out.CSV").read_bytes().startswith(b"\xef\xbb\xbftext_id,")


def test_the_command_says_what_it_left_out(study, capsysbinary):
    decisions.exclude(study.assignments.first(), "Hurried.", None)
    call_command("export", "study")
    out, err = capsysbinary.readouterr()
    assert out.startswith(b"text_id,") and b",excluded," not in out
    assert b"Left out: 1 (1 excluded)" in err and b"simulated" in err
    call_command("export", "study", include="all")
    assert b",excluded," in capsysbinary.readouterr().out


@pytest.mark.parametrize("name, options", [("old.json", {}), ("old.csv", {"table": "progressions"})])
def test_a_refused_export_leaves_the_old_file(db, tmp_path, name, options):
    make_study()
    (tmp_path / name).write_text("old")
    with pytest.raises(CommandError, match="jsonl"):
        call_command("export", "study", output=tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
