"""The scripts that every page of the admin has, in a real browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotation.models import Study
from annotation.planning import plans, rounds
from api.models import Token
from corpora.models import Text
from tests.annotators import Annotator
from tests.factories import open_first_round
from tests.forms import log_in_browser
from tests.partwise.forms.conftest import PASSWORD

pytestmark = pytest.mark.django_db(transaction=True)
URL = "/admin/studies/study/"
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(new_page, live_server, ria):
    def visit(address, **options):
        page = new_page(base_url=live_server.url, **options)
        log_in_browser(page, live_server, ria)
        page.goto(address)
        return page

    return visit


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def drafts(page):
    return page.evaluate("localStorage.length")


def assert_accessible(page):
    result = Axe().run(page)
    assert not result.violations_count, result.generate_report()


def test_typed_work_survives_leaving_the_page_until_it_is_saved_or_discarded(visit, study):
    page, typed = visit(f"{URL}protocol/?tab=yaml"), study.protocol_source + "# Mine\n"
    editor = page.locator("#source")
    editor.fill("title: Wrong")
    press(page, "Save")
    expect(page.locator("#problem")).to_be_visible()
    page.reload()
    follow(page, "History")
    follow(page, "Protocol")
    page.get_by_role("button", name="YAML").click()
    expect(editor).to_have_value("title: Wrong")
    assert_accessible(page)
    page.get_by_role("button", name="Discard it").click()
    page.reload()
    expect(editor).to_have_value(study.protocol_source)

    editor.fill(typed)
    page.goto(f"{URL}history/")
    page.go_back()
    expect(page.get_by_text("It is not saved yet.")).to_be_visible()
    press(page, "Save and preview")
    page.goto(URL)
    assert Study.objects.get().protocol_source == typed and drafts(page) == 0


def test_neither_a_draft_nor_the_back_button_covers_a_colleagues_change(visit, study):
    page, source = visit(f"{URL}protocol/?tab=yaml"), study.protocol_source
    editor = page.locator("#source")
    editor.fill(source + "# Saved\n")
    press(page, "Save and preview")
    Study.objects.update(protocol_source=source + "# Theirs\n")
    page.go_back()
    page.wait_for_function("() => document.readyState === 'complete'")
    assert editor.input_value() == source + "# Theirs\n"

    editor.fill(source + "# Mine\n")
    Study.objects.update(protocol_source=source + "# Theirs again\n")
    for _ in range(2):
        page.reload()
        expect(page.locator(".draft pre")).to_contain_text("# Mine")
        expect(editor).to_have_value(source + "# Theirs again\n")
    page.get_by_role("button", name="Use mine").click()
    expect(editor).to_have_value(source + "# Mine\n")


def test_another_tab_loses_nothing_that_was_typed_here_unless_it_logs_out(visit, study):
    page, typed = visit(f"{URL}protocol/?tab=yaml"), study.protocol_source + "# Mine\n"
    other = page.context.new_page()
    other.goto(page.url)
    page.locator("#source").fill(typed)
    press(other, "Save")
    page.reload()
    expect(page.locator("#source")).to_have_value(typed)

    page.locator("#source").fill(typed + "# More\n")
    other.once("dialog", lambda dialog: dialog.accept())
    press(other, "Log out")
    page.reload()
    assert drafts(page) == 0


def test_a_refusal_on_the_next_page_and_other_buttons_keep_what_was_typed(visit, study):
    Annotator(open_first_round(study).entry_url).start().finish()
    page = visit(f"{URL}review/?show=all")
    reason = page.get_by_label("Reason for excluding")
    reason.fill("Too fast")
    press(page, "Exclude")
    expect(page.get_by_text("Tick at least one")).to_be_visible()
    expect(reason).to_have_value("Too fast")
    page.get_by_label("Choose assignment").check()
    press(page, "Accept")
    expect(reason).to_have_value("Too fast")
    expect(page.get_by_label("Choose assignment")).not_to_be_checked()
    page.get_by_label("Choose assignment").check()
    press(page, "Exclude")
    assert study.assignments.get().review_reason == "Too fast" and drafts(page) == 0


def test_an_adjudication_survives_a_look_at_another_question(visit, study):
    Annotator(open_first_round(study).entry_url).start().finish()
    page = visit(f"{URL}progressions/{Text.objects.earliest('pk').pk}/")
    page.get_by_label("emotion, part 2").select_option("fear")
    with page.expect_navigation():
        page.get_by_role("navigation", name="Question").get_by_role("link").last.click()
    expect(page.get_by_label("emotion, part 2")).to_have_value("fear")


def test_ids_and_passwords_are_never_kept_and_logging_out_discards_the_rest(visit, study):
    page = visit(f"{URL}annotators/")
    page.get_by_label("Find someone").fill("5f" * 12)
    page.goto("/admin/password_change/")
    page.get_by_label("Old password").fill(PASSWORD)
    assert drafts(page) == 0
    page.goto("/admin/tokens/")
    page.get_by_label("Name").fill("notebook")
    asked = []
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.accept())
    press(page, "Log out")
    assert "API tokens" in asked[0] and drafts(page) == 0


def test_without_storage_the_browser_asks_before_leaving(visit, study):
    page = visit(f"{URL}protocol/?tab=yaml")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.locator("#source").click()
    page.keyboard.type("# Mine")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


@pytest.mark.parametrize("scripts", [True, False])
def test_typed_work_survives_an_expired_login(visit, study, scripts):
    page, typed = (
        visit(f"{URL}protocol/?tab=yaml", java_script_enabled=scripts),
        "\n" + study.protocol_source + "# Mine\n",
    )
    page.locator("#source").fill(typed)
    Session.objects.all().delete()
    press(page, "Save")
    page.get_by_label("Username").fill("ria")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    if scripts:
        assert_accessible(page)
    press(page, "Send it now")
    assert Study.objects.get().protocol_source == typed
    expect(page.locator(".draft")).to_have_count(0)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_and_a_reload_make_one_token(visit, scripts):
    page = visit("/admin/tokens/", java_script_enabled=scripts)
    page.get_by_label("Name").fill("notebook")
    page.get_by_role("button", name="Create token").dblclick()
    secret = page.locator("#secret").inner_text()
    page.reload()
    expect(page.locator("#secret")).to_have_text(secret)
    expect(page.get_by_label("Name")).to_have_value("")
    assert secret.startswith(Token.objects.get().token_key)


def test_a_second_click_that_lands_on_the_question_does_not_answer_it(visit, study):
    plans.make_plan(study, plans.Options())
    page = visit(URL)
    press(page, "Discard")
    assert_accessible(page)
    page.get_by_role("button", name="Discard").hover()
    page.evaluate("addEventListener('submit', () => (sessionStorage.sent = true))")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    follow(page, "Cancel")
    assert page.url.endswith(URL) and not page.evaluate("sessionStorage.sent") and study.rounds.exists()


@pytest.fixture
def watching(visit, study):
    """The round page with one finisher, on a clock that the test moves."""
    round = open_first_round(study, capacity=2)
    Annotator(round.entry_url).start().finish()
    page = visit("/admin/")
    page.clock.install()
    page.goto(f"{URL}rounds/1/")
    return page, round


def after_a_while(page, words):
    """Moves the clock on until the words are shown, or with "" until the warning has gone."""
    for _ in range(300):
        page.clock.run_for(1000)
        if page.get_by_text(words or "Out of date").count() == bool(words):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"Never saw {words!r}")


def test_a_live_page_updates_around_the_focus(watching):
    page, round = watching
    page.get_by_role("link", name="Review 1 finished").focus()
    Annotator(round.entry_url, attentive=False).start().finish()
    after_a_while(page, "Review 2 finished")
    expect(page.get_by_text("Accept or reopen it")).to_be_visible()
    expect(page.get_by_role("link", name="Review 2 finished")).to_be_focused()

    page.get_by_role("button", name="Pause").focus()
    rounds.pause_round(round)
    after_a_while(page, "Resume")
    expect(page.get_by_role("button", name="Resume")).not_to_be_focused()
    press(page, "Resume")
    expect(page.get_by_text("Opened round 1.")).to_be_visible()


def test_a_live_page_says_while_it_is_out_of_date(watching):
    page, _ = watching
    failures = [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502), "answers with an error"),
        (lambda route: None, "cannot be reached"),
    ]
    for fail, words in failures:
        page.route("**/rounds/1/", fail)
        after_a_while(page, words)
        page.unroute_all(behavior="ignoreErrors")
        after_a_while(page, "")
    Session.objects.all().delete()
    after_a_while(page, "Your login has ended")
    assert page.url.endswith("/rounds/1/")


def test_a_live_page_leaves_messages_to_the_page_that_they_are_for(ria, study):
    open_first_round(study)
    ria.handler.enforce_csrf_checks = False
    ria.post(f"{URL}rounds/1/", {"change": "pause"})
    ria.get(f"{URL}rounds/1/", headers={"X-Live": "1"})
    assert "Paused round 1." in ria.get(f"{URL}rounds/1/").text
