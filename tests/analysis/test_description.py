import numpy as np
import pytest

from analysis import question_types
from annotation.protocols.questions import types
from annotation.protocols.questions.base import Shape
from partwise.errors import Refused
from tests.analysis.made_up import choice, progression, report_of, row, scale

ROWS = [
    *progression(1, "a", "emotion", ["joy", "joy", "fear"], confidence=4),
    *progression(1, "b", "emotion", ["neutral", "fear", "fear"], confidence=2),
    *progression(2, "a", "emotion", ["joy", "anger"], confidence=1),
]


def means(summaries):
    return {name: found["mean"] for name, found in summaries.items()}


def test_labels_are_counted_overall_by_text_and_by_part():
    report = report_of(ROWS, [choice()])
    found = report["labels"]["emotion"]
    assert report["label_counts"] == {"emotion": {"joy": 3, "fear": 3, "anger": 1, "neutral": 1}}
    assert found["texts"]["counts"] == {"joy": 2, "fear": 1, "anger": 1, "neutral": 1}
    assert found["by_part"]["3"] == {
        "n": 2,
        "counts": {"joy": 0, "fear": 2, "anger": 0, "neutral": 0},
        "shares": {"joy": 0, "fear": 1, "anger": 0, "neutral": 0},
    }
    assert report["lengths"]["counts"] == {"2": 1, "3": 1}
    assert report["sample"] == {
        **{"answers": 8, "texts": 2, "annotators": 2, "progressions": 3},
        **{"parts": 5, "compared_parts": 3, "compared_texts": 1},
    }


def test_progressions_are_summed_up_by_their_final_and_most_frequent_label():
    report = report_of(ROWS, [choice()])
    found = report["labels"]["emotion"]
    assert (found["distinct"]["mean"], found["distinct"]["n"]) == (2, 3)
    assert means(found["length_by_final_label"]) == {"joy": None, "fear": 3, "anger": 2, "neutral": None}
    assert means(found["confidence_by_final_label"]) == {"joy": None, "fear": 3, "anger": 1, "neutral": None}
    assert means(found["confidence_by_most_frequent_label"]) == {"joy": 2.5, "fear": 2, "anger": 1, "neutral": None}
    assert (report["confidence"]["mean"], report["confidence"]["n"]) == (pytest.approx(7 / 3), 3)


def test_transitions_never_cross_a_progression_or_a_gap():
    rows = [*ROWS, row(3, 1, "a", emotion="anger"), row(3, 3, "a", emotion="neutral"), row(3, 4, "b", emotion="joy")]
    found = report_of(rows, [choice()])["labels"]["emotion"]
    assert found["transitions"] == [[1, 1, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert (found["change_rate"]["mean"], found["change_rate"]["n"]) == (0.6, 5)


def test_scales_have_a_distribution_means_by_part_and_a_mean_change():
    rows = progression(1, "a", "effort", [1, 4, 2]) + progression(2, "a", "effort", [5, None, 2.5])
    found = report_of(rows, [scale()])["scales"]["effort"]
    assert found["counts"] == {"1": 1, "2": 1, "3": 1, "4": 1, "5": 1}
    assert means(found["by_part"]) == {"1": 3, "2": 4, "3": 2.25}
    assert found["absolute_change"] == {"mean": 2.5, "sd": np.std([3, 2], ddof=1), "n": 2, "reason": None}


def test_a_profile_holds_the_ratings_given_with_each_merged_label():
    answers = [(["fear", "anger"], 5), (["anger", "joy"], 2), (["joy"], 1), (None, 3)]
    rows = [row(text, 1, "a", emotion=labels, effort=effort) for text, (labels, effort) in enumerate(answers)]
    report = report_of(rows, [choice(kind="multiple"), scale()], merge="bad=fear+anger")
    assert report["label_counts"]["emotion"] == {"joy": 2, "bad": 2, "neutral": 0}
    profile = report["profiles"]["emotion"]
    assert [profile[label]["effort"]["mean"] for label in profile] == [1.5, 3.5, None]


def test_late_parts_share_a_row():
    found = report_of(progression(1, "a", "emotion", ["joy"] * 25), [choice()])["labels"]["emotion"]["by_part"]
    assert (len(found), found["20+"]["n"]) == (20, 6)


def test_a_merge_that_fits_no_question_is_refused():
    with pytest.raises(Refused, match="gratitude"):
        report_of(ROWS, [choice(), scale()], merge="thesis")


def test_two_answers_of_one_annotator_are_refused_instead_of_agreeing_with_each_other():
    with pytest.raises(Refused, match="a has two answers for part 1 of text 1"):
        report_of([*ROWS, ROWS[0]], [choice()])


def test_every_type_of_question_but_free_text_has_statistics_of_its_shape():
    shapes = {name: kind.shape for name, kind in types.TYPES.items() if kind.shape is not Shape.WORDS}
    assert shapes == {name: treatment.shape for name, treatment in question_types.TYPES.items()}
