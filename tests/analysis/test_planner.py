import runpy

import numpy as np
import pandas as pd
import pytest

from analysis import rendering, reports
from analysis.options import ReportOptions
from analysis.statistics import majorities
from annotation.planning import plans
from benchmarks import planner as benchmark
from tests.analysis.made_up import CROWD, crowd, report_of
from tests.factories import make_study, simulated_study

SIZES = np.arange(1, 11)


def test_the_forecast_for_as_many_annotators_as_the_pilot_had_is_its_icc():
    report = report_of(crowd(0, annotators=3, missing=0), CROWD, resamples=200)
    forecast, icc = report["planner"]["effort"]["reliability"], report["agreement"]["effort"]["icc"]["forms"]
    for size, form in [("1", "1,1"), ("3", "1,k")]:
        for end in ("value", "low", "high"):
            assert forecast[size][end] == pytest.approx(icc[form][end])
    for kind in ("reliability", "reliability_of_mean"):
        assert report["planner"]["emotion"][kind]["1"]["value"] == pytest.approx(
            report["agreement"]["emotion"]["alpha"]
        )
    for figure in report["planner"]["tags"]["reliability"].values():
        assert 0 < figure["low"] < figure["value"] < figure["high"] < 1


@pytest.mark.parametrize(("share", "alpha"), [(0.5, 0.3), (0.2, 0.1), (0.1, 0.7)])
def test_the_simulated_majority_of_two_labels_is_the_exact_one(share, alpha):
    exact = majorities.of_several(np.array([share]), np.array([alpha]), SIZES)
    assert exact[0] == pytest.approx(alpha)
    assert majorities.of_one(np.array([share, 1 - share]), alpha, SIZES, 0) == pytest.approx(exact, abs=0.025)


def test_a_study_with_the_planned_number_of_paired_texts_gets_about_the_wanted_width():
    pilot = report_of(crowd(1, texts=60, annotators=5, missing=0), CROWD[:1], resamples=400, width=0.12)
    texts = pilot["planner"]["emotion"]["paired_texts"]
    assert list(texts) == ["0.2", "0.12", "0.1", "0.05"]
    study = report_of(crowd(2, texts=texts["0.12"], annotators=2, missing=0), CROWD[:1], resamples=400)
    alpha = study["agreement"]["emotion"]["alphas"]["nominal"]
    assert alpha["high"] - alpha["low"] == pytest.approx(0.12, rel=0.2)


def test_forecasts_hold_on_a_real_crowd(reference_data, monkeypatch):
    """The quick form of benchmarks/planner.py."""
    monkeypatch.setattr(benchmark, "width_shown", lambda *arguments: None)
    module = runpy.run_path(str(reference_data / "dbdc" / "replay.py"))
    people, random = module["crowds"]()["IRIS_100"], np.random.default_rng(0)
    found = pd.DataFrame(benchmark.compared(people, module["Replay"](people, 0), 3, random))
    assert found["error"].abs().max() < 0.05


@pytest.mark.django_db
def test_the_cost_is_what_a_plan_would_cost_and_follows_the_pay():
    study = simulated_study(make_study([4] * 12, settings=["pay.hourly_rate=12"]), paired=1)
    report = reports.store(study, ReportOptions(resamples=200)).read()
    [planned] = plans.preview_plan(
        make_study(slug="next", settings=["pay.hourly_rate=12"], corpus=study.corpus), plans.Options()
    )
    assert report["costs"]["annotators"]["1"] == {"amount": planned.cost, "minutes": 2 * planned.round.minutes}
    assert report["costs"]["annotators"]["3"]["amount"] == pytest.approx(3 * planned.cost, abs=2)
    assert f"£{planned.cost / 100:.2f}" in rendering.as_html(report)

    study.protocol_source = study.protocol_source.replace("hourly_rate: 12", "hourly_rate: 15")
    study.save()
    assert reports.current(type(study).objects.get(pk=study.pk), ReportOptions(resamples=200)) is None
