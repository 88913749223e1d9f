import hashlib
import io
import zipfile

import pandas as pd
import pytest

from annotation import studies
from annotation.people.erasure import erase
from annotation.protocols.loading import with_settings
from annotation.review import decisions
from corpora.readers.files import Source
from partwise.errors import Refused
from results.datasets import content
from results.datasets.card import data_card
from results.datasets.files import as_zip
from results.datasets.freezing import freeze
from results.datasets.models import Chunk, Dataset
from results.exports import answers, columns
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round, simulated_study


@pytest.fixture
def study(db, monkeypatch):
    monkeypatch.setattr(answers, "CHUNK_ROWS", 20)
    return simulated_study(make_study([4, 2, 3] * 3, settings=["checks.count=0"]), paired=1, capacity=8)


def unzipped(dataset):
    with zipfile.ZipFile(io.BytesIO(b"".join(as_zip(dataset)))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_dataset_keeps_its_content_while_the_study_moves_on(study):
    dataset, before = freeze(study), list(exported_rows(study))
    files = unzipped(dataset)
    decisions.exclude(study.assignments.first(), "Hurried.", None)
    studies.update_protocol(study, with_settings(study.protocol_source, ["title=Later"]))
    dataset = Dataset.objects.get()
    assert list(content.rows(dataset)) == before and dataset.rows == len(before) and dataset.chunks.count() > 1
    assert unzipped(dataset) == files
    assert hashlib.sha256(files["answers.jsonl"]).hexdigest() == dataset.sha256
    assert dataset.sha256 in files["README.md"].decode()
    assert list(pd.read_csv(io.BytesIO(files["answers.csv"])).emotion) == [row["emotion"] for row in before]

    later = unzipped(freeze(study))
    assert later["answers.jsonl"] != files["answers.jsonl"]
    assert "left out: 1 (1 excluded)" in later["README.md"].decode()
    assert later["protocol-round-1.yaml"] == files["protocol.yaml"] != later["protocol.yaml"]


def test_freezing_the_same_again_stores_nothing(study):
    dataset, chunks = freeze(study), Chunk.objects.count()
    assert freeze(study) == dataset
    assert (Dataset.with_unfinished.count(), Chunk.objects.count()) == (1, chunks)


def test_there_must_be_something_to_freeze(study):
    with pytest.raises(Refused, match="no adjudicated progressions"):
        freeze(study, labels="adjudicated")


def test_damaged_content_is_not_passed_on_as_whole(study):
    dataset = freeze(study)
    dataset.chunks.last().delete()
    with pytest.raises(Refused, match="does not match its hash"):
        list(content.rows(dataset))


@pytest.mark.parametrize("labels", ["raw", "majority", "confident"])
def test_after_an_erasure_a_dataset_is_as_if_they_had_never_answered(study, labels):
    dataset = freeze(study, labels=labels)
    frozen_as = dataset.sha256
    gone = [round.assignments.first().annotator for round in study.rounds.all()]
    for annotator in gone:
        erase(annotator, answers=True)
    dataset.refresh_from_db()
    expected = list(Export(study, labels=labels).build().records())
    assert list(content.rows(dataset)) == expected and dataset.rows == len(expected)
    assert dataset.changed_at and dataset.original_sha256 == frozen_as != dataset.sha256
    assert "were erased on request" in data_card(dataset)
    stored = b"".join(content.unpacked(dataset, "content" if labels == "raw" else "votes"))
    assert not any(annotator.pseudonym.encode() in stored for annotator in gone)


def test_an_erasure_leaves_datasets_that_it_does_not_concern(study):
    first, second = study.assignments.all()[:2]
    decisions.exclude(first, "Hurried.", None)
    dataset = freeze(study)
    erase(first.annotator, answers=True)
    erase(second.annotator, answers=False)
    assert Dataset.objects.values_list("sha256", "changed_at").get() == (dataset.sha256, None)


def test_an_erasure_during_freezing_leaves_no_copy_behind(study):
    with pytest.raises(Refused, match="Try again"):
        freeze(study, progress=lambda *_: erase(study.annotators.first(), answers=True))
    assert not Dataset.with_unfinished.exists() and not Chunk.objects.exists()


def test_the_card_says_that_answers_are_simulated_and_claims_no_pay(study):
    rows, dataset = list(exported_rows(study)), freeze(study)
    card = data_card(dataset)
    assert "**The answers in this study are simulated.**" in card and "given by annotators" not in card
    assert "Nobody was paid" in card and "£" not in card
    assert f"| Rows | {len(rows)} |\n| Texts | 9 |" in card
    assert f"| `neutral` | neutral | {sum(row['emotion'] == 'neutral' for row in rows)} |" in card.lower()
    assert dataset.file_name.endswith("-simulated")


def test_the_card_claims_no_procedure_for_imported_answers(db):
    study = make_study([2])
    import_annotations(Source("a.csv", b"text_id,part,annotator,effort\nt0,1,A,2\nt0,1,B,3\n"), "study")
    card = data_card(freeze(study, name="<b>|x", labels="majority"))
    assert "2 answers were imported from a file" in card and "did not produce these rows" in card
    assert "| between points | a mean or a median | 1 |" in card and r"\<b\>\|x" in card


def test_the_card_says_when_answers_came_from_another_study(study):
    copy = make_study(slug="copy", corpus=study.corpus)
    import_annotations(Source("a.jsonl", b"".join(content.lines(freeze(study)))), "copy")
    card = data_card(freeze(copy))
    assert f"another study's export: {study.assignments.count()}." in card and "are simulated" in card


def test_the_card_gives_the_pay_and_no_file_holds_an_id(db):
    round = open_first_round(make_study([3], settings=["checks.count=0"]))
    person = Annotator(round.entry_url).start()
    person.finish()
    round.assignments.update(duration=120)
    files = unzipped(freeze(round.study))
    assert "| 1 | 1 | £0.45 | 3 | 2.0 | £13.50 |" in files["README.md"].decode()
    everything = b"".join(files.values()).decode()
    assert person.prolific_id not in everything and person.session_id not in everything


def test_a_dataset_keeps_its_columns_when_exports_gain_one(study, monkeypatch):
    datasets = [freeze(study, labels=labels) for labels in ("raw", "majority")]
    before = [unzipped(dataset) for dataset in datasets]
    monkeypatch.setitem(columns.TRAILING, "novelty", "text")
    monkeypatch.setattr("results.exports.labels.WHERE_SHARED", ("round", "batch", "status", "arm", "novelty"))
    assert [unzipped(dataset) for dataset in datasets] == before
    erase(study.annotators.first(), answers=True)
    for dataset in Dataset.objects.all():
        assert dataset.changed_at and {tuple(row) for row in content.rows(dataset)} == {tuple(dataset.kinds)}
        assert b"novelty" not in b"".join(unzipped(dataset).values())


def test_erasing_only_a_name_flips_no_tie(db):
    study = make_study([1] * 20)
    lines = [f"t{text},1,{vote}" for text in range(20) for vote in ("ann,joy", "bob,fear", "cy,anger")]
    import_annotations(Source("a.csv", "\n".join(["text_id,part,annotator,emotion", *lines]).encode()), "study")
    dataset = freeze(study, labels="majority")

    def winners(names):
        """By the rule of version 0.1.0."""
        drawn = [max(names, key=lambda name: hashlib.sha256(f"t{n}\n{name}".encode()).digest()) for n in range(20)]
        return [{"ann": "joy", "bob": "fear", "cy": "anger"}[name] for name in drawn]

    def labels():
        dataset.refresh_from_db()
        tables = [Export(study, labels=kind).build().records() for kind in ("majority", "confident")]
        return [[row["emotion"] for row in rows] for rows in [*tables, content.rows(dataset)]]

    for name in ("ann", "bob"):
        erase(study.annotators.get(pseudonym=name), answers=False)
    assert labels() == [winners(["ann", "bob", "cy"])] * 3 and dataset.changed_at is None
    assert b'ann"' not in b"".join(content.unpacked(dataset, "votes"))
    erase(study.annotators.get(pseudonym="cy"), answers=True)
    assert labels() == [winners(["ann", "bob"])] * 3 and dataset.changed_at
