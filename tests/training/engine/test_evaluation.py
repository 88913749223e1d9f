import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from partwise.errors import Refused
from tests.training.data import CODEBOOK, choice, dreams, events, row, scale
from training.engine.examples import prepare, rows_of
from training.engine.folds import split
from training.engine.outcomes import FINAL, Outcome
from training.engine.questions import class_weights, lay_out
from training.engine.scoring.order import paired_test, verdict
from training.engine.scoring.scores import score
from training.engine.scoring.summary import summarise
from training.engine.settings import settings_for

NOTES = {"device": "CPU", "versions": {}, "seconds": 1}


def prepared(rows, recipe="lstm", codebook=CODEBOOK, **changes):
    chosen = settings_for(recipe, changes)
    return prepare(rows, codebook, chosen), chosen


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_copies_and_readings_of_a_text_never_straddle_a_split(seed, folds):
    rows = dreams(14, seed)
    rows += [each | {"text_id": f"copy-{each['text_id']}", "text": f" {each['text'].upper()}"} for each in rows]
    rows += [each | {"annotator": "b"} for each in rows[10:]]
    data, chosen = prepared(rows, pick="all", folds=folds, fold_seed=seed)
    tested = []
    for fold in split(data.examples, chosen).values():
        sides = [{e.parts[0].strip().lower() for e in side} for side in (fold.train, fold.validation, fold.test)]
        assert sum(map(len, sides)) == len(set.union(*sides)) == 14
        tested += rows_of(fold.test).tolist()
    assert sorted(tested) == list(range(len(data.gold)))


def test_every_recipe_and_seed_gets_the_same_folds():
    def tested(recipe, seed):
        data, chosen = prepared(dreams(), recipe, folds=4, seed=seed)
        return [[example.text_id for example in fold.test] for fold in split(data.examples, chosen).values()]

    assert tested("lstm", 0) == tested("prefix", 7)


def test_a_copy_of_a_listed_test_text_is_not_trained_on():
    rows = dreams()
    rows += [each | {"text_id": "copy"} for each in rows if each["text_id"] == "t3"]
    data, chosen = prepared(rows, "joint", test_ids="t3,t4")
    folds = split(data.examples, chosen)
    assert [example.text_id for example in folds[1].test] == ["t3", "t4"]
    assert not {"copy", "t3", "t4"} & {example.text_id for example in folds[1].train}
    assert len(folds[FINAL].train) == 25


@pytest.mark.parametrize(
    ("rows", "changes", "message"),
    [
        ([], {}, "no answers"),
        (dreams(6), {}, "10 folds need at least 10 different annotated texts, and there are 6"),
        (dreams(4), {"folds": 2}, "would have 2 different texts"),
        (dreams(), {"test_ids": "t1,nope"}, "'nope'"),
        (dreams(), {"questions": "mood"}, "Choose from emotion, pleasantness"),
        (dreams(), {"experiencer": "agent"}, "The data has: dreamer"),
        (dreams(), {"epochs": "many"}, "epochs cannot be 'many'"),
        (dreams(), {"epoch": 3}, "no setting 'epoch'"),
        (dreams(), {"merge": "good=bliss"}, "bliss"),
        ([row("t", emotion="bliss")], {}, "'bliss' is not an option"),
        ([row("t", pleasantness=9)], {}, "not on the scale"),
        ([row("t")], {}, "nothing to learn"),
    ],
)
def test_bad_input_is_refused_in_plain_words(rows, changes, message):
    with pytest.raises(Refused, match=message):
        data, chosen = prepared(rows, **changes)
        split(data.examples, chosen)


def test_one_reading_is_picked_by_confidence_unless_one_is_adjudicated():
    rows = [row("t", annotator=name, emotion=name, confidence=sure) for name, sure in [("joy", 1), ("fear", 3)]]
    data, _ = prepared(rows, pick="confidence")
    assert [data.questions[0].decode(gold) for gold in data.gold] == ["fear"]
    data, _ = prepared([*rows, row("t", annotator="c", emotion="neutral", source="adjudicated")], pick="confidence")
    assert [data.questions[0].decode(gold) for gold in data.gold] == ["neutral"]
    assert len(data.pairs) == 2


def test_the_merge_of_the_study_applies_by_itself_and_can_be_turned_off():
    codebook = [choice("emotion", "single", ["joy", "admiration", "gratitude", "relief", "desire", "fear"])]
    rows = [row("t", emotion="relief")]
    assert len(prepared(rows, codebook=codebook)[0].questions[0].classes) == 6
    assert prepared(rows, codebook=codebook, merge="auto")[0].questions[0].classes == ["positive", "fear"]
    codebook[0]["merge"] = "thesis"
    assert prepared(rows, codebook=codebook)[0].questions[0].classes == ["positive", "fear"]
    assert len(prepared(rows, codebook=codebook, merge="none")[0].questions[0].classes) == 6


