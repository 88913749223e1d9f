"""The model of the annotators, on simulated crowds whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.protocols.loading import load_protocol
from results.consensus import blocks
from results.consensus.blocks import Answers, sum_by
from results.consensus.gains import of_next_opinion
from results.consensus.questions import as_numbers, as_values, judge

QUESTIONS = load_protocol("""
title: Every shape
questions:
  - {key: rating, type: slider, label: Rating, min: -50, max: 50}
  - {key: one, type: single, label: One, options: [a, b, c]}
  - {key: many, type: multiple, label: Many, options: [a, b, none], exclusive: [none]}
checks: {count: 0}
""").by_key


def crowd(seed, texts=150, parts=8, people=20, opinions=3):
    """A truth that drifts through each text, and who answers where."""
    rng = np.random.default_rng(seed)
    truth = np.zeros((texts, parts))
    truth[:, 0] = rng.normal(size=texts)
    for part in range(1, parts):
        truth[:, part] = 0.7 * truth[:, part - 1] + 0.71 * rng.normal(size=texts)
    who = np.array([rng.choice(people, opinions, replace=False) for _ in range(texts)])
    unit = np.repeat(np.arange(texts * parts).reshape(texts, parts), opinions, axis=0).ravel()
    answers = Answers(unit, np.repeat(who.ravel(), parts), np.repeat(np.arange(texts), parts), people)
    return rng, truth.ravel(), answers


def rate(answers, values, kept=None):
    kept = np.zeros(len(values), dtype=bool) if kept is None else kept
    return judge(QUESTIONS["rating"], answers, values[:, None], kept)


def error(labels, truth):
    return np.sqrt(np.mean((labels[:, 0] - truth) ** 2))


def test_the_size_of_the_blocks_changes_no_label(monkeypatch):
    rng, truth, answers = crowd(0, texts=20, parts=30)
    answers = answers.only(rng.permutation(len(answers.unit))[:1500])
    values = truth[answers.unit] + rng.normal(size=1500)
    at_once = rate(answers, values)
    monkeypatch.setattr(blocks, "MOST_STRETCHES", 7)
    assert len(blocks.arrange(answers)) == 6
    np.testing.assert_allclose(rate(answers, values).labels, at_once.labels, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_bias_and_carelessness_are_found_and_the_stated_error_is_true(seed):
    rng, truth, answers = crowd(seed)
    bias = rng.normal(0, 0.7, 20)
    bias -= bias.mean()
    is_careful = answers.annotator >= 3
    values = bias[answers.annotator] + is_careful * truth[answers.unit] + rng.normal(size=len(answers.unit))
    judged, seen = rate(answers, values), truth * is_careful.mean()

    mean = sum_by(answers.unit, values[:, None], answers.units) / 3
    assert error(judged.labels, seen) < 0.75 * error(mean, seen)
    people = judged.crowd.people
    assert set(np.argsort(people.sensitivity)[:3]) == {0, 1, 2}
    assert np.corrcoef((people.bias @ judged.crowd.back)[:, 0], bias)[0, 1] > 0.95
    assert 0.9 < np.mean(abs(judged.labels[:, 0] - seen) < 1.96 * judged.uncertainty) < 0.99


def test_a_prefill_that_was_left_alone_counts_for_less():
    rng, truth, answers = crowd(0, texts=400)
    values = truth[answers.unit] + rng.normal(0, 0.6, len(answers.unit))
    kept = (rng.random(len(values)) < 0.4) & (answers.unit % 8 > 0)
    for row in np.flatnonzero(kept):
        values[row] = values[row - 1]
    assert error(rate(answers, values, kept).labels, truth) < 0.95 * error(rate(answers, values).labels, truth)


def test_a_rare_label_survives_and_shares_add_up():
    rng, truth, answers = crowd(1, texts=300)
    chosen = np.digitize(truth[answers.unit] + rng.normal(size=len(answers.unit)), [0.8, 2])
    judged = judge(QUESTIONS["one"], answers, np.eye(3)[chosen], np.zeros(len(chosen), dtype=bool))
    assert np.allclose(judged.shares.sum(axis=1), 1)
    assert np.allclose(judged.shares.mean(axis=0), np.bincount(chosen) / len(chosen), atol=0.02)
    rarest = judged.labels[:, 2] == 1
    assert rarest.mean() > 0.5 * np.mean(truth > 1.7) and truth[rarest].mean() > 1.5


POSSIBLE = {"rating": [-50, 0, 50, None], "one": ["a", "b", "c", None], "many": [["a"], ["a", "b"], ["none"], None]}


@settings(max_examples=60)
@given(st.data(), st.sampled_from(sorted(POSSIBLE)))
def test_any_answers_give_labels_that_the_question_allows_whatever_their_order(data, key):
    places = st.tuples(st.integers(0, 29), st.integers(0, 3))
    given = data.draw(st.dictionaries(places, st.sampled_from(POSSIBLE[key]), min_size=1, max_size=60))
    parts, unit = np.unique([part for part, _ in given], return_inverse=True)
    answers = Answers(unit, np.array([who for _, who in given]), parts // data.draw(st.sampled_from([1, 4, 30])), 4)
    question, kept = QUESTIONS[key], np.zeros(len(unit), dtype=bool)
    values = as_numbers(question, list(given.values()))
    judged = judge(question, answers, values, kept)

    for place, label in enumerate(as_values(question, judged.labels)):
        theirs = [value for at, value in zip(unit, given.values(), strict=True) if at == place and value is not None]
        assert (label is None) == (not theirs)
        if theirs and key == "rating":
            assert -50 <= label <= 50
        elif theirs and key == "one":
            assert label in theirs
        elif theirs:
            assert label in (["a"], ["b"], ["a", "b"], ["none"]) and set(label) <= set().union(*theirs)
    backwards = judge(question, answers.only(slice(None, None, -1)), values[::-1], kept)
    assert np.allclose(backwards.shares, judged.shares, equal_nan=True, atol=1e-4)
    assert not (judged.uncertainty < 0).any()
    if judged.crowd:
        gain = of_next_opinion(question.shape, judged.crowd, np.arange(answers.units) % 3)
        assert (gain > -1e-9).all() and gain.sum() <= 1
