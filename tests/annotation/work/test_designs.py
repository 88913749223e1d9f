"""What is asked and what is revealed, through the annotator's pages."""

import re
from collections import Counter

import pytest

from annotation.models import Answer, Check, Questionnaire
from annotation.people import erasure
from annotation.planning import plans, rounds
from annotation.protocols.loading import load_protocol
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round, simulated_study

pytestmark = pytest.mark.django_db
READING = """
title: Suspense
subject: reader
checks: {count: 0}
questions:
  - {key: suspense, type: slider, label: Suspense, min_label: none, max_label: unbearable}
  - {key: liking, type: scale, per: text, label: Liking, max: 3, labels: [bad, fair, "*good*"]}
questionnaire:
  - {key: reads, type: single, label: Reading, options: [daily, weekly]}
  - {key: guess, type: text, when: after, label: Our aim}
"""


def seated(lengths=(2,), protocol=READING, settings=(), **options):
    round = open_first_round(make_study(lengths, protocol, settings), **options)
    return round, Annotator(round.entry_url).start()


def test_a_slider_starts_empty_and_stores_only_what_was_given_or_prefilled():
    _, annotator = seated()
    assert annotator.page.untouched()["suspense"] == [""]
    for wrong, message in [("", "Please answer"), ("101", "whole number"), ("2.5", "whole number"), ("nan", "whole")]:
        assert message in annotator.submit(suspense=wrong).text
    page = annotator.submit(suspense=" 0 ")
    annotator.fetch(page.action, page.untouched())
    stored = Answer.objects.order_by("part").values_list("values__suspense", "prefilled", "changed")
    assert list(stored) == [(0, False, None), (0, True, [])]


def test_practice_on_a_slider_expects_a_stretch_and_a_check_asks_for_an_end():
    practice = "practice=[{text: A scream., expected: {suspense: 60..100}, feedback: High.}]"
    _, annotator = seated(settings=[practice, "checks.count=1"])
    assert "one more try" in annotator.submit(suspense="59").text
    assert "That was right" in annotator.submit(suspense="60").text
    assert annotator.until("check").kind == "check" and annotator.page.asked_for()[1] in ("0", "100")
    annotator.submit()
    assert list(Check.objects.order_by("position").values_list("passed", flat=True)) == [False, True, True]


@pytest.mark.parametrize("confidence", ["true", "false"])
def test_a_question_about_the_text_is_asked_once_and_stands_on_each_of_its_rows(confidence):
    _, annotator = seated([3, 2], settings=[f"confidence={confidence}"])
    asked = []
    while annotator.page.kind in ("rate", "confidence"):
        text, part = annotator.page.markers[-1]
        if "liking" in annotator.page.choices():
            asked.append((text, part))
            assert "3 <small><em>good</em></small>" in annotator.page.text
        annotator.submit(liking=str(text + 1), suspense="5")
    assert sorted(asked) == [(0, 3), (1, 2)]
    for answer in Answer.objects.select_related("text"):
        assert answer.values == {"suspense": 5, "liking": int(answer.text.key[1]) + 1} and not answer.changed


def test_the_questionnaire_is_asked_once_of_each_person_and_goes_with_them():
    study = make_study([1, 1], READING)
    pages, person = [], {"prolific_id": "a" * 24}
    for planned in plans.make_plan(study, plans.Options(capacity=1, rounds=2)):
        rounds.open_round(planned.round)
        annotator = Annotator(planned.round.entry_url, **person)
        annotator.arrive()
        while annotator.page.kind != "end":
            pages.append(annotator.page.kind)
            annotator.submit(reads="daily", guess=f"No idea. {annotator.prolific_id}")
    first = "consent questionnaire instructions rate confidence questionnaire feedback"
    assert " ".join(pages) == f"{first} consent instructions rate confidence feedback"
    stored = dict(Questionnaire.objects.values_list("when", "values"))
    assert stored == {"before": {"reads": "daily"}, "after": {"guess": "No idea. [ID]"}}
    assert "daily" not in str(list(Answer.objects.values())) + str(list(study.assignments.values()))
    erasure.erase(study.annotators.get(), False)
    assert not Questionnaire.objects.exists()


