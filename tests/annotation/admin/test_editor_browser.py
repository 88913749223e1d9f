"""Setting a study up in a real browser, with forms alone."""

import pytest
from playwright.sync_api import expect

from annotation.models import Round, Study
from partwise.jobs import runner
from partwise.jobs.models import Job
from tests.corpora.files import workbook
from tests.corpora.test_admin import UPLOAD, assert_accessible
from tests.corpora.test_upload import ROWS, parts
from tests.forms import log_in_browser

pytestmark = pytest.mark.django_db(transaction=True)
expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def caught_up(page):
    expect(page.locator("#editor")).not_to_have_attribute("aria-busy", "true")


def test_from_a_spreadsheet_to_an_open_round_with_no_yaml_and_no_column_name(
    page, live_server, client, researcher, monkeypatch, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr("partwise.jobs.queue.send", lambda job: None)
    log_in_browser(page, live_server, client)
    page.goto(live_server.url + UPLOAD)
    book = workbook(Export=[["Chats im März"], [], *ROWS])
    page.get_by_label("Files", exact=True).set_input_files({"name": "März.xlsx", "mimeType": "", "buffer": book.data})
    page.get_by_label("Kind").select_option("dialogue")
    page.get_by_role("button", name="Preview").click()

    expect(page.get_by_role("columnheader")).to_have_text(ROWS[0])
    message, preview = page.get_by_label("Message", exact=True), page.locator("#preview")
    expect(message).to_have_value("inhalt")
    expect(page.get_by_label("Kundin")).to_have_value("customer")
    expect(preview).to_contain_text("Weitergeleitet")
    assert_accessible(page)

    message.focus()
    message.select_option(label="Notiz")
    expect(preview).not_to_contain_text("Lampe")
    expect(message).to_be_focused()
    message.select_option(label="Inhalt")
    expect(preview).to_contain_text("Lampe")
    page.get_by_label("Automat", exact=True).select_option(label="Leave out")
    expect(preview).to_contain_text("Left out the messages of Automat")
    with page.expect_navigation():
        page.get_by_role("button", name="Import").click()
    runner.run(Job.objects.get().pk)
    expect(page.get_by_role("heading", name="März", exact=True)).to_be_visible()
    assert parts("März")["V-1"] == [
        "Agent: Guten Tag, was kann ich tun?\nCustomer: Meine Lampe kam kaputt an.\nCustomer: Ist da noch jemand?"
    ]

    page.goto(f"{live_server.url}/admin/new-study/")
    page.get_by_label("Name").fill("pilot")
    press(page, "Create the study")
    follow(page, "Protocol")
    beside = page.frame_locator("#sample")
    page.get_by_label("Consent", exact=True).fill("I agree: see form #7, or ask ria@uni.example.")
    expect(beside.locator(".consent")).to_contain_text("see form #7")
    press(page, "Questions")
    press(page, "Remove: were familiar")
    press(page, "Add a question")
    page.keyboard.type("Is the problem solved?")  # Before the server has added it.
    caught_up(page)
    page.get_by_label("Label", exact=True).nth(-2).click()
    page.keyboard.type("Yes, fully\nNo\nPartly")
    caught_up(page)
    page.keyboard.press("Alt+ArrowUp")
    expect(beside.locator("#q-problem_solved label")).to_have_text(["Yes, fully", "Partly", "No"])
    expect(page.locator(":focus")).to_have_value("Partly")
    expect(beside.locator(".story")).to_contain_text("Meine Lampe kam kaputt an.")
    page.evaluate("scrollTo(0, 0)")  # A row that is half under the sticky toolbar counts as too small.
    assert_accessible(page)
    page.get_by_label("Phone").check()
    assert beside.locator("body").evaluate("() => innerWidth") == 390
    press(page, "Save")
    expect(page.get_by_text("The protocol is saved.")).to_be_visible()

    follow(page, "Rounds")
    follow(page, "Plan")
    press(page, "Preview the plan")
    press(page, "Save this plan")
    follow(page, "Go to round 1")
    expect(page.locator(".checklist .met")).to_contain_text(["consent is in your own words", "how to reach you"])
    expect(page.locator(".checklist .open")).to_contain_text(["cannot reach", "2 of 2", "Nobody has previewed"])
    assert_accessible(page)
    press(page, "Open the round")
    expect(page.get_by_text("Opened round 1.")).to_be_visible()
    round = Round.objects.get(status="open")
    assert "familiarity" not in round.protocol.by_key
    assert round.protocol.by_key["problem_solved"].option_names == {
        "yes_fully": "Yes, fully",
        "partly": "Partly",
        "no": "No",
    }
    assert "see form #7" in client.get(round.entry_url, follow=True).text


def test_what_is_typed_in_the_forms_outlasts_the_page_and_the_connection(page, live_server, client, study):
    log_in_browser(page, live_server, client)
    page.goto(f"{live_server.url}/admin/studies/study/protocol/?tab=questions")
    page.get_by_role("button", name="Move down: What does").press("Enter")
    expect(page.locator(":focus")).to_have_accessible_name("Move down: What does the dreamer feel most, so far?")
    page.get_by_label("Meaning of 4").fill("dead sure")
    caught_up(page)
    page.reload()
    expect(page.get_by_label("Meaning of 4")).to_have_value("dead sure")
    expect(page.locator("summary .title").first).to_have_text("were pleasant")
    press(page, "Discard it")
    expect(page.get_by_label("Meaning of 4")).to_have_value("extremely")

    page.context.set_offline(True)
    page.get_by_label("Meaning of 0").fill("a guess")
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    press(page, "Remove: were pleasant")
    press(page, "Save")
    expect(page.get_by_text("The protocol is saved.")).to_be_visible()
    protocol = Study.objects.get().protocol
    assert (protocol.wording.confidence_low, list(protocol.by_key)[:2]) == ("a guess", ["emotion", "familiarity"])
    page.wait_for_function("() => localStorage.length === 0")
