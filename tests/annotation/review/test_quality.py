from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Annotator as Person
from annotation.models import Assignment
from annotation.protocols.loading import load_protocol
from annotation.review import quality
from annotation.work.measures import measures_of
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

PROTOCOL = """
title: T
checks: {count: 0}
questions:
  - {key: mood, type: single, label: M, options: [up, down]}
  - {key: a, type: scale, label: A}
  - {key: b, type: scale, label: B}
  - {key: c, type: scale, label: C, required: false}
"""


def test_measures_are_a_median_and_two_shares():
    flat, varied = {"a": 2, "b": 2, "c": 2}, {"a": 2, "b": 3, "c": 2}
    answers = [
        (flat, None, 100),
        (flat, [], 1),
        (varied, ["b"], 3),
        (flat, ["b"], 4),
        (flat | {"c": None}, ["c"], None),
    ]
    assert measures_of(load_protocol(PROTOCOL), answers) == (3.5, 1 / 4, 3 / 4)
    assert measures_of(load_protocol(PROTOCOL), []) == (None, None, None)


@given(st.lists(st.none() | st.integers(0, 12), max_size=9))
def test_each_value_is_compared_with_the_median_of_the_others(values):
    expected = []
    for index, value in enumerate(values):
        others = [other for at, other in enumerate(values) if at != index and other is not None]
        if value is not None and len(others) >= 3 and value < median(others) / 2:
            expected.append((index, median(others)))
    assert list(quality.far_below(values, 1 / 2)) == expected


@pytest.mark.django_db
def test_flags_compare_within_a_round_and_an_arm():
    first = open_first_round(make_study(), capacity=4, rounds=2)
    study, usual = first.study, {"round": first, "arm": "blank", "pace": 40, "unchanged": 0.1, "flat": 0}

    def add(**own):
        person = Person.objects.create(study=study)
        return Assignment.objects.create(study=study, annotator=person, status="finished", **usual | own).pk

    for _ in range(5):
        add()
        add(arm="prefill", pace=15, unchanged=0.8)
    add(round=study.rounds.get(number=2), pace=1)
    add(pace=20, unchanged=0.7)  # On the limits.
    fast, still, flat = add(pace=15), add(unchanged=0.8), add(flat=0.9, unchanged=None)
    assert quality.flags(study.assignments.all()) == {
        fast: [("Hurrying", "Took a median of 15.0 seconds per answer, where the others took 40.0.")],
        still: [("Straight-lining", "Changed nothing in 80% of answers, where the others did in 10%.")],
        flat: [
            ("Straight-lining", "Chose the same point on every scale in 90% of answers, where the others did in 0%.")
        ],
    }


@pytest.mark.django_db
def test_finishing_stores_the_measures_and_agreement_is_with_partners_who_count():
    round = open_first_round(make_study([2], PROTOCOL), paired=1, annotators=3)
    for pages in (["up 1 1 1", "up 1 1 1"], ["up 2 1 ", "down 1 4 1"], ["down 5 5 5", "down 5 5 5"]):
        person = Annotator(round.entry_url).start()
        for page in pages:
            person.submit(**{key: [value] for key, value in zip(["mood", *"abc"], page.split(" "), strict=True)})
        person.finish()
    first, second, third = round.assignments.order_by("pk")
    assert (first.unchanged, first.flat, second.unchanged, second.flat) == (1, 1, 0, 0)
    assert first.duration == (first.ended_at - first.started_at).total_seconds()

    Assignment.objects.filter(pk=third.pk).update(review="excluded")
    found = quality.agreements([first, third], round.protocol.questions)
    assert (found[first.pk].same_choice, found[first.pk].scale_gap) == (1 / 2, pytest.approx(4 / 5))
    assert found[third.pk].same_choice == 1 / 4
    Assignment.objects.filter(pk=second.pk).update(failed_checks=True)
    assert quality.agreements([first], round.protocol.questions)[first.pk].same_choice is None
