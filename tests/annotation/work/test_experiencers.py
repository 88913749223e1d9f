import html
import re

import pytest

from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, open_first_round

pytestmark = pytest.mark.django_db
PARTS = ["I opened the door.", "I gave Anna Ben's key.", "We all laughed."]


def seated(mode="marked", **text):
    corpus = make_corpus(records=[{"id": "t", "parts": PARTS, **text}])
    round = open_first_round(
        make_study(protocol="events", corpus=corpus, settings=["checks.count=0", f"experiencers={mode}"])
    )
    return round.study, Annotator(round.entry_url).start()


def rated(study):
    return [(row["part"], row["experiencer"], row["experiencer_text"]) for row in exported_rows(study)]


def test_an_experiencer_added_midway_gets_their_own_prefilled_progression():
    study, annotator = seated()
    annotator.submit()
    annotator.submit(emotion=["hope"])
    assert annotator.submit(word=["7"]).untouched()["emotion"] == ["hope"]
    assert "emotion" not in annotator.submit(emotion=["joy", "pride"]).untouched()
    assert "<mark>Anna</mark>" in annotator.page.text
    annotator.submit(emotion=["trust"])
    assert annotator.submit().untouched()["emotion"] == ["joy", "pride"]
    assert annotator.submit().untouched()["emotion"] == ["trust"]
    annotator.finish()
    anna = ("p2:7-11", "Anna")
    assert rated(study) == [(1, "writer", ""), (2, "writer", ""), (2, *anna), (3, "writer", ""), (3, *anna)]


def listed(page):
    return re.findall(r'<li class="person"><mark><bdi>(.*?)</bdi>', html.unescape(page.text))


def at_the_second_part():
    study, annotator = seated()
    annotator.submit()
    annotator.submit()
    return study, annotator


def test_marks_can_be_split_joined_and_removed_and_survive_a_reload():
    study, annotator = at_the_second_part()
    assert listed(annotator.submit(word=["7", "12"], edit="")) == ["Anna Ben"]
    assert listed(annotator.submit(edit="split:12")) == ["Anna", "Ben"]
    assert listed(annotator.submit(edit="join:12")) == ["Anna Ben"]
    annotator.submit(edit="split:12")
    assert listed(annotator.fetch(annotator.page.action)) == ["Anna", "Ben"]

    page = annotator.submit(edit="remove:7")
    assert listed(page) == ["Ben"] and page.untouched()["word"] == ["12"] and 'name="word" value="7"' in page.text
    annotator.submit(word=["2", "12"], edit="")
    annotator.finish()
    assert [words for part, _, words in rated(study) if part == 2] == ["", "gave", "Ben"]


def test_without_the_script_our_guess_is_shown_before_it_is_final():
    _, annotator = at_the_second_part()
    form = annotator.page.untouched() | {"word": ["7", "12"]}
    pages = [
        annotator.client.post(annotator.page.action, form, headers={"Sec-Fetch-Mode": "navigate"}, follow=True)
        for _ in range(2)
    ]
    assert listed(pages[0]) == ["Anna Ben"] and "step rate" in pages[1].text


def test_a_gold_text_has_a_marking_page_and_grades_only_the_subject():
    gold = "gold=[{parts: [{text: T9P1X A wolf came., expected: {emotion: fear}}]}]"
    round = open_first_round(make_study([1], "events", ["checks.count=0", gold]))
    annotator, kinds = Annotator(round.entry_url).start(), []
    while annotator.page.kind != "feedback":
        is_gold = annotator.page.markers == [(9, 1)]
        kinds += [annotator.page.kind] * is_gold
        annotator.submit(emotion=["fear"], word=["8"] * is_gold)
    assert kinds == ["mark", "rate", "rate", "confidence"]
    assert [check.passed for check in round.assignments.get().checks.order_by("position")] == [True, None, None]
    assert {row["text_id"] for row in exported_rows(round.study, "all")} == {"t0"}


@pytest.mark.parametrize("wrong", [{"subject": []}, {"word": ["1"]}, {"word": ["900"]}, {"joined": ["x"]}])
def test_marks_must_name_someone_in_the_newest_part(wrong):
    _, annotator = seated()
    page = annotator.submit(**wrong)
    assert page.kind == "mark" and "not saved yet" in page.text


def test_given_experiencers_stay_hidden_until_their_part():
    study, annotator = seated("given", experiencers=[{"part": 2, "start": 7, "end": 11}])
    assert annotator.page.kind == "read" and "Anna" not in annotator.page.text
    annotator.finish()
    assert rated(study) == [(2, "p2:7-11", "Anna"), (3, "p2:7-11", "Anna")]


def test_a_word_marked_in_a_chat_is_counted_from_the_start_of_the_part():
    messages = [{"speaker": "agent", "text": "Hi 🙂"}, {"speaker": "customer", "text": "My son is upset"}]
    corpus = make_corpus(kind="dialogue", records=[{"id": "t", "messages": messages}])
    round = open_first_round(make_study(protocol="events", corpus=corpus))
    annotator = Annotator(round.entry_url).start()
    annotator.submit(subject=[], word=["22", "25"])
    annotator.finish()
    (row,) = exported_rows(round.study)
    assert (row["experiencer"], row["text"][22:28], row["experiencer_text"]) == ("p1:22-28", "My son", "My son")