def test_scores_match_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    questions = lay_out(
        [choice("one", "single", "abcd"), choice("many", "multiple", "xyz"), scale("s"), scale("t")], {}
    )

    def answers():
        # Nobody ever chooses d, which is undefined and must not count as zero.
        return np.hstack([np.eye(4)[rng.integers(3, size=80)], rng.random((80, 3)) < 0.4, rng.integers(-2, 3, (80, 2))])

    gold, guess = answers(), answers()
    gold[:5, 8] = np.nan
    scores = score(questions, gold, guess)
    assert scores["macro_f1"] == pytest.approx(f1_score(gold[:, :4].argmax(1), guess[:, :4].argmax(1), average="macro"))
    assert scores["questions"]["one"]["classes"]["d"]["f1"] is None
    for average in ("macro", "micro"):
        expected = f1_score(gold[:, 4:7], guess[:, 4:7], average=average)
        assert scores["questions"]["many"][f"{average}_f1"] == pytest.approx(expected)
    rhos = [spearmanr(gold[:, 7], guess[:, 7])[0], spearmanr(gold[5:, 8], guess[5:, 8])[0]]
    assert scores["mean_rho"] == pytest.approx(np.tanh(np.arctanh(rhos).mean()))


def test_full_class_weights_are_the_balanced_ones():
    gold = np.eye(3)[[0, 0, 0, 1]]
    assert class_weights(lay_out(CODEBOOK[:1], {}), gold, 1)[:2] == pytest.approx([4 / 6, 4 / 2])


def test_results_stand_beside_the_training_majority_and_the_annotators():
    labels = ["joy"] * 5 + ["fear"] * 4
    rows = [row(f"t{n}", text=str(n), emotion=label, pleasantness=n % 5 + 1) for n, label in enumerate(labels)]
    rows += [row("t0", text="0", annotator="b", emotion="joy"), row("t1", text="1", annotator="b", emotion="fear")]
    data, chosen = prepared(rows, "joint", test_ids="t4,t6,t7,t8", merge="none", pick="all")
    perfect = data.gold[rows_of(split(data.examples, chosen)[1].test)]
    results = summarise(data, chosen, [Outcome(1, {"model": perfect}, {}, NOTES)])
    assert results["metrics"]["accuracy"] == 1
    # Fear is commonest in the test texts, but the baseline may only know the training texts.
    assert (results["baseline"]["accuracy"], results["baseline"]["mean_rho"]) == (0.25, None)
    assert results["human"]["accuracy"] == 0.5


def test_recipes_for_one_person_leave_out_the_spans():
    codebook = [choice("emotion", "multiple", ["joy", "fear"])]
    assert len(prepared(events(), "prefix", codebook)[0].gold) == 24
    assert len(prepared(events(), "joint", codebook)[0].gold) == 48


def test_the_paired_test_counts_texts_and_not_parts(monkeypatch):
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 400)
    questions = lay_out(CODEBOOK[:1], {})
    gold = np.eye(3)[np.arange(120) % 3]
    wrong = np.roll(gold, 1, axis=1)
    many = paired_test(questions, gold, gold, wrong, np.arange(120) // 3, seed=0)
    assert (many["difference"], many["interval"], many["p"]) == (1, [1, 1], 1 / 401)
    assert verdict(many, "macro_f1").startswith("The order of the parts helps")
    # With three texts, two of the eight ways to swap them give as large a difference.
    few = paired_test(questions, gold, gold, wrong, np.arange(120) // 40, seed=0)
    assert few["p"] == pytest.approx(0.25, abs=0.06)
    assert "do not show" in verdict(few, "macro_f1")
    assert "better when trained on shuffled" in verdict({"difference": -1, "interval": [-1, -1], "p": 0.01}, "macro_f1")


@pytest.mark.parametrize(
    ("entry", "measure"), [(choice("q", "multiple", "abcd"), "macro_f1"), (scale("q"), "mean_rho")]
)
def test_the_bootstrap_equals_scoring_each_resample_in_full(entry, measure, monkeypatch):
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 1)
    questions, groups = lay_out([entry], {}), np.arange(30) // 3
    gold, first, second = np.random.default_rng(1).integers(2, size=(3, 30, questions[0].columns.stop)).astype(float)
    # Nobody chooses the fourth class, and some parts have no answer.
    gold[:, 3:] = first[:, 3:] = second[:, 3:] = 0
    gold[::7] = np.nan
    rows = np.concatenate([np.flatnonzero(groups == text) for text in np.random.default_rng(0).integers(10, size=10)])
    one, other = (score(questions, gold[rows], predicted[rows])[measure] for predicted in (first, second))
    assert paired_test(questions, gold, first, second, groups, seed=0)["interval"] == pytest.approx([one - other] * 2)
