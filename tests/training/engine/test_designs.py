"""Sliders, questions about a whole text, arms, speakers, and several opinions."""

import numpy as np
import pytest

from partwise.errors import Refused
from tests.training.data import CODEBOOK, SAYINGS, choice, dreams, row, scale
from training.engine.examples import prepare
from training.engine.scoring.scores import score
from training.engine.settings import settings_for

SUSPENSE = {"key": "suspense", "type": "slider", "label": "Suspense", "min": 0, "max": 100}
LIKED = choice("liked", "single", ["yes", "no"]) | {"per": "text"}


def prepared(rows, codebook=CODEBOOK, recipe="joint", **changes):
    return prepare(rows, codebook, settings_for(recipe, changes))


def test_an_answer_about_a_whole_text_counts_once_and_only_at_its_end():
    places = [(1, "dreamer"), (1, "p1:0-2"), (2, "p1:0-2"), (2, "dreamer")]
    rows = [row("t", part, experiencer=who, liked="no", suspense=25) for part, who in places]
    data = prepared(rows, [LIKED, SUSPENSE])
    answered = [slot[1:] for slot in data.examples[0].slots if not np.isnan(data.gold[slot.row, 0])]
    assert answered == [(1, "dreamer")]
    assert data.gold[:, 2].tolist() == [-0.5] * 4


def test_a_model_answers_for_the_whole_text_at_its_last_part_only(train, cache, tmp_path):
    from training.engine.model import Model

    rows = [each | {"liked": "yes", "suspense": 12.5 * each["part"]} for each in dreams(10)]
    changes = {"questions": "liked,suspense", "final_model": True, "epochs": 2}
    results, _ = train(rows, [LIKED, SUSPENSE], "lstm", **changes)
    assert [scores["n"] for scores in results["metrics"]["questions"].values()] == [10, len(rows)]
    first, last = Model(tmp_path, cache).predict_split(
        [{"id": "n", "parts": ["I ran.", "I fell."], "experiencers": []}]
    )
    assert (list(first["answers"]), list(last["answers"])) == (["suspense"], ["liked", "suspense"])
    assert 0 <= last["answers"]["suspense"] <= 100


def test_the_lstm_takes_a_choice_about_parts_before_one_about_texts():
    rows = [row("t", liked="no", emotion="joy")]
    assert [question.key for question in prepared(rows, [LIKED, *CODEBOOK], "lstm").questions] == ["emotion"]


def test_answers_given_with_hindsight_are_named_and_can_be_left_out():
    rows = [row("t", emotion="joy", reveal="so_far"), row("u", text="More.", emotion="fear", reveal="whole")]
    [notice] = prepared(rows).notices
    assert notice.startswith("1 of the 2 answers were given with the whole text") and "reveal=so_far" in notice
    data = prepared(rows, reveal="so_far")
    assert ([example.text_id for example in data.examples], data.notices) == (["t"], [])
    with pytest.raises(Refused, match="The data has: so_far, whole"):
        prepared(rows, reveal="part")


def test_a_conversation_is_learnt_for_every_speaker_or_for_one():
    turns = enumerate(["Ann", "Dr: Who", "Ann"], 1)
    rows = [row("t", part, f"{name}: Hello.", experiencer=name, emotion="joy") for part, name in turns]
    data = prepared(rows, recipe="prefix")
    assert (data.kind, data.by_turns, len(data.gold)) == ("conversation", True, 3)
    [example] = prepared(rows, recipe="prefix", experiencer="Ann").examples
    assert (len(example.parts), [slot.part for slot in example.slots]) == (3, [0, 2])


def test_a_customer_who_opens_every_part_is_still_in_a_dialogue():
    data = prepared([row("t", text="Customer: Hello.", experiencer="customer", emotion="joy")])
    assert (data.kind, data.by_turns) == ("dialogue", False)


def test_every_opinion_is_learnt_as_a_share_after_the_merge():
    given = [("a", "joy", 5), ("b", "fear", 1), ("c", "neutral", 2), ("d", "neutral", 4), ("e", "fear", None)]
    rows = [row("t", annotator=name, emotion=emotion, pleasantness=rating) for name, emotion, rating in given]
    data = prepared(rows, merge="felt=joy+fear")
    assert data.questions[0].classes == ["felt", "neutral"]
    assert data.targets.tolist() == [pytest.approx([0.6, 0.4, 0])]
    assert data.gold[0, :2].tolist() == [1, 0]


def test_what_is_learnt_from_a_text_owes_nothing_to_the_answers_on_others():
    rng = np.random.default_rng(0)
    rows = [
        each | {"annotator": name, "emotion": str(rng.choice(list(SAYINGS)))} for each in dreams() for name in "abc"
    ]
    spoiled = [each if each["text_id"] == "t0" else each | {"emotion": "fear"} for each in rows]
    own = len(prepared(rows).examples[0].slots)
    np.testing.assert_equal(prepared(rows).targets[:own], prepared(spoiled).targets[:own])


def test_an_annotator_is_scored_against_the_others_and_never_against_themselves():
    given = [("a", ["x"], 1), ("b", ["x"], 2), ("c", ["x", "y"], 3), ("d", ["y"], 5)]
    rows = [row("t", annotator=name, q=ticks, s=rating) for name, ticks, rating in given]
    rows.append(row("alone", text="More.", q=["y"], s=1))
    data = prepared(rows, [choice("q", "multiple", "xy"), scale("s")])
    many, rating = data.questions
    assert [many.decode(rest) for rest in data.pairs[:, 0]] == [["x", "y"], ["x", "y"], ["x"], ["x"]]
    assert [rating.decode(rest) for rest in data.pairs[:, 0]] == [3.33, 3, 2.67, 2]
    assert score(data.questions, data.pairs[:, 0], data.pairs[:, 1])["mean_rho"] == pytest.approx(-1, abs=0.001)
