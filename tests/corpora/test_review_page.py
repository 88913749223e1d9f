"""No button of the review page loses what was typed, and Accept takes the wording on the screen."""

import pytest
from django.test import Client
from playwright.sync_api import expect

from corpora import reviewing
from corpora.models import Text
from tests.factories import make_corpus
from tests.forms import Form, log_in_browser, press

PARTS = ["One.", "Two.", "Three.", "Four."]
expect.set_options(timeout=60_000)


@pytest.fixture
def text(admin_user):
    corpus = make_corpus(records=[{"id": "a", "parts": PARTS}, {"id": "b", "parts": ["Other."]}], user=admin_user)
    text = corpus.texts.get(key="a")
    text.page = f"/admin/corpora/corpus/{corpus.pk}/review/{text.pk}/"
    return text


@pytest.fixture
def form(admin_user, text):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    return Form.at(client, text.page, "Accept")


def stored():
    return Text.objects.values_list("parts", "status").get(key="a")


@pytest.mark.parametrize(
    ("button", "nth", "parts", "status"),
    [
        ("Save", 1, ["A.", "B.", "Two.", "C.", "Four."], "kept"),
        ("Merge", 0, ["A.", "B. Two.", "C.", "Four."], "kept"),
        ("Merge", 1, ["A.", "B.", "Two. C.", "Four."], "kept"),
        ("Accept", 0, ["A.", "B.", "Two.", "C.", "Four."], "accepted"),
        ("Unclear", 0, ["A.", "B.", "Two.", "C.", "Four."], "rejected"),
        ("Skip", 0, ["A.", "B.", "Two.", "C.", "Four."], "kept"),
    ],
)
def test_every_button_saves_every_edit_once(form, button, nth, parts, status):
    for _ in range(2):
        page = form.send(button, nth, typed=["A.\r\nB.", "Two.", "C.", "Four."])
        assert stored() == (parts, status) and "has changed" not in page.text


def test_merging_with_an_emptied_part_joins_no_other(form):
    form.send("Merge", 1, typed=["One.", "", "Three.", "Four."])
    assert stored() == (["One.", "Three.", "Four."], "kept")


def test_a_reason_that_is_being_typed_survives_an_edit(form):
    page = form.send("Merge", own_reason="Names & places")
    press(form.client, page, "Reject")
    assert Text.objects.get(key="a").reason == "Names & places"


def test_if_accepting_is_refused_the_edits_stay_unsaved_in_their_editors(form, text):
    text.corpus.max_parts = 4
    text.corpus.save()
    typed = ["A.\r\nB.", "Two.", "C.", "Four."]
    page = form.send(typed=typed)
    assert "too long" in page.text and stored() == (PARTS, "kept")
    assert page.text.count("<details open>") == 2
    assert Form(form.client, page, "Accept").fields["typed"][2] == "C."


def test_undo_waits_for_an_unsaved_edit(form):
    page = press(form.client, form.send("Merge"), "Undo", typed=["One. Two.", "C.", "Four."])
    assert "Nothing was undone" in page.text and "C.</textarea>" in page.text
    assert stored() == (["One. Two.", "Three.", "Four."], "kept")


def test_a_stale_page_accepts_nothing_and_shows_its_edits_beside_the_new_wording(form, text):
    reviewing.edit(text, 2, "Theirs.", None)
    page = form.send(typed=["Mine first.", "Mine second.", "Three.", "Four."])
    assert stored() == (["One.", "Theirs.", "Three.", "Four."], "kept")
    assert "Mine second.</pre>" in page.text
    press(form.client, page, "Accept")
    assert stored() == (["Mine first.", "Theirs.", "Three.", "Four."], "accepted")


def test_a_text_of_very_many_parts_can_be_reviewed(admin_client):
    corpus = make_corpus(records=[{"id": "a", "parts": [f"Part {number}." for number in range(1200)]}])
    Form.at(admin_client, f"/admin/corpora/corpus/{corpus.pk}/review/", "Accept").send()
    assert stored()[1] == "accepted"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("scripts", [True, False])
def test_accept_takes_what_is_on_the_screen(new_page, live_server, admin_client, text, scripts):
    page = new_page(java_script_enabled=scripts)
    log_in_browser(page, live_server, admin_client)
    page.goto(live_server.url + text.page)

    def rewrite(number, words):
        page.get_by_label(f"Edit part {number}").click()
        page.get_by_label(f"Words of part {number}").fill(words)

    rewrite(1, "First.")
    rewrite(3, "Third.")
    expect(page.get_by_label("Edit part 1")).to_be_hidden()  # It cannot be folded away.
    if scripts:
        rewrite(2, "Taken back.")
        page.keyboard.press("Escape")
        page.reload()
        expect(page.get_by_label("Words of part 1")).to_be_visible()
        expect(page.get_by_label("Words of part 2")).to_be_hidden()
    with page.expect_navigation():
        page.get_by_role("button", name="Accept").click()
    assert stored() == (["First.", "Two.", "Third.", "Four."], "accepted")
    page.go_back()
    expect(page.locator(".parts [open], .draft")).to_have_count(0)
