from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.protocols.loading import load_protocol, preset, with_settings
from annotation.work.layout import draw_layout
from annotation.work.script import Reading, Script

GOLD = "gold=[{parts: [{text: One.}, {text: Two.}]}, {parts: [{text: Three.}]}]"


def protocol_with(*settings):
    return load_protocol(with_settings(preset("dreams"), settings))


def script_for(protocol, lengths, seed=""):
    batch = [Reading(number, ["Part."] * length) for number, length in enumerate(lengths)]
    return Script(protocol, batch, draw_layout(protocol, lengths, gold=True, seed=str(seed)), 24, True, "")


@given(st.lists(st.integers(1, 10), min_size=1, max_size=6), st.integers(0, 5), st.integers())
def test_every_part_is_asked_once_in_order_around_the_checks(lengths, checks, seed):
    script = script_for(protocol_with(f"checks.count={checks}"), lengths, seed)
    assert sorted(text.id for text in script.texts) == list(range(len(lengths)))
    steps, lengths = script.steps({}), [len(text.parts) for text in script.texts]
    rated = [(step.text, step.part) for step in steps if step.kind == "rate"]
    assert rated == [(text, part) for text, length in enumerate(lengths) for part in range(1, length + 1)]
    assert [step.text for step in steps if step.kind == "confidence"] == list(range(len(lengths)))
    assert [step.kind for step in steps].count("check") == checks
    for before, step in pairwise(steps):
        if step.kind == "check":
            assert (before.text, before.part) == (step.text, step.part) and step.part >= 1


@pytest.mark.parametrize("part", [1, 2, 4])
def test_a_check_is_as_likely_after_a_part_whatever_the_length_of_its_text(part):
    protocol, lengths, seen = protocol_with(), [5, 4, 10, 6], Counter()
    for seed in range(4000):
        layout = draw_layout(protocol, lengths, gold=False, seed=str(seed))
        for place, after in layout.checks:
            seen[lengths[layout.texts[place]]] += after == part
    assert all(seen[length] == pytest.approx(seen.total() / 4, rel=0.2) for length in lengths)


def test_gold_texts_can_stand_anywhere_and_count_in_the_progress():
    protocol = protocol_with(GOLD)
    scripts = [script_for(protocol, [8, 8, 8], seed) for seed in range(60)]
    assert {[len(text.gold) for text in script.texts].index(2) for script in scripts} == {0, 1, 2, 3, 4}
    for script in scripts:
        assert [script.position(n) for n, text in enumerate(script.texts) if not text.gold] == [1, 2, 3]
        assert script.steps({})[-1].work_done == script.most_work == 27
