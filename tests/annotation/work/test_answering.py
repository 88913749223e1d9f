import re
import subprocess
import time

import pytest
from django.db import IntegrityError
from django.test import RequestFactory

from annotation.models import Answer, Assignment, Check
from annotation.planning.rounds import open_round
from annotation.work import answering
from annotation.work.script import Reading
from annotation.work.views.preview import preview
from tests.annotators import Annotator, Page
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, open_first_round
from tests.services import program

pytestmark = pytest.mark.django_db
MIXED = """
title: Mixed
questions:
  - {key: mood, type: single, label: Mood, options: [calm, tense, bored]}
  - {key: causes, type: multiple, label: Causes, options: [plot, style, place]}
  - {key: grip, type: scale, label: Grip, min: 0, max: 3, required: false}
  - {key: why, type: text, label: Why, required: false, max_length: 50}
"""
PRACTICE = MIXED + "practice: [{text: Boo., expected: {mood: [tense]}, feedback: Ghosts are *tense*.}]"


def seated(*arguments, **options):
    round = open_first_round(make_study(*arguments, **options))
    return round, Annotator(round.entry_url).start()


def answers(page):
    return {name: values for name, values in page.untouched().items() if name in page.choices()}


@pytest.mark.parametrize("protocol", ["dreams", "dialogues"])
def test_a_page_holds_exactly_the_parts_reached(protocol):
    _, annotator = seated([4, 5, 3], protocol)
    reached = {}
    while (page := annotator.page).kind != "feedback":
        text = page.markers[0][0]
        reached[text] = reached.get(text, 0) + (page.kind == "rate")
        assert page.markers == [(text, part) for part in range(1, reached[text] + 1)]
        annotator.submit()
    assert reached == {0: 4, 1: 5, 2: 3}


def test_pages_are_the_same_whatever_the_length_of_the_text():
    def first_pages(length):
        _, annotator = seated([length], settings=["checks.count=0"], slug=f"of-{length}")
        annotator.rng.seed(1)
        return [re.sub(r'/a/[\w-]+/|value="\w{64}"', "", annotator.submit().text) for _ in range(3)]

    assert first_pages(4) == first_pages(9)


def test_a_repeated_stale_or_early_submission_changes_nothing_and_shows_the_current_step():
    _, annotator = seated([4], settings=["checks.count=0"])
    first = annotator.page
    annotator.submit(emotion="joy")
    for step, notice in [("1", "already saved"), ("3", "out of date"), ("x", "out of date")]:
        annotator.page = first
        page = annotator.submit(emotion="fear", step=step)
        assert page.markers == [(0, 1), (0, 2)] and notice in page.text and "was not stored" in page.text
    assert [answer.values["emotion"] for answer in Answer.objects.all()] == ["joy"]


@pytest.mark.parametrize("headers", [{}, {"Sec-Fetch-Mode": "navigate"}], ids=["script", "no script"])
def test_a_resent_page_says_whether_a_change_was_dropped(headers):
    _, annotator = seated([2], settings=["checks.count=0"])

    def resend(page, form):
        return annotator.client.post(page.action, form, headers=headers, follow=True).text

    page = annotator.page
    form = page.filled(annotator.rng) | {"emotion": ["joy"]}
    assert "already saved" not in resend(page, form)
    again = resend(page, form)
    assert "already saved" in again and "not stored" not in again
    assert "the change that you just sent was not stored" in resend(page, form | {"emotion": ["fear"]})
    assert Answer.objects.get().values["emotion"] == "joy"

    annotator.fetch(page.action)
    last = annotator.until("feedback")
    form = last.untouched() | {"feedback": ["First thoughts."]}
    assert "not stored" not in resend(last, form) + resend(last, form)
    assert "not stored" in resend(last, form | {"feedback": ["Second thoughts."]})


def test_a_failed_save_stores_nothing_and_the_retry_stores_one_row(transactional_db, monkeypatch):
    _, annotator = seated([4], settings=["checks.count=0"])
    with monkeypatch.context() as patch, pytest.raises(IntegrityError):
        # The database refuses the answer, after the position has moved.
        patch.setattr(answering, "ADD_ANSWER", answering.ADD_ANSWER.replace("%s, %s, %s,", "%s, %s, 0 * %s,", 1))
        annotator.submit()
    assert not Answer.objects.exists()
    assert annotator.submit().markers == [(0, 1), (0, 2)]
    assert Answer.objects.count() == 1


def test_a_prefill_is_the_last_answer_and_is_stored_only_when_submitted():
    round, annotator = seated([3, 3], settings=["checks.count=0"])
    assert answers(annotator.page) == {}
    second = annotator.submit(emotion="joy", effort="2")
    assert (answers(second)["emotion"], len(answers(second)), Answer.objects.count()) == (["joy"], 11, 1)
    third = annotator.fetch(second.action, second.untouched())
    annotator.fetch(third.action, third.untouched() | {"effort": "5"})
    assert answers(annotator.submit(confidence="0")) == {}, "a new text starts blank"
    found = [(row["prefilled"], row["changed"], row["confidence"]) for row in exported_rows(round.study, "all")]
    assert found == [(False, None, 0), (True, [], 0), (True, ["effort"], 0)]


