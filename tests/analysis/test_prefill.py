import numpy as np
import pytest
from scipy import stats

from analysis.sections.prefill import prefill as section
from analysis.statistics.prefill import experiment
from tests.analysis.made_up import LABELS, choice, prepared, progression, report_of


def study(seed, stickiness=0.0, batches=12, seats=2, texts=4, parts=6, calm=0.3):
    """Texts differ in how eventful they are, and people in how often they keep an answer. Pre-filling adds to that."""
    random = np.random.default_rng(seed)
    rows = []
    for batch in range(batches):
        arm = ["prefill", "blank"][batch % 2]
        truth = random.integers(len(LABELS), size=(texts, parts))
        truth[random.random(texts) < calm] = 0
        for seat in range(seats):
            keeps = random.uniform(0, 0.5) + stickiness * (arm == "prefill")
            pace = random.uniform(20, 40) - 40 * stickiness * (arm == "prefill")
            seen = np.where(random.random(truth.shape) < 0.8, truth, random.integers(len(LABELS), size=truth.shape))
            for part in range(1, parts):
                seen[:, part] = np.where(random.random(texts) < keeps, seen[:, part - 1], seen[:, part])
            for text, labels in enumerate(seen):
                values = [LABELS[label] for label in labels]
                rest = {"arm": arm, "seconds": pace, "batch": batch}
                rows += progression(f"{batch}-{text}", f"{batch}-{seat}", "emotion", values, **rest)
    return rows


def differences(rows):
    found = experiment(*prepared(rows, [choice()]))
    figures = found["change_rate"]["emotion"], found["alpha"]["emotion"], found["seconds"]
    return [figure["difference"] for figure in figures]


def test_a_planted_effect_is_recovered():
    change, _, seconds = differences(study(0, stickiness=0.3, batches=60, calm=0))
    # An answer that is not kept differs from the last one three times in four.
    assert change["low"] < -0.3 * 0.75 < change["high"] < -0.1
    assert seconds["low"] < -12 < seconds["high"] < -6


def test_without_an_effect_one_is_found_at_most_one_time_in_twenty():
    alarms = np.sum([[found["p"] < 0.05 for found in differences(study(seed))] for seed in range(150)], axis=0)
    assert 0 < alarms.min() <= alarms.max() <= stats.binom.ppf(0.99, 150, 0.05), alarms


def test_with_equal_workloads_the_interval_is_welchs_over_annotators():
    rows = study(1, stickiness=0.1, seats=1)
    frame, _ = prepared(rows, [choice()])
    frame["changed"] = frame["emotion"] != frame["emotion"].shift()
    rates = frame[frame["part"] > 1].groupby(["arm", "annotator"])["changed"].mean()
    welch = stats.ttest_ind(rates["prefill"], rates["blank"], equal_var=False)
    change = differences(rows)[0]
    assert (change["low"], change["high"], change["p"]) == pytest.approx((*welch.confidence_interval(), welch.pvalue))


def test_each_arms_alpha_is_the_ordinary_alpha_of_its_later_parts():
    rows = study(2, seats=3)
    found = experiment(*prepared(rows, [choice()]))["alpha"]["emotion"]["blank"]
    alone = report_of([row for row in rows if row["arm"] == "blank" and row["part"] > 1], [choice()])
    assert found["value"] == pytest.approx(alone["agreement"]["emotion"]["alpha"])
    assert found["n"] == alone["sample"]["compared_parts"]


def test_one_annotator_per_arm_gives_a_difference_but_no_interval():
    change, agreement, _ = differences(study(3, batches=2, seats=1))
    assert change["value"] is not None
    assert (change["low"], change["p"], change["reason"]) == (None, None, "no interval from so few annotators")
    assert (agreement["value"], agreement["reason"]) == (None, "no two annotators of one arm answered the same part")


def test_many_annotators_on_one_batch_per_arm_cannot_tell_the_arm_from_the_texts():
    assert differences(study(3, batches=2, seats=8))[0]["reason"] == "no interval from so few batches"


def test_a_study_with_one_arm_has_no_experiment():
    assert experiment(*prepared(study(4, batches=1), [choice()])) is None


def test_rounds_that_were_not_randomised_give_no_verdict():
    rows = [row | {"round": 1 + (row["arm"] == "blank")} for row in study(0, stickiness=0.4)]
    report = report_of(rows, [choice()])
    assert (report["prefill"], report["prefill_not_randomised"]) == (None, len(rows))
    assert "nothing can be said" in section(report).introduction

    randomised = [
        row | {"round": 3, "text_id": f"r{row['text_id']}", "annotator": f"r{row['annotator']}"} for row in study(1)
    ]
    alone, beside = report_of(randomised, [choice()]), report_of(rows + randomised, [choice()])
    assert beside["prefill"]["annotators"] == alone["prefill"]["annotators"]
    difference = alone["prefill"]["change_rate"]["emotion"]["difference"]
    assert beside["prefill"]["change_rate"]["emotion"]["difference"] == pytest.approx(difference)
    assert f"left out, with their {len(rows):,} answers" in section(beside).introduction
