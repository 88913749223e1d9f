"""The figures about annotators, on simulated crowds whose truth is known."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.review.quality import Agreement
from benchmarks import annotators as simulation
from benchmarks.annotators import CARELESS, DISSENTING, Design, figures_of
from results.annotators import assessing, disputes, reliability
from results.annotators.agreement import agreement
from tests.results.consensus.test_model import POSSIBLE, QUESTIONS, crowd


@pytest.mark.parametrize("design", [Design(4, 4, 3), Design(1, 12, 3)], ids=["one batch each", "one question"])
def test_the_careless_are_flagged_and_the_careful_and_the_dissenters_are_not(design):
    shares = simulation.flagged(design, range(200, 210))
    assert min(shares[kind] for kind in CARELESS) >= 0.9
    assert shares["careful"] <= 0.05 and np.mean([shares[kind] for kind in DISSENTING]) <= 0.05


def rated(answers, values):
    places = zip(answers.unit.tolist(), answers.annotator.tolist(), values.tolist(), strict=True)
    rows = [{"text_id": unit // 8, "part": unit % 8, "annotator": who, "rating": value} for unit, who, value in places]
    figures = figures_of(rows, [QUESTIONS["rating"]])
    return figures, list(figures.opinions.annotators)


@pytest.mark.parametrize("opinions", [2, 4])
def test_the_intervals_hold_the_truth(opinions):
    rng, truth, answers = crowd(0, texts=400, people=200, opinions=opinions)
    bias = rng.normal(0, 0.5, 200)
    figures, names = rated(answers, bias[answers.annotator] + truth[answers.unit] + rng.normal(size=len(answers.unit)))
    (answered,) = figures.questions
    found = reliability.bias(answered, answered.crowd)
    assert 0.9 <= np.mean(abs(found.value[:, 0] - bias[names]) < 1.96 * found.error[:, 0]) <= 0.99
    value, error = figures.reliability
    assert np.mean(abs(value - np.median(value)) < 1.96 * error) >= 0.9 and 0.8 < np.median(value) < 1.25


def test_a_dispute_is_among_the_reliable_and_beyond_their_biases():
    rng, truth, answers = crowd(0, opinions=5)
    values = truth[answers.unit] + rng.normal(0, 0.5, len(answers.unit)) + 4 * (answers.annotator == 1)
    values[answers.annotator == 0] = rng.normal(0, 4, (answers.annotator == 0).sum())
    values[answers.unit == 77] += [2, -2, 2, -2, 0]
    figures, names = rated(answers, values)
    assert [names[person] for person in np.flatnonzero(~figures.is_reliable)] == [0]
    first, *rest = disputes.splits(figures.questions[0], figures.is_reliable)
    assert answers.unit[first.row] == 77 and first.disagreement > 2 * rest[0].disagreement


@settings(max_examples=40)
@given(st.data())
def test_any_answers_give_figures_and_the_agreement_that_review_counts(data):
    places = st.tuples(st.integers(0, 2), st.integers(1, 5), st.integers(0, 3))
    values = st.fixed_dictionaries({key: st.sampled_from(possible) for key, possible in POSSIBLE.items()})
    answers = data.draw(st.dictionaries(places, values, min_size=1, max_size=50))
    rows = [{"text_id": text, "part": part, "annotator": who, **own} for (text, part, who), own in answers.items()]
    figures = figures_of(rows, list(QUESTIONS.values()))
    expected = {who: Agreement() for who in figures.opinions.annotators}
    for own, other in permutations(answers, 2):
        if own[:2] == other[:2]:
            expected[own[2]].add(list(QUESTIONS.values()), answers[own], answers[other])
    found = agreement(figures.questions, figures.people)
    for name in found._fields:
        wanted = np.array([getattr(each, name) for each in expected.values()], dtype=float)
        assert np.allclose(getattr(found, name), wanted, equal_nan=True)
    assert not np.isinf(figures.reliability).any() and "nan" not in str(list(assessing.carelessness(figures)))
    assert "nan" not in str([assessing.biases_of(figures), *assessing.disputes_in(figures)])