def test_without_prefilling_changes_are_still_recorded():
    round, annotator = seated([2], MIXED, ["prefill=never", "checks.count=0"])
    same = {"causes": ["plot"], "grip": "0"}
    assert answers(annotator.submit(mood="calm", **same)) == {}
    annotator.submit(mood="tense", **same)
    row = list(exported_rows(round.study, "all"))[1]
    assert (row["arm"], row["prefilled"], row["changed"], row["grip"]) == ("blank", False, ["mood"], 0)


@pytest.mark.parametrize(
    "wrong",
    [
        {"mood": "glee"},
        {"mood": ["calm", "tense"]},
        {"mood": []},
        {"causes": ["plot", "cast"]},
        {"grip": "4"},
        {"grip": "1.0"},
        {"why": "x" * 51},
    ],
)
def test_a_value_outside_the_protocol_is_refused_and_the_rest_kept(wrong):
    _, annotator = seated([4], MIXED)
    right = {"mood": ["calm"], "causes": ["plot", "place"], "grip": ["2"]}
    page = annotator.submit(**right | wrong)
    assert (
        not Answer.objects.exists() and "<title>Error:" in page.text and f'href="#q-{next(iter(wrong))}"' in page.text
    )
    assert all(answers(page)[key] == values for key, values in right.items() if key not in wrong)


def test_confidence_cannot_be_skipped():
    _, annotator = seated([2])
    annotator.until("confidence")
    assert annotator.submit(confidence=[]).kind == "confidence"


def test_texts_and_typed_answers_stay_text():
    corpus = make_corpus(records=[{"id": "x", "parts": ["<b>{{ gap.step }}</b>", "Two."]}])
    _, annotator = seated(protocol=MIXED, corpus=corpus, settings=["checks.count=0"])
    page = annotator.submit(why="</textarea><i>\0")
    assert "&lt;b&gt;{{ gap.step }}&lt;/b&gt;" in page.text and "&lt;/textarea&gt;&lt;i&gt;</textarea>" in page.text


def test_two_pages_make_one_row():
    round, annotator = seated([2], MIXED, ["pages=[[mood], [causes, grip, why]]", "checks.count=0"])
    assert list(annotator.page.choices()) == ["mood"]
    assert annotator.submit(mood="calm").markers == [(0, 1)]
    assert answers(annotator.submit(causes=["style", "plot"], grip="", why=" dark ")) == {"mood": ["calm"]}
    assert answers(annotator.submit(mood="tense"))["causes"] == ["plot", "style"]
    annotator.submit(causes=["plot", "style"], grip="3", why="dark")
    found = [
        [row[key] for key in ("mood", "causes", "grip", "why", "changed")] for row in exported_rows(round.study, "all")
    ]
    assert found == [
        ["calm", ["plot", "style"], None, "dark", None],
        ["tense", ["plot", "style"], 3, "dark", ["mood", "grip"]],
    ]


def test_the_server_enforces_the_reading_time():
    _, annotator = seated(settings=["reading_seconds=60"])
    assert annotator.page.kind == "instructions" and "a little longer" in annotator.page.text
    Assignment.objects.update(shown_at=time.time() - 61)
    assert annotator.submit().kind == "rate"


def test_a_clock_that_is_set_back_holds_nobody_and_leaves_no_false_time():
    _, annotator = seated([2], settings=["reading_seconds=60", "checks.count=0"])
    Assignment.objects.update(shown_at=time.time() + 3600)
    assert 'data-wait="0"' in annotator.arrive().text
    assert annotator.submit().kind == "rate"
    Assignment.objects.update(shown_at=time.time() + 3600)
    annotator.finish()
    assert [seconds is None for seconds in Answer.objects.order_by("pk").values_list("seconds", flat=True)] == [
        True,
        False,
    ]
    assert Assignment.objects.get().duration is None


def test_a_check_replaces_the_new_part_and_is_never_a_label():
    round, annotator = seated([4, 4, 4])
    while (before := annotator.page).kind == "rate" or before.kind == "confidence":
        last_real = before
        annotator.submit(emotion="admiration")
    check = annotator.page
    assert check.markers == last_real.markers and answers(check)["emotion"] == ["admiration"]
    assert check.asked_for() in [("emotion", "gratitude"), ("emotion", "desire")]
    assert answers(annotator.submit()) == answers(check), "the pre-fill returns to the last real answer"
    annotator.finish()
    assert len(list(exported_rows(round.study))) == 12
    assert list(Check.objects.values_list("passed", flat=True)) == [True, True]


