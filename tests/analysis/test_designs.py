"""Sliders, questions about a whole text, and speakers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from analysis import frame as frames
from analysis import rendering
from analysis.statistics.report import compute
from tests.analysis.made_up import (
    CROWD,
    choice,
    crowd,
    per_text,
    progression,
    report_of,
    row,
    scale,
    slider,
    whole_report,
)
from tests.analysis.test_agreement import slow_alpha, units


def titles(report):
    return [block.title for section in rendering.sections(report) for block in section.blocks]


def test_a_slider_has_interval_alpha_and_the_mean_difference_of_their_definitions():
    random = np.random.default_rng(0)
    rows = [e | {"suspense": e["effort"] * 150 + int(random.integers(200))} for e in crowd(0, 6, 4) if "effort" in e]
    report = whole_report(rows, [slider(high=1000), scale()], resamples=200)
    found = report["agreement"]["suspense"]
    assert (found["metric"], list(found["alphas"])) == ("interval", ["interval"])
    assert found["alpha"] == pytest.approx(slow_alpha(rows, "suspense", lambda a, b: (a - b) ** 2))
    gaps = [abs(a - b) for unit in units(rows, "suspense") for a, b in combinations(unit.values(), 2)]
    assert (found["mean_difference"]["value"], found["mean_difference"]["n"]) == pytest.approx(
        (np.mean(gaps), len(gaps))
    )
    first = slow_alpha([e for e in rows if e["part"] == 1], "suspense", lambda a, b: (a - b) ** 2)
    assert found["by_part"]["1"]["alpha"]["value"] == pytest.approx(first)
    assert max(len(block.header) for section in rendering.sections(report) for block in section.blocks) == 12


@pytest.mark.parametrize(
    ("low", "high", "first", "last"),
    [(0, 100, "0 to 9", "90 to 100"), (1, 100, "1 to 10", "91 to 100"), (-6, 6, "-6 to -5", "4 to 6")],
)
def test_a_sliders_answers_are_counted_in_bins_that_hold_both_ends(low, high, first, last):
    rows = progression(1, "a", "suspense", [*range(low, high + 1), None])
    counts = report_of(rows, [slider(low=low, high=high)])["scales"]["suspense"]["counts"]
    assert (next(iter(counts)), list(counts)[-1]) == (first, last)
    for name, count in counts.items():
        start, end = map(int, name.split(" to "))
        assert count == end - start + 1


def test_an_answer_about_a_whole_text_counts_as_if_the_text_had_one_part():
    once = crowd(3, annotators=3, parts=1)
    # The annotators mark different experiencers, and the texts differ in length.
    repeated = [
        entry | {"part": part, "experiencer": who}
        for entry in once
        for part in range(1, 2 + int(entry["text_id"]) % 4)
        for who in ["writer", f"p1:0-{entry['annotator']}"]
    ]
    found = whole_report(repeated, list(map(per_text, CROWD)), resamples=200)
    expected = report_of(once, CROWD, resamples=200)
    assert found["label_counts"] == expected["label_counts"]
    assert found["profiles"] == expected["profiles"]
    assert found["scales"]["effort"]["counts"] == expected["scales"]["effort"]["counts"]
    for key, agreement in found["agreement"].items():
        figure = agreement["alphas"][agreement["metric"]]
        assert figure == pytest.approx(expected["agreement"][key]["alphas"][agreement["metric"]] | {"unit": "texts"})
    for coefficient, key in [("cohen_kappa", "emotion"), ("pearson", "effort")]:
        own, other = (report["pairs"]["listed"][1][coefficient][key] for report in (found, expected))
        assert (own["value"], own["n"]) == pytest.approx((other["value"], other["n"]))
    assert (found["labels"]["emotion"]["change_rate"]["n"], found["scales"]["effort"]["by_part"]) == (0, {})
    assert not [title for title in titles(found) if "by part" in title or "change" in title.lower()]


def test_a_question_about_the_whole_text_stays_out_of_the_prefill_experiment_and_the_parts_profiles():
    rows = [entry | {"arm": ["prefill", "blank"][int(entry["annotator"]) % 2]} for entry in crowd(0, annotators=4)]
    report = whole_report(rows, [per_text(scale()), choice()])
    assert list(report["prefill"]["change_rate"]) == list(report["prefill"]["alpha"]) == ["emotion"]
    assert report["profiles"]["emotion"]["joy"] == {}
    assert "Distribution of ratings (1 to 5, whole texts)" in titles(report)


TURNS = [("Ann", "joy"), ("Bo", "fear"), ("Cy", "fear"), ("Ann", "anger"), ("Bo", "fear"), ("Ann", "anger")]
CONVERSATION = [row(1, part, "a", experiencer=who, emotion=label) for part, (who, label) in enumerate(TURNS, 1)]


def test_a_speakers_previous_part_is_their_previous_turn():
    found = report_of(CONVERSATION, [choice()])["labels"]["emotion"]
    assert found["transitions"] == [[0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    assert found["length_by_final_label"]["anger"]["mean"] == 3

    questions = frames.questions_of([choice()])
    ann = frames.build([pd.DataFrame(CONVERSATION).query("experiencer == 'Ann'")], questions, speakers=True)
    assert compute(ann, questions)["labels"]["emotion"]["change_rate"]["mean"] == 0.5


def test_a_speakers_progression_still_breaks_at_a_turn_of_theirs_that_the_annotator_skipped():
    skipping = [entry | {"annotator": "b"} for entry in CONVERSATION if entry["part"] != 4]
    assert report_of(CONVERSATION + skipping, [choice()])["labels"]["emotion"]["change_rate"]["n"] == 3 + 1
