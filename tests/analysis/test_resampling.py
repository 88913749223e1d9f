import numpy as np
import pytest

from analysis.frame import codes
from analysis.statistics.alpha import alpha
from analysis.statistics.resampling import Resampler
from analysis.statistics.tally import tally
from tests.analysis.made_up import CROWD, crowd, prepared, report_of


def test_a_resample_equals_the_statistic_of_its_texts_written_out(monkeypatch):
    rows = crowd(1, texts=10)
    frame, questions = prepared(rows, CROWD)
    resampler = Resampler(frame["_text"].to_numpy(), resamples=1, seed=3)
    counts = resampler.counts[:, 1]
    assert counts.sum() == 10 and counts.max() > 1
    drawn = [e | {"text_id": f"{e['text_id']}-{copy}"} for e in rows for copy in range(counts[int(e["text_id"])])]
    expected = report_of(drawn, CROWD)["agreement"]

    monkeypatch.setattr("analysis.statistics.alpha.estimates", lambda draws, *rest: draws[0])
    for question in questions:
        answers, values = codes(frame, question)
        _, resampled = alpha(tally(frame, answers), values, expected[question.key]["metric"], resampler)
        assert resampled == pytest.approx(expected[question.key]["alpha"])


def test_repeating_each_part_does_not_narrow_the_interval():
    once = crowd(2, texts=30, parts=1, missing=0)
    repeated = [entry | {"part": part} for entry in once for part in range(1, 9)]
    first, second = (report_of(rows, CROWD[:1], resamples=400)["agreement"]["emotion"] for rows in (once, repeated))
    assert second["same_answer"]["n"] == 8 * first["same_answer"]["n"]
    assert [second["same_answer"][end] for end in ("low", "high")] == [first["same_answer"][e] for e in ("low", "high")]


def test_intervals_cover_the_true_alpha_about_as_often_as_they_claim():
    # Both annotators give the true label with probability 0.6 and otherwise guess, so alpha is 0.6 squared.
    covered = 0
    for seed in range(120):
        frame, [question] = prepared(crowd(seed, texts=15, annotators=2, missing=0), CROWD[:1])
        answers, values = codes(frame, question)
        [found] = alpha(tally(frame, answers), values, "nominal", Resampler(np.arange(15), 500, seed))
        covered += found["low"] <= 0.36 <= found["high"]
    assert 108 <= covered <= 119


def test_the_seed_decides_the_interval_and_row_order_does_not():
    rows = crowd(4)
    first = report_of(rows, CROWD, resamples=100)
    assert report_of(rows[::-1], CROWD, resamples=100)["agreement"]["effort"] == first["agreement"]["effort"]
    assert report_of(rows, CROWD, resamples=100, seed=1)["agreement"]["effort"] != first["agreement"]["effort"]


def test_a_few_texts_give_a_value_but_no_interval():
    found = report_of(crowd(0, texts=4), CROWD[:1], resamples=100)["agreement"]["emotion"]["alphas"]["nominal"]
    assert found["value"] is not None
    assert (found["low"], found["texts"], found["reason"]) == (None, 4, "no interval from fewer than 5 texts")