@pytest.mark.parametrize(
    ("reveal", "shown"), [("so_far", [[1], [1, 2], [1, 2, 3]]), ("part", [[1], [2], [3]]), ("whole", [[1, 2, 3]] * 3)]
)
def test_each_arm_shows_what_it_should_and_marks_the_current_part(reveal, shown):
    _, annotator = seated([3], "dreams", [f"reveal={reveal}", "checks.count=3"])
    seen = []
    while (page := annotator.page).kind in ("rate", "check"):
        parts = [part for _, part in page.markers]
        if page.kind == "rate":
            seen.append(parts)
            assert re.search(r'class="newest".*?T0P(\d)X', page.text)[1] == str(len(seen))
        else:
            assert parts == ([] if reveal == "part" else seen[-1])
        annotator.submit()
    assert seen == shown and [part for _, part in annotator.page.markers] == shown[-1]


@pytest.mark.parametrize(("annotators", "arms_in_a_batch"), [(2, 1), (6, 3)])
def test_arms_are_balanced_and_pairs_share_one(annotators, arms_in_a_batch):
    study = make_study([1] * 12, READING, ["reveal=[so_far, part, whole]"])
    assignments = simulated_study(study, capacity=1, paired=6, annotators=annotators).assignments
    assert set(Counter(assignments.values_list("reveal", flat=True)).values()) == {2 * annotators}
    in_batch = Counter(batch for batch, _ in set(assignments.values_list("batch", "reveal")))
    assert set(in_batch.values()) == {arms_in_a_batch}


def test_each_annotator_has_an_order_of_their_own_and_it_is_stored():
    round = open_first_round(make_study([1] * 6, READING, ["questionnaire=[]"]), paired=1, annotators=3)
    orders = set()
    for _ in range(3):
        annotator, order = Annotator(round.entry_url).start(), []
        while annotator.page.kind != "feedback":
            order += [f"t{text}" for text, _ in annotator.page.markers if annotator.page.kind == "rate"]
            annotator.submit()
        stored = round.assignments.latest("pk").answers.values_list("position", "text__key")
        assert sorted(stored) == list(enumerate(order, 1))
        orders.add(tuple(order))
    assert len(orders) == 3


def test_each_speaker_is_rated_at_their_own_turns_with_their_own_prefill():
    names = ["McCoy", "<b>Bo", "McCoy", "Dr. Li", "<b>Bo"]
    record = {"id": "c", "messages": [{"speaker": name, "text": "Well."} for name in names]}
    study = make_study(protocol="conversations", corpus=make_corpus(kind="conversation", records=[record]))
    annotator, prefills = Annotator(open_first_round(study).entry_url).start(), []
    for emotion in ("joy", "anger", "joy", "fear", "sadness"):
        page = annotator.until("rate")
        prefills.append(page.untouched().get("emotion"))
        assert "<b>Bo" not in page.text and 'class="turn"' in page.text
        annotator.submit(emotion=emotion)
    assert prefills == [None, None, ["joy"], None, ["anger"]]
    stored = Answer.objects.order_by("part").values_list("experiencer", "changed")
    assert list(stored) == list(zip(names, [None, None, [], None, ["emotion"]], strict=True))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("reveal: [part, part]", "there twice"),
        ("reveal: everything", "so_far"),
        ("pages: [[suspense, liking]]", "asked once for each text"),
        ("gold: [{parts: [{text: A., expected: {suspense: 50..200}}]}]", "not an answer"),
    ],
)
def test_a_design_that_cannot_work_is_refused(more, message):
    with pytest.raises(Refused, match=message):
        load_protocol(READING + more)