@pytest.mark.parametrize(("failures", "status"), [(1, "finished"), (2, "failed_checks")])
def test_failing_checks_never_ends_the_batch(failures, status):
    round, annotator = seated()
    for _ in range(failures):
        check = annotator.until("check")
        annotator.fetch(check.action, check.untouched())
    assert annotator.finish().code == round.codes["done"]
    assert [row["status"] for row in exported_rows(round.study, "all")] == [status] * 12
    assert len(list(exported_rows(round.study))) == 12 * (status == "finished")


def test_checks_can_start_blank():
    _, annotator = seated(settings=["checks.prefill=false"])
    assert answers(annotator.until("check")) == {}


def test_practice_gives_feedback_and_a_second_try():
    _, annotator = seated([2], PRACTICE)
    first = annotator.page
    assert "one more try.</strong> Ghosts are <em>tense</em>" in annotator.submit(mood="calm").text
    annotator.page = first
    assert annotator.submit(mood="calm").kind == "practice", "a repeat does not use up the second try"
    assert "That was right" in annotator.submit(mood="tense").text and annotator.page.kind == "rate"
    assert list(Check.objects.order_by("pk").values_list("kind", "passed")) == [("practice", False), ("practice", True)]


def test_failing_practice_twice_frees_the_seat():
    round, annotator = seated([2], PRACTICE)
    annotator.submit(mood="calm")
    assert annotator.submit(mood="bored").code == round.codes["failed_practice"]
    assert Annotator(round.entry_url).start().submit(mood="tense").kind == "rate"


def test_gold_texts_look_like_others_are_no_labels_and_are_seen_once():
    gold = "gold: [{parts: [{text: T9P1X}, {text: T9P2X, expected: {mood: [tense, bored]}}]}]"
    first = open_first_round(make_study([2, 2], MIXED + gold, ["checks.count=0"]), capacity=2, rounds=2)
    annotator = Annotator(first.entry_url).start()
    while annotator.page.markers != [(9, 1), (9, 2)]:
        annotator.submit()
    assert annotator.page.kind == "rate" and answers(annotator.page)
    annotator.submit(mood="bored")
    annotator.finish()
    assert len(list(exported_rows(first.study))) == 2
    assert list(Check.objects.order_by("pk").values_list("passed", flat=True)) == [None, True, None]

    second = first.study.rounds.get(number=2)
    open_round(second)
    Annotator(second.entry_url, prolific_id=annotator.prolific_id).start().finish()
    assert Check.objects.count() == 3


def test_an_id_typed_into_free_text_is_not_stored():
    round, annotator = seated([1], MIXED, ["checks.count=0"])
    annotator.submit(why="5F" * 12)
    annotator.until("feedback")
    annotator.submit(feedback=f"Thanks, {annotator.prolific_id} / {annotator.session_id}")
    assert (Assignment.objects.get().feedback, Answer.objects.get().values["why"]) == ("Thanks, [ID] / [ID]", "[ID]")
    assert annotator.prolific_id not in str(list(exported_rows(round.study)))


def test_a_step_takes_few_queries(django_assert_max_num_queries):
    _, annotator = seated([6], settings=["checks.count=0"])
    with django_assert_max_num_queries(5):
        annotator.submit()


def test_each_visitor_gets_a_welcome_with_their_own_id_and_address():
    round = open_first_round()
    first, second = Annotator(round.entry_url), Annotator(round.entry_url)
    second.link += '&x="><b>'
    assert first.prolific_id in first.arrive().text
    assert second.prolific_id in second.arrive().text and first.prolific_id not in second.page.text
    assert "<b>" not in second.page.text and "\0" not in second.page.text
    assert "did not include your ID" in Annotator.at(round.entry_url).arrive().text


def test_a_preview_runs_to_the_end_without_touching_the_database(django_assert_num_queries):
    protocol = make_study(settings=["reading_seconds=60"]).protocol
    annotator, request, kinds = Annotator("/"), RequestFactory().get("/"), []
    with django_assert_num_queries(0):
        while (page := Page("/", 200, preview(request, protocol, [Reading(None, ["A.", "B.", "C."])]).text)).action:
            kinds.append(page.kind)
            request = RequestFactory().post("/", page.filled(annotator.rng))
    assert kinds.count("check") == 2
    assert " ".join(kinds).replace(" check", "") == "consent instructions rate rate rate confidence feedback"
    assert not page.code


def test_interface_strings_follow_the_protocols_language(settings, tmp_path):
    folder = tmp_path / "nl" / "LC_MESSAGES"
    folder.mkdir(parents=True)
    catalogue = 'msgid "Withdraw"\nmsgstr "Stoppen"\nmsgid "A new text"\nmsgstr "Een nieuwe tekst"\n'
    subprocess.run([program("msgfmt"), "-o", folder / "django.mo", "-"], input=catalogue.encode(), check=True)
    settings.LOCALE_PATHS = [tmp_path]
    _, annotator = seated(settings=["language=nl"])
    assert all(words in annotator.page.text for words in ('<html lang="nl">', "Stoppen", "Een nieuwe tekst"))
    assert 'translate="no" lang="nl"' in annotator.page.text
