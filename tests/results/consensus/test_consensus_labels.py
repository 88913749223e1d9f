"""Consensus labels in exports and datasets."""

import pytest

from annotation.models import Answer, Assignment
from annotation.people import erasure
from benchmarks import consensus as benchmark
from partwise.errors import Refused
from results.datasets import content
from results.datasets.card import data_card
from results.datasets.freezing import freeze
from results.exports.choices import Export
from results.importing.annotations import import_annotations
from tests.annotation.work.test_designs import READING
from tests.factories import make_study, simulated_study
from tests.results.importing.test_import_annotations import exported, table

pytestmark = pytest.mark.django_db


def labels_of(study):
    return list(Export(study, labels="consensus").build().records())


@pytest.fixture
def study():
    return simulated_study(make_study([4, 5, 6]), paired=1, annotators=4)


def test_each_part_gets_a_label_with_shares_and_the_answers_stay(study):
    before = list(Answer.objects.values())
    rows = labels_of(study)
    assert len(rows) == 15 and {(row["annotator"], row["votes"]) for row in rows} == {("consensus", 4)}
    for row in rows:
        shares = [share for name, share in row.items() if name.startswith("emotion.share.")]
        assert len(shares) == 10 and sum(shares) == pytest.approx(1, abs=0.001)
        assert 0 <= row["emotion.uncertainty"] <= 1 <= row["effort"] <= 5 and row["effort.uncertainty"] > 0
    assert list(Answer.objects.values()) == before
    Assignment.objects.filter(pk=study.assignments.first().pk).update(review="excluded")
    assert {row["votes"] for row in labels_of(study)} == {3}


def test_a_lone_opinion_says_so_and_claims_no_certainty():
    study = make_study([2])
    assert labels_of(study) == []
    import_annotations(table("t0,1,a,joy,2", "t0,2,a,fear,"), "study")
    names = ("emotion", "effort", "votes", "emotion.uncertainty", "emotion.share.joy")
    assert [tuple(map(row.get, names)) for row in labels_of(study)] == [
        ("joy", 2, 1, None, None),
        ("fear", None, 1, None, None),
    ]


def test_a_text_gets_one_answer_to_a_question_about_it():
    study = simulated_study(make_study([2, 3, 4], READING), paired=1, annotators=3)
    assert len({(row["text_id"], row["liking"], row["liking.uncertainty"]) for row in labels_of(study)}) == 3


def test_a_dataset_equals_the_export_also_after_an_erasure(study):
    dataset = freeze(study, None, labels="consensus")
    assert b"".join(content.lines(dataset)) == exported(study, labels="consensus").data
    assert "`emotion.share.joy` | The estimated share" in data_card(dataset)
    erasure.erase(study.annotators.first(), True)
    dataset.refresh_from_db()
    assert dataset.changed_at and list(content.table(dataset).records()) == labels_of(study)


@pytest.mark.parametrize(("format", "name"), [("csv", "answers"), ("xlsx", "answers"), ("jsonl", "progressions")])
def test_they_come_back_as_adjudicated_but_never_as_an_annotator(study, format, name):
    file = exported(study, format, labels="consensus", table=name)
    with pytest.raises(Refused, match="cannot stand among the annotators"):
        import_annotations(file, "study")
    assert not import_annotations(file, "study", adjudicated=True).unknown_columns
    settled = Export(study, labels="adjudicated").build().records()
    assert [row["effort"] for row in settled] == [row["effort"] for row in labels_of(study)]


def test_three_real_opinions_beat_the_majority_of_four(reference_data):
    replays = benchmark.replays(reference_data, range(3))
    ours = benchmark.mean(benchmark.scores(replay, 3) for replay in replays)
    majority = benchmark.mean(benchmark.plain_scores(replay, 4) for replay in replays)
    assert (ours > majority).all()
