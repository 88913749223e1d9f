from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from annotation.protocols.loading import load_protocol, preset, with_settings
from annotation.spans import join_words, words
from annotation.steps import Reading, Script


def steps_for(lengths, checks=2):
    protocol = load_protocol(with_settings(preset("dreams"), [f"checks.count={checks}"]))
    return Script(protocol, [Reading(n, ["Part."] * length) for n, length in enumerate(lengths)], 24, True, "").steps(
        {}
    )


@given(st.lists(st.integers(1, 10), min_size=1, max_size=6), st.integers(0, 5))
def test_every_part_is_asked_once_in_order_around_the_checks(lengths, checks):
    steps = steps_for(lengths, checks)
    rated = [(step.text, step.part) for step in steps if step.kind == "rate"]
    assert rated == [(text, part) for text, length in enumerate(lengths) for part in range(1, length + 1)]
    assert [step.text for step in steps if step.kind == "confidence"] == list(range(len(lengths)))
    assert [step.kind for step in steps].count("check") == checks
    for before, step in pairwise(steps):
        if step.kind == "check":
            assert (before.text, before.part) == (step.text, step.part) and step.part >= 1
            assert step.part < lengths[step.text] or max(lengths) == 1


def test_checks_come_halfway_through_the_second_and_the_last_text():
    assert [(step.text, step.part) for step in steps_for([4, 6, 5, 8]) if step.kind == "check"] == [(1, 3), (3, 4)]


def marked(text, *indices):
    starts = [str(words(text)[index][0]) for index in indices]
    return [text[span.start : span.end] for span in join_words(text, 1, starts)]


def test_neighbouring_words_join_unless_punctuation_parts_them():
    assert marked("I met Mr. Jean-Luc, Ana and Ana's dog", 2, 3, 4, 5, 7, 8) == ["Mr. Jean-Luc", "Ana", "Ana's dog"]
    assert marked("My sister's car didn't start", 0, 1, 3) == ["My sister", "didn't"]
    assert marked("妈妈笑了", 0, 1) == ["妈妈"]


def test_emoji_and_combining_marks_stay_whole():
    text = "👩‍👩‍👧 Zoe\u0308 🇩🇪👍🏽"
    assert [text[start:end] for start, end in words(text)] == ["👩‍👩‍👧", "Zoe\u0308", "🇩🇪", "👍🏽"]
