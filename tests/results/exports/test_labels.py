from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.protocols.loading import load_protocol
from results.exports.labels import combine

QUESTIONS = load_protocol("""
title: Every type
questions:
  - {key: emotion, type: single, label: L, options: [joy, fear, anger]}
  - {key: several, type: multiple, label: L, options: [joy, fear, anger]}
  - {key: effort, type: scale, label: L}
  - {key: note, type: text, label: L}
""").questions


def progression(annotator, emotions, confidence=None, text="t", **more):
    about = {"text_id": text, "annotator": annotator, "assignment": annotator, "experiencer": "dreamer"}
    about |= {
        "confidence": confidence,
        "round": 1,
        "batch": 1,
        "status": "finished",
        "source": "simulated",
        "arm": None,
    }
    blank = {"several": None, "effort": None, "note": None}
    return [about | blank | {"part": part, "emotion": each} | more for part, each in enumerate(emotions.split(), 1)]


def combined(labels, *progressions):
    return list(combine([row for rows in progressions for row in rows], QUESTIONS, labels))


def column(rows, name):
    return [row[name] for row in rows]


def test_the_majority_beats_confidence():
    rows = combined(
        "majority",
        progression("a", "joy fear fear", 4, effort=1, several=["joy", "fear"], note="mine"),
        progression("b", "fear fear joy", 1, effort=2, several=["anger", "fear"]),
        progression("c", "fear anger joy", 1, effort=5, several=["fear", "joy"]),
    )
    assert column(rows, "emotion") == ["fear", "fear", "joy"]
    assert column(rows, "changed") == [None, [], ["emotion"]]
    expected = {"effort": 2, "several": ["joy", "fear"], "note": None, "votes": 3, "ties": [], "confidence": 2}
    assert rows[0].items() >= (expected | {"annotator": "majority", "source": "simulated"}).items()


def test_a_tie_goes_to_the_more_confident_annotator_and_is_named():
    unsure = progression("a", "joy joy", 1, effort=2, several=["joy", "anger"])
    rows = combined("majority", unsure, progression("b", "fear joy", 3, effort=5, several=["joy", "fear"]))
    assert column(rows, "emotion") == ["fear", "joy"]
    assert column(rows, "ties") == [["emotion", "several"], ["several"]]
    assert (rows[0]["several"], rows[0]["effort"]) == (["joy", "fear"], 3.5)


def test_the_lot_favours_no_annotator_and_holds_for_a_whole_text():
    pairs = [
        progression(name, f"{emotion} {emotion}", 2, f"t{n}")
        for n in range(400)
        for name, emotion in zip("ab", ("joy", "fear"), strict=True)
    ]
    emotions = column(combined("majority", *pairs), "emotion")
    assert emotions[::2] == emotions[1::2]
    assert 170 < Counter(emotions[::2])["joy"] < 230


def test_a_missing_answer_is_no_vote():
    absent = [progression(name, "joy", 4, emotion=None) for name in "ab"]
    assert column(combined("majority", *absent, progression("c", "fear", 0)), "emotion") == ["fear"]


def test_most_confident_takes_one_whole_progression_for_each_experiencer():
    sure, unsure = progression("a", "joy fear", 0), progression("b", "anger anger", None)
    partial, other = progression("c", "fear", 4), progression("b", "joy joy", None, experiencer="p1:0-2")
    rows = combined("confident", unsure, partial, sure, other)
    assert rows == [row | {"votes": 3, "ties": []} for row in sure] + [row | {"votes": 1, "ties": []} for row in other]


def test_equal_confidence_is_named_as_a_tie():
    rows = combined("confident", progression("a", "joy fear", 3), progression("b", "anger anger", 3))
    assert column(rows, "ties") == [["confidence"]] * 2 and len(set(column(rows, "annotator"))) == 1


emotions = st.lists(st.sampled_from(["joy", "fear", "anger"]), min_size=3, max_size=3).map(" ".join)


@given(st.lists(st.tuples(emotions, st.none() | st.integers(0, 2)), min_size=1, max_size=5), st.randoms())
@settings(max_examples=50)
def test_labels_do_not_depend_on_the_order_of_rows(people, random):
    rows = [row for name, person in enumerate(people) for row in progression(str(name), *person)]
    for labels in ("majority", "confident"):
        assert combined(labels, rows) == combined(labels, random.sample(rows, len(rows)))
    for row in combined("majority", rows):
        votes = Counter(each["emotion"] for each in rows if each["part"] == row["part"])
        assert votes[row["emotion"]] == max(votes.values())
        assert ("emotion" in row["ties"]) == (list(votes.values()).count(max(votes.values())) > 1)
