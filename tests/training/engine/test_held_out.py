"""Calibration, disagreements and the learning curve, on outputs that are made up so that the truth is known."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from tests.training.data import CODEBOOK, choice, dreams, row
from training.engine.examples import prepare, rows_of
from training.engine.folds import smaller, split
from training.engine.outcomes import Outcome
from training.engine.questions import decide, lay_out
from training.engine.scoring import calibration
from training.engine.scoring.learning import next_gain
from training.engine.scoring.summary import summarise
from training.engine.settings import settings_for

NOTES = {"device": "CPU", "versions": {}, "seconds": 1}


@pytest.mark.parametrize("kind", ["single", "multiple"])
def test_an_overconfident_model_that_favours_a_class_gets_its_true_probabilities_back(kind):
    rng = np.random.default_rng(0)
    [question] = lay_out([choice("q", kind, "abc")], {})
    logits = rng.normal(size=(8000, 3))
    truth = softmax(logits, axis=1) if kind == "single" else expit(logits)
    gold = (rng.multinomial(1, truth) if kind == "single" else rng.random(truth.shape) < truth).astype(float)
    gold[::9] = np.nan
    outputs = 3 * logits + [2, 0, 0]
    fitted = calibration.fit(question, outputs[:4000], gold[:4000], texts=4000)
    before, after = (calibration.probabilities(question, outputs[4000:], each) for each in (None, fitted))
    assert np.abs(after - truth[4000:]).mean() < 0.015
    errors = [calibration.expected_error(calibration.reliability(question, p, gold[4000:])) for p in (before, after)]
    assert errors[0] > 0.15 and errors[1] < 0.03


def test_three_texts_do_not_make_a_model_sure_however_many_parts_they_have():
    [question] = lay_out([choice("q", "single", "abcdef")], {})
    outputs, gold = np.zeros((60, 6)), np.eye(6)[[0] * 40 + [1] * 20]
    fitted = calibration.fit(question, outputs, gold, texts=3)
    assert 1 / 6 < calibration.probabilities(question, outputs, fitted).max() < 0.4


def test_the_calibration_error_weighs_each_bin_by_its_predictions():
    [question] = lay_out([choice("q", "single", "ab")], {})
    chances, gold = np.array([[0.95, 0.05]] * 3 + [[0.35, 0.65]]), np.eye(2)[[0, 0, 1, 1]]
    error = calibration.expected_error(calibration.reliability(question, chances, gold))
    assert error == pytest.approx((3 * (0.95 - 2 / 3) + 0.35) / 4)


def summary(rows, outputs_for, recipe="prefix", **changes):
    """The results of a model whose outputs come from the true answers."""
    settings = settings_for(recipe, {"questions": "emotion", **changes})
    data, outcomes = prepare(rows, CODEBOOK, settings), []
    for fold in split(data.examples, settings).values():
        tested, held = (outputs_for(data.gold, rows_of(side)) for side in (fold.test, fold.validation))
        predictions = {"model": decide(data.questions, tested), "outputs": tested, "validation": held}
        outcomes.append(Outcome(fold.number, predictions, {}, NOTES))
    return summarise(data, settings, outcomes)


def test_the_labels_that_a_calibration_is_scored_on_never_shape_it():
    tested = [f"t{number}" for number in range(12)]
    other = {"joy": "fear", "fear": "neutral", "neutral": "joy"}
    spoiled = [each | {"emotion": other[each["emotion"]]} if each["text_id"] in tested else each for each in dreams(60)]
    honest = prepare(dreams(60), CODEBOOK, settings_for("prefix", {"questions": "emotion"})).gold
    first, second = (
        summary(rows, lambda gold, rows: honest[rows], test_ids=tested, final_model=False)["calibration"]["emotion"]
        for rows in (dreams(60), spoiled)
    )
    assert [each["predicted"] for each in first["bins"]] == [each["predicted"] for each in second["bins"]]
    assert first["error"] < first["raw_error"] and second["error"] > 0.7


def test_with_no_other_held_out_text_no_calibration_error_is_claimed():
    found = summary(dreams(), lambda gold, rows: gold[rows], "text", test_ids="t0,t1")["calibration"]["emotion"]
    assert found["error"] is None and found["final"]["factor"] > 1


def test_the_disagreements_are_the_surest_mistakes():
    rows = [row(f"t{number}", text=str(number), emotion="joy") for number in range(10)]

    def outputs_for(gold, rows):
        outputs = 4 * gold
        outputs[2], outputs[5] = [0, 0, 1], [0, 9, 0]
        return outputs[rows]

    listed = summary(rows, outputs_for)["disagreements"]
    assert [(each["text_id"], each["answer"]) for each in listed] == [("t5", "fear"), ("t2", "neutral")]


def test_smaller_folds_nest_and_keep_their_test_texts():
    settings = settings_for("prefix", {"folds": 3})
    whole = split(prepare(dreams(), CODEBOOK, settings).examples, settings)[1]
    quarter, half = (smaller(whole, share, seed=0) for share in (0.25, 0.5))
    texts = [{example.text_id for example in fold.train} for fold in (quarter, half, whole)]
    assert list(map(len, texts)) == [4, 8, 16] and texts[0] < texts[1] < texts[2]
    assert quarter.test == half.test == whole.test


def test_the_forecast_continues_a_power_law():
    scores = [0.8 - texts**-0.4 for texts in (100, 200, 400, 800)]
    first, second, third = np.diff(scores)
    assert next_gain(first, second) == pytest.approx(third)
    assert next_gain(0.1, -0.01) == 0


@pytest.mark.parametrize(
    ("is_learnable", "start"), [(True, "More annotated texts should"), (False, "These data do not")]
)
def test_the_learning_curve_says_whether_more_texts_help(train, is_learnable, start, monkeypatch):
    monkeypatch.setattr("training.engine.scoring.order.RESAMPLES", 100)
    rng = np.random.default_rng(0)
    rows = [each if is_learnable else each | {"emotion": str(rng.choice(["joy", "fear"]))} for each in dreams(40)]
    changes = {"epochs": 2, "batch": 2, "learning_rate": 0.002}
    results, _ = train(rows, CODEBOOK, "lstm", learning_curve=True, **changes)
    curve = results["learning_curve"]
    assert [point["texts"] for point in curve["points"]] == [4, 9, 18]
    assert curve["verdict"].startswith(start)
    assert results["metrics"] == train(rows, CODEBOOK, "lstm", **changes)[0]["metrics"]
