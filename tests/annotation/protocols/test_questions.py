"""How questions are shown and graded."""

import re

import pytest

from annotation import studies
from annotation.models import Answer, Check
from annotation.planning import plans
from annotation.planning.rounds import open_round
from annotation.protocols.loading import load_protocol, preset, with_settings
from annotation.work.simulation import simulate
from corpora import reviewing
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db
TICKS = """
title: Ticks
checks: {count: 1}
questions: [{key: mood, type: multiple, label: Mood, options: [a, b, c, d]}]
"""


def at_a_check(previous, settings=()):
    annotator = Annotator(open_first_round(make_study([2], TICKS, settings)).entry_url).start()
    while annotator.page.kind != "check":
        annotator.submit(mood=previous)
    return annotator, annotator.page.asked_for()[1]


@pytest.mark.parametrize("prefill", ["always", "never"])
@pytest.mark.parametrize("previous", ["a", "abc", "abcd"])
def test_ticking_every_option_fails_a_check(previous, prefill):
    annotator, _ = at_a_check(list(previous), [f"prefill={prefill}"])
    annotator.submit(mood=list("abcd"))
    assert Check.objects.get().passed is False


@pytest.mark.parametrize("previous", ["a", "ab", "abc", "abcd"])
def test_adding_the_asked_option_to_what_is_prefilled_passes_a_check(previous):
    annotator, wanted = at_a_check(list(previous))
    annotator.submit(mood=[*annotator.page.untouched().get("mood", []), wanted])
    assert Check.objects.get().passed is True


def test_no_emotion_goes_with_no_other():
    annotator = Annotator(open_first_round(make_study([1], "events", ["checks.count=0"])).entry_url).start()
    annotator.submit()
    assert "do not go together" in annotator.submit(emotion=["joy", "no_emotion"]).text and not Answer.objects.exists()
    annotator.submit(emotion=["no_emotion"])
    assert Answer.objects.get().values["emotion"] == ["no_emotion"]


@pytest.mark.parametrize(
    ("question", "message"),
    [("type: single, exclusive: [a]", "only a multiple choice"), ("type: multiple, exclusive: [z]", "names 'z'")],
)
def test_exclusive_options_must_be_those_of_a_multiple_choice(question, message):
    with pytest.raises(Refused, match=message):
        load_protocol(f"title: T\nquestions: [{{key: q, label: Q, options: [a, b], {question}}}]")


def outline(page):
    return [heading or key for heading, key in re.findall(r'<h2>(.*?)</h2>|<fieldset [^>]*id="q-(\w+)"', page.text)]


def test_a_question_stands_under_its_own_heading_in_practice_and_on_a_later_page():
    practice = "practice=[{text: I won., expected: {familiarity: 1, attention: 5}, feedback: Yes.}]"
    keys = list(load_protocol(preset("dreams")).by_key)
    pages = f"pages=[[{', '.join(keys[:8])}], [{', '.join(keys[8:])}]]"
    annotator = Annotator(open_first_round(make_study([2], settings=[practice, pages])).entry_url).start()
    assert outline(annotator.page) == [
        "For the dreamer, the events so far…",
        "familiarity",
        "The dreamer…",
        "attention",
    ]
    annotator.submit(familiarity="1", attention="5")
    assert outline(annotator.submit()) == ["The dreamer…", *keys[8:]]


def test_markdown_in_a_label_never_shows_as_asterisks():
    protocol = """
    title: T
    experiencers: marked
    wording: {subject: The *writer*}
    questions: [{key: q, type: scale, label: "How *much*?", min_label: "**not** at all", max_label: "*very*"}]
    """
    study = make_study([1], protocol)
    annotator = Annotator(open_first_round(study).entry_url).start()
    annotator.submit()
    page = annotator.submit(q=[])
    assert "1 = <strong>not</strong> at all" in page.text and "*" not in page.text
    assert study.protocol.codebook()[0]["label"] == "How much?"


@pytest.mark.parametrize("keys", [["Status"], ["TEXT_ID"], ["mood", "Mood"]])
def test_a_key_that_differs_from_another_column_only_in_case_is_refused(keys):
    questions = ", ".join(f"{{key: {key}, type: scale, label: L}}" for key in keys)
    with pytest.raises(Refused, match="differs only in case"):
        make_study([1], f"title: T\nquestions: [{questions}]")
    with pytest.raises(Refused, match="differs only in case"):
        study = make_study([1], slug="edited")
        studies.update_protocol(study, f"title: T\nquestions: [{questions}]")


@pytest.mark.parametrize(("protocol", "batches", "minutes"), [("events", 3, 20), ("dreams", 1, 20)])
def test_each_preset_plans_batches_of_twenty_minutes(protocol, batches, minutes):
    (planned,) = plans.make_plan(make_study([1] * 24, protocol), plans.Options())
    assert (len(planned.batches), planned.round.minutes) == (batches, minutes)


def test_practice_and_gold_that_are_added_after_planning_are_paid_for():
    study = make_study([6] * 8)
    first, second = (planned.round for planned in plans.make_plan(study, plans.Options(rounds=2)))
    open_round(first)
    practice = "practice=[{text: I won., expected: {emotion: joy}, feedback: Yes.}]"
    gold = "gold=[{parts: [{text: A.}, {text: B.}, {text: C.}, {text: D.}, {text: E.}]}]"
    assert studies.update_protocol(study, with_settings(study.protocol_source, [practice, gold])) == [second]
    terms = study.rounds.order_by("number").values_list("minutes", "reward", "lease_minutes")
    assert list(terms) == [(20, 300, 51), (25, 375, 62)]


def test_a_round_does_not_open_with_texts_that_came_to_need_review():
    study = make_study([4, 4])
    round = plans.make_plan(study, plans.Options())[0].round
    study.corpus.needs_review = True
    study.corpus.save()
    first, second = study.corpus.texts.order_by("pk")
    reviewing.accept(first, None)
    for start in (lambda: open_round(round), lambda: simulate(study)):
        with pytest.raises(Refused, match="nobody has accepted: 1, such as t1"):
            start()
    assert not study.corpus.texts.filter(frozen=True).exists()
    reviewing.accept(second, None)
    open_round(round)
    assert Annotator(round.entry_url).start().page.kind == "rate"
