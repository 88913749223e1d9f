import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import rendering
from analysis.sections.reveal import reveal as section
from analysis.sections.reveal import verdicts
from analysis.statistics.reveal import experiment
from benchmarks.arms import CODEBOOK, Design, Effects, outcome, study
from tests.analysis.made_up import CROWD, choice, crowd, per_text, prepared, report_of, whole_report

CROSSED, SHARED, TEAM = Design(12, 3), Design(12, 2, shared=True), Design(15, 3, team=9)


def hindsight(rows, codebook=CODEBOOK):
    return experiment(*prepared(rows, codebook))["comparisons"][0]


def test_without_an_effect_false_alarms_stay_near_one_in_twenty():
    """The quick form of benchmarks/arms.py."""
    by_design = [[outcome(design, Effects(), seed) for seed in range(30)] for design in (CROSSED, SHARED, TEAM)]
    alarms = [pd.DataFrame(studies, dtype=float) for studies in by_design]
    assert all(each.drop(columns="verdict").stack().mean() <= 0.11 for each in alarms)
    assert 0.02 <= pd.concat(alarms).drop(columns="verdict").stack().mean() <= 0.08
    assert pd.concat(alarms)["verdict"].sum() <= stats.binom.ppf(0.99, 90, 0.05)


@pytest.mark.parametrize("design", [Design(30, 6), Design(90, 2, shared=True), Design(40, 9, team=45)])
def test_planted_effects_are_found_and_named_in_the_verdict(design):
    report = report_of(study(design, Effects(lean=1.3, keep=0.3, care=0.8), 0), CODEBOOK)
    with_hindsight, without_context = verdicts(report)
    for words in ("effect of hindsight on emotion", "“fear” is chosen more often", "the answer changes less often"):
        assert words in with_hindsight
    assert without_context.startswith("There is no clear effect of taking the context away on emotion. A label's")
    rating = report["reveal"]["comparisons"][0]["ratings"]["suspense"]["difference"]
    assert 5 < rating["low"] < 12 * 1.3 < rating["high"]


def test_arms_that_are_crossed_with_batches_get_the_paired_t_test_over_batches():
    rows = study(CROSSED, Effects(lean=0.2), 1)
    means = rows.pivot_table("suspense", "batch", "reveal")
    paired = stats.ttest_rel(means["whole"], means["so_far"])
    found = hindsight(rows)["ratings"]["suspense"]["difference"]
    assert (found["low"], found["high"], found["p"]) == pytest.approx((*paired.confidence_interval(), paired.pvalue))


def test_more_batches_do_not_make_up_for_a_small_team():
    """Its members differ, and nothing else varies much. So the interval is Welch's over the six of them."""
    rows = study(Design(40, 9, team=9), Effects(), 2)
    rows["suspense"] = rows["annotator"] * 7 % 11 * 8 + rows["text_id"] % 2
    means = rows.groupby(["reveal", "annotator"])["suspense"].mean()
    low, high = stats.ttest_ind(means["whole"], means["so_far"], equal_var=False).confidence_interval()
    found = hindsight(rows)["ratings"]["suspense"]["difference"]
    assert (found["low"], found["high"]) == pytest.approx((low, high))


def test_more_annotators_do_not_make_up_for_a_few_texts():
    rows = study(Design(1, 90, texts=3), Effects(), 3)
    rows["suspense"] = 20 + (rows["reveal"] == "whole") * rows["text_id"].map({0: 0, 1: 5, 2: 40})
    found = hindsight(rows)["ratings"]["suspense"]["difference"]
    assert (found["low"], found["high"]) == pytest.approx((*stats.ttest_1samp([0, 5, 40], 0).confidence_interval(),))


def test_the_verdict_does_not_fish_among_the_later_questions():
    rows = study(Design(20, 3), Effects(), 0)
    rows["suspense"] = (rows["suspense"] + 30 * (rows["reveal"] == "whole")).clip(0, 100)
    assert "no clear effect of hindsight on emotion" in verdicts(report_of(rows, CODEBOOK))[0]
    assert "on suspense: the mean rating is " in verdicts(report_of(rows, CODEBOOK[::-1]))[0]


def test_two_arms_are_compared_only_in_the_rounds_that_hold_both():
    first = study(CROSSED, Effects(), 0).query("reveal != 'part'").assign(round=1)
    other = study(CROSSED, Effects(lean=3), 1)
    other = other.assign(**{column: other[column] + 1000 for column in ("text_id", "annotator", "batch")})
    apart = other.assign(round=other["reveal"].map({"so_far": 2, "whole": 3, "part": 4}))
    report = report_of(apart, CODEBOOK)
    assert (report["reveal"], report["reveal_not_randomised"]) == (None, len(apart))
    assert "nothing can be said" in section(report).introduction

    beside = report_of(pd.concat([first, apart]), CODEBOOK)
    [comparison] = beside["reveal"]["comparisons"]
    alone = hindsight(first)["ratings"]["suspense"]["difference"]
    assert comparison["ratings"]["suspense"]["difference"] == pytest.approx(alone)
    assert f"left out, with their {len(apart):,} answers" in section(beside).introduction


def test_without_the_usual_arm_the_other_two_are_compared():
    rows = study(CROSSED, Effects(), 0).query("reveal != 'so_far'")
    [verdict] = verdicts(report_of(rows, CODEBOOK))
    assert "effect of hindsight and context on emotion" in verdict


def test_one_annotator_in_each_arm_gives_no_verdict():
    [first, _] = verdicts(report_of(study(Design(5, 3, team=3), Effects(lean=3), 0), CODEBOOK))
    assert first == "The effect of hindsight on emotion cannot be judged: no interval from so few annotators."


def test_each_arms_alpha_is_the_ordinary_alpha_of_its_answers():
    codebook = [*CROWD, per_text(CROWD[1] | {"key": "overall"})]
    rows = pd.DataFrame(crowd(0, annotators=6))
    rows["overall"] = rows["confidence"] + 1
    rows["reveal"] = np.where(rows["annotator"] < "3", "whole", "so_far")
    found, alone = hindsight(rows, codebook), report_of(rows.query("reveal == 'whole'"), codebook)["agreement"]
    for key, metric in {"emotion": "nominal", "tags": "masi", "effort": "interval", "overall": "interval"}.items():
        expected = alone[key]["alphas"][metric]
        assert (found["alpha"][key]["whole"]["value"], found["alpha"][key]["whole"]["n"]) == pytest.approx(
            (expected["value"], expected["n"])
        )
    assert (found["ratings"]["overall"]["whole"]["n"], "overall" in found["change_rate"]) == (12 * 3, False)


def test_agreement_that_is_pooled_over_arms_says_so():
    rows = study(Design(2, 3), Effects(), 0)
    assert "pooled over different arms (part alone, so far, whole text)" in rendering.as_html(
        whole_report(rows, CODEBOOK)
    )
    assert "pooled over" not in rendering.as_html(whole_report(rows.assign(reveal="whole"), CODEBOOK))


def test_an_older_studys_question_named_reveal_is_no_experiment():
    rows = study(CROSSED, Effects(), 0)
    report = report_of(rows, [choice("reveal", ["so_far", "part", "whole"])])
    assert (report["reveal"], report["arms"]["reveal"]) == (None, {})
    assert sum(report["label_counts"]["reveal"].values()) == len(rows)
