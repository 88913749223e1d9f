"""The annotator's pages in a real browser."""

import csv
import random
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from playwright.sync_api import expect

from annotation.models import Answer
from tests.annotators import Annotator, Page
from tests.exported import exported_rows
from tests.factories import make_corpus, make_study, open_first_round

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
PHONE = {"width": 390, "height": 844, "has_touch": True, "is_mobile": True}


@pytest.fixture
def enter(live_server, settings):
    """Opens a round for a study, and takes a page through consent and, unless told to stop, the instructions."""
    settings.PARTWISE_URL = live_server.url

    def go(page, study, stop=False):
        page.goto(Annotator(open_first_round(study).entry_url).link)
        if not stop:
            page.check("#consent")
            go_on(page)
            go_on(page)
        return study

    return go


def go_on(page, action=None):
    with page.expect_navigation():
        action() if action else page.click("button.primary")


def settle(page):
    """Keys are ignored for a moment after a page appears."""
    page.evaluate("new Promise(done => setTimeout(done, SETTLING + 10))")


def read(page):
    return Page(page.url, 200, page.content().replace('=""', ""))


def choose_quickly(page):
    page.evaluate("document.querySelectorAll('fieldset').forEach(set => set.querySelector('input').checked = true)")


def in_view(page, selector):
    size = page.viewport_size
    boxes = [element.bounding_box() for element in page.locator(selector).all()]
    return boxes and all(box["y"] >= 0 and box["y"] + box["height"] <= size["height"] for box in boxes)


def exported(tmp_path, *options):
    call_command("export", "study", "--output", tmp_path / "out.csv", *options)
    with open(tmp_path / "out.csv", newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("protocol", "lengths", "device"),
    [
        ("dreams", [3, 2], {}),
        ("dialogues", [3], PHONE),
        ("dreams", [2], {"java_script_enabled": False}),
        ("events", [1], {}),
    ],
    ids=["dreams", "dialogues by touch", "without scripts", "events"],
)
def test_every_value_chosen_in_a_browser_turns_up_in_the_export(protocol, lengths, device, enter, new_page, tmp_path):
    page, rng, chosen, confidence = new_page(**device), random.Random(1), {}, {}
    enter(page, make_study(lengths, protocol))
    press = page.tap if device == PHONE else page.click
    while (shown := read(page)).kind != "feedback":
        text, part = shown.markers[-1]
        current = {name: values[0] for name, values in shown.untouched().items()}
        for name, values in shown.choices().items():
            if name not in current or (shown.kind == "rate" and rng.random() < 0.2):
                current[name] = rng.choice(values)
                if shown.kind != "check" or name != "emotion":
                    press(f'[name="{name}"][value="{current[name]}"]')
        if shown.kind == "check":
            press('[name="{}"][value="{}"]'.format(*shown.asked_for()))
        elif shown.kind == "rate":
            chosen[f"t{text}", str(part)] = {name: current[name] for name in shown.choices()}
        elif shown.kind == "confidence":
            confidence[f"t{text}"] = current["confidence"]
        go_on(page)
    page.fill("textarea", 'Fine, "mostly".\nÇa va 👍')
    go_on(page)
    assert page.locator("form").count() == 0 and page.inner_text(".code") == read(page).code

    rows = exported(tmp_path)
    assert len(rows) == sum(lengths)
    for row in rows:
        assert row.items() >= (chosen[row["text_id"], row["part"]] | {"confidence": confidence[row["text_id"]]}).items()
    assert exported(tmp_path, "--table", "feedback")[0]["feedback"] == 'Fine, "mostly".\nÇa va 👍'
    (assignment,) = exported(tmp_path, "--table", "assignments")
    assert assignment["consented_at"] and assignment["checks_passed"] == "2"


def test_keys_answer_a_page_and_a_held_key_or_double_click_skips_nothing(enter, page):
    study = enter(page, make_study([8], settings=["checks.count=0"]))
    settle(page)
    page.keyboard.type("01234512345")
    go_on(page, lambda: page.keyboard.press("Enter"))
    assert list(next(exported_rows(study, "all")).values())[5:16] == ["neutral", 1, 2, 3, 4, 5, 1, 2, 3, 4, 5]

    settle(page)
    go_on(page, lambda: page.keyboard.down("Enter"))
    settle(page)
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    go_on(page)
    settle(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.locator("[aria-busy]").count() == 0
    assert (Answer.objects.count(), read(page).markers[-1]) == (3, (0, 4))

    assert page.locator(".changed:visible").count() == 0
    page.keyboard.press("2")
    assert page.locator("#q-emotion .changed").is_visible() and page.locator(".changed:visible").count() == 1


def test_a_dropped_save_keeps_the_choices_and_the_retry_stores_one_row(enter, page):
    enter(page, make_study([4], settings=["checks.count=0"]))
    choose_quickly(page)
    page.check("[value=fear]")
    for fault in (
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502),
        lambda route: (route.fetch(), route.abort()),
    ):
        page.route("**/a/**", fault, times=1)
        page.click("button.primary")
        page.wait_for_selector("form:not([aria-busy]) [data-unsaved]")
        assert page.is_checked("[value=fear]") and read(page).markers == [(0, 1)]
    page.context.clear_cookies()
    page.click("button.primary")
    page.wait_for_selector("form:not([aria-busy])")
    go_on(page)
    assert read(page).markers == [(0, 1), (0, 2)] and Answer.objects.get().values["emotion"] == "fear"


@pytest.mark.parametrize("scripts", [True, False])
def test_reload_and_back_show_the_current_step(scripts, enter, new_page):
    page = new_page(java_script_enabled=scripts)
    enter(page, make_study([4], settings=["checks.count=0"]))
    choose_quickly(page)
    go_on(page)
    for move in (page.reload, page.go_back):
        move()
        assert read(page).markers == [(0, 1), (0, 2)]
    assert Answer.objects.count() == 1


@pytest.mark.parametrize("protocol", ["dreams", "dialogues"])
def test_the_newest_part_stays_in_view_in_a_long_text(protocol, enter, new_page):
    page = new_page()
    enter(page, make_study([22], protocol, ["checks.count=0"]))
    annotator = Annotator("/")
    annotator.fetch(page.url)
    for _ in range(20):
        annotator.submit()
    page.reload()
    assert page.locator("fieldset").count() == 11 and in_view(page, ".newest, fieldset, button.primary")

    phone = new_page(**PHONE)
    phone.goto(page.url)
    phone.locator("button.primary").scroll_into_view_if_needed()
    assert in_view(phone, ".newest, button.primary")
    go_on(phone)
    assert in_view(phone, ".newest") and phone.evaluate("document.documentElement.scrollWidth") == 390


def test_a_long_message_does_not_hide_the_reply_that_is_rated(enter, page, new_page):
    messages = [{"speaker": "agent", "text": "Please restart it. " * 150}, {"speaker": "customer", "text": "No."}]
    corpus = make_corpus(kind="dialogue", records=[{"id": "long", "messages": messages}])
    enter(page, make_study(protocol="dialogues", corpus=corpus))
    arrow = "getComputedStyle(document.querySelector('.newest'), '::after').visibility"
    assert page.evaluate(arrow) == "visible"
    page.keyboard.press("End")
    expect(page.locator(".customer")).to_be_in_viewport(ratio=1, timeout=60_000)

    phone = new_page(**PHONE)
    phone.goto(page.url)
    phone.locator("button.primary").scroll_into_view_if_needed()
    expect(phone.locator(".customer")).to_be_in_viewport(ratio=1, timeout=60_000)
    assert in_view(phone, "button.primary") and phone.evaluate(arrow) == "hidden"


@pytest.mark.parametrize(("protocol", "device"), [("dialogues", {}), ("events", PHONE)])
def test_no_page_has_an_accessibility_violation(protocol, device, enter, new_page):
    page, audited = new_page(**device), set()

    def audit(name):
        if name not in audited:
            audited.add(name)
            results = Axe().run(page, options=WCAG)
            assert results.violations_count == 0, f"{name}: {results.generate_report()}"

    enter(page, make_study([1, 1], protocol, ["checks.count=1"]), stop=True)
    go_on(page)
    audit("welcome, with an error")
    page.check("#consent")
    while (shown := read(page)).action:
        if shown.kind == "rate" and "rate" not in audited:
            go_on(page)
            audit("unanswered")
        choose_quickly(page)
        if shown.kind == "check":
            page.locator("[name=effort]").last.check()
        audit(shown.kind)
        go_on(page)
    audit("end")
    assert audited >= {"instructions", "rate", "check", "confidence", "feedback"}


def test_the_first_page_is_small_and_from_one_host(enter, page, live_server):
    responses = []
    page.on("response", lambda response: responses.append(response))
    enter(page, make_study(), stop=True)
    page.wait_for_load_state("networkidle")
    assert len(responses) <= 4 and sum(len(response.body()) for response in responses) <= 60_000
    assert all(response.ok and response.url.startswith(live_server.url) for response in responses)
    policy = responses[0].headers["content-security-policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy


def test_a_word_marked_by_keyboard_after_emoji_slices_right_and_shows_again(enter, page):
    corpus = make_corpus(kind="event", records=[{"id": "e", "text": "👩‍👩‍👧 cafe\u0301 😀, my aunt laughed"}])
    study = enter(page, make_study(protocol="events", corpus=corpus, settings=["checks.count=0"]))
    page.uncheck("[name=subject]")
    page.focus(".newest")
    settle(page)
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowRight", "Space", "Tab", "Enter"):
        page.keyboard.press(key)
    go_on(page)
    page.reload()
    assert page.locator("mark").all_inner_texts() == ["my aunt", "my aunt"]
    choose_quickly(page)
    go_on(page)
    (row,) = exported_rows(study, "all")
    start, end = map(int, re.fullmatch(r"p1:(\d+)-(\d+)", row["experiencer"]).groups())
    assert row["text"][start:end] == "my aunt"


def test_a_second_enter_does_not_store_the_next_part_unread(enter, page):
    enter(page, make_study([8], settings=["checks.count=0"]))
    choose_quickly(page)
    # The second press carries its own time, counted from the page's arrival, so the machine's speed plays no part.
    page.evaluate("""() => {
        const enter = () => new KeyboardEvent("keydown", {key: "Enter", bubbles: true});
        window.pressAgain = (delay) => new Promise((done) => {
            const watcher = new MutationObserver(() => {
                watcher.disconnect();
                const event = Object.defineProperty(enter(), "timeStamp", {value: shownAt + delay});
                document.activeElement.dispatchEvent(event);
                done(Boolean(document.querySelector("[aria-busy]")));
            });
            watcher.observe(document.documentElement, {childList: true});
            document.activeElement.dispatchEvent(enter());
        });
    }""")
    for delay, is_taken in [(0, False), (120, False), (250, False), (350, True)]:
        settle(page)
        assert page.evaluate("pressAgain", delay) is is_taken
    expect(page.locator(".newest")).to_contain_text("T0P6X")
    assert Answer.objects.count() == 5


@pytest.mark.parametrize("scripts", [True, False])
def test_a_second_tap_does_not_reach_the_next_page(scripts, enter, new_page):
    page = new_page(**PHONE, java_script_enabled=scripts)
    enter(page, make_study([3], settings=["checks.count=0"]))
    choose_quickly(page)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.evaluate("document.getAnimations().forEach(animation => animation.finish())")
    go_on(page)
    for elapsed, emotion in [(250, "joy"), (301, "fear")]:
        page.evaluate(f"document.querySelector('form').getAnimations()[0].currentTime = {elapsed}")
        box = page.locator("[value=fear]").bounding_box()
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        assert page.locator("[name=emotion]:checked").input_value() == emotion


def test_who_is_marked_shows_at_each_tick_and_can_be_changed(enter, page):
    corpus = make_corpus(kind="event", records=[{"id": "e", "text": "I gave Anna Ben and my aunt tea."}])
    study = enter(page, make_study(protocol="events", corpus=corpus, settings=["checks.count=0"]))
    people = page.locator(".person mark")
    for word in ("Anna", "Ben", "aunt", "tea"):
        page.get_by_role("checkbox", name=word, exact=True).check()
    expect(people).to_have_text(["Anna Ben", "aunt tea"])
    page.get_by_role("checkbox", name="tea").uncheck()
    page.get_by_role("button", name="Split in two").first.click()
    expect(people).to_have_text(["Anna", "Ben", "aunt"])
    page.get_by_role("button", name="Join to Ben").click()
    expect(people).to_have_text(["Anna", "Ben and my aunt"])
    expect(page.get_by_role("checkbox", name="my")).to_be_checked()
    page.get_by_role("button", name="Remove Anna").click()
    expect(page.get_by_role("checkbox", name="Anna")).not_to_be_checked()
    assert Axe().run(page, options=WCAG).violations_count == 0

    page.reload()
    expect(people).to_have_text(["Ben and my aunt"])
    go_on(page)
    for _ in range(2):
        choose_quickly(page)
        go_on(page)
    assert [row["experiencer_text"] for row in exported_rows(study, "all")] == ["", "Ben and my aunt"]


def test_next_is_out_of_reach_until_every_prefilled_scale_has_been_on_screen(enter, page):
    corpus = make_corpus([2])
    enter(page, make_study(protocol="events", corpus=corpus, settings=["checks.count=0", "experiencers=subject"]))
    page.check("[value=joy]")
    page.check("[value=no_emotion]")
    assert page.locator("[name=emotion]:checked").input_value() == "no_emotion"
    page.check("[value=fear]")
    assert page.locator("[name=emotion]:checked").input_value() == "fear"
    page.evaluate("document.querySelectorAll('.scale [value=\"1\"]').forEach(input => input.checked = true)")
    go_on(page)
    settle(page)
    assert not in_view(page, "button.primary")
    page.keyboard.press("Enter")
    assert page.evaluate("scrollY") > 0 and page.locator("[aria-busy]").count() == 0
    assert in_view(page, ".newest")


def test_a_right_to_left_chat_reads_and_moves_the_right_way(enter, page):
    messages = [{"speaker": "agent", "text": "كيف حالك"}, {"speaker": "customer", "text": "John Smith ذهب إلى السوق"}]
    corpus = make_corpus(kind="dialogue", records=[{"id": "chat", "messages": messages}])
    enter(page, make_study(protocol="events", corpus=corpus))
    left = {word.inner_text(): word.bounding_box()["x"] for word in page.locator(".customer .word").all()}
    assert sorted(left, key=left.get) == ["السوق", "إلى", "ذهب", "John", "Smith"]
    assert page.locator(".agent").bounding_box()["x"] > page.locator(".customer").bounding_box()["x"]
    tail = page.locator(".agent").evaluate("bubble => getComputedStyle(bubble).borderBottomRightRadius")
    assert tail == "3.2px"
    page.get_by_role("checkbox", name="ذهب").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("checkbox", name="إلى")).to_be_focused()


def test_a_scale_up_to_ten_keeps_each_number_on_one_line_on_a_small_phone(enter, new_page):
    page = new_page(**PHONE | {"width": 320})
    enter(page, make_study([1], "title: T\nquestions: [{key: q, type: scale, label: Q, min: 0, max: 10}]"))
    lines = """span => {
        const range = document.createRange();
        range.selectNode(span.firstChild);
        return range.getClientRects().length;
    }"""
    assert page.locator("[value='10'] + span").evaluate(lines) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def at_a_marking_page(enter, page, *settings):
    corpus = make_corpus(kind="event", records=[{"id": "e", "text": "Anna, Ben and Cem came."}])
    enter(page, make_study(protocol="events", corpus=corpus, settings=["checks.count=0", *settings]))


def test_a_second_press_on_remove_takes_nobody_else_and_does_not_leave_the_page(enter, page):
    at_a_marking_page(enter, page)
    for word in ("Anna", "Ben"):
        page.get_by_role("checkbox", name=word, exact=True).check()
    people = page.locator(".person mark")
    expect(people).to_have_text(["Anna", "Ben"])
    page.get_by_role("button", name="Remove Anna").click()
    expect(people).to_have_text(["Ben"])
    settle(page)
    page.get_by_role("button", name="Remove Ben").dispatch_event("click", {"detail": 2})
    page.evaluate("requests")
    assert people.all_inner_texts() == ["Ben"]

    # The second Enter carries its own time, so the machine's speed plays no part.
    is_taken = page.evaluate("""async () => {
        const timeStamp = performance.now() + 250;
        document.querySelector("[value^=remove]").click();
        await requests;
        const enter = new KeyboardEvent("keydown", {key: "Enter", bubbles: true, cancelable: true});
        Object.defineProperty(enter, "timeStamp", {value: timeStamp});
        return document.querySelector(".primary").dispatchEvent(enter);
    }""")
    assert not is_taken


def test_the_feedback_on_a_practice_part_does_not_interrupt_marking(enter, page):
    at_a_marking_page(enter, page, "practice=[{text: I won., expected: {emotion: joy}, feedback: Good.}]")
    page.check("[value=joy]")
    go_on(page)
    anna = page.get_by_role("checkbox", name="Anna")
    anna.check()
    expect(page.locator(".person mark")).to_have_text(["Anna"])
    expect(anna).to_be_focused()


def test_a_tick_on_a_marking_page_that_was_saved_already_says_so(enter, page):
    at_a_marking_page(enter, page)
    page.route("**/a/**", lambda route: (route.fetch(), route.abort()), times=1)
    page.click("button.primary")
    page.wait_for_selector("form:not([aria-busy]) [data-unsaved]")
    page.get_by_role("checkbox", name="Anna").click()
    expect(page.locator(".rate .notice")).to_contain_text("was not stored")


def test_a_preview_without_scripts_shows_who_is_marked_before_it_is_final(new_page, live_server, client, admin_user):
    make_study([1], "events")
    client.force_login(admin_user)
    page = new_page(java_script_enabled=False)
    page.context.add_cookies(
        [{"name": c.key, "value": c.value, "url": live_server.url} for c in client.cookies.values()]
    )
    page.goto(f"{live_server.url}/admin/studies/study/preview/")
    page.check("#consent")
    go_on(page)
    go_on(page)
    for word in ("My", "sister"):
        page.get_by_role("checkbox", name=word, exact=True).check()
    go_on(page)
    assert page.locator(".person mark").all_inner_texts() == ["My sister"]


def test_an_example_and_a_check_read_the_right_way_beside_a_right_to_left_text(enter, page):
    corpus = make_corpus(records=[{"id": "walk", "parts": ["ذهب إلى السوق"]}])
    example = "example=[{agent: كيف حالك, customer: شكرا لك}]"
    enter(page, make_study(corpus=corpus, settings=["checks.count=1", example]), stop=True)
    page.check("#consent")
    go_on(page)
    assert page.locator(".agent").bounding_box()["x"] > page.locator(".customer").bounding_box()["x"]
    go_on(page)
    choose_quickly(page)
    go_on(page)
    left_edges = """instruction => [-2, -1].map(back => {
        const range = document.createRange(), words = instruction.lastChild;
        range.setStart(words, words.length + back);
        range.setEnd(words, words.length + back + 1);
        return range.getBoundingClientRect().left;
    })"""
    last_letter, full_stop = page.locator(".newest p").evaluate(left_edges)
    assert last_letter < full_stop


def test_markdown_in_an_option_keeps_its_spaces(enter, page):
    question = "{key: q, type: single, label: Q, options: {a: '*very* glad', b: sad}}"
    enter(page, make_study([1], f"title: T\nquestions: [{question}]"))
    assert page.inner_text("[value=a] + span") == "very glad"


@pytest.mark.parametrize("device", [{}, PHONE, {"java_script_enabled": False}], ids=["keys", "touch", "no script"])
def test_a_slider_stores_nothing_until_it_is_used(device, enter, new_page):
    page = new_page(**device)
    enter(page, make_study([3], "title: T\nchecks: {count: 0}\nquestions: [{key: q, type: slider, label: Q}]"))
    go_on(page)
    assert page.locator(".wrong").count() == 1 and not Answer.objects.exists()
    slider, wanted = page.get_by_role("slider"), 98
    if device == PHONE:
        # The very middle, where the range input rests.
        slider.tap()
        wanted = 50
    elif device:
        assert slider.count() == 0
        page.get_by_role("spinbutton").fill("98")
    else:
        for key in ("End", "ArrowLeft", "ArrowLeft"):
            slider.press(key)
        assert Axe().run(page, options=WCAG).violations_count == 0
    go_on(page)
    assert not page.locator(".changed").is_visible()
    go_on(page)
    assert [answer.values["q"] for answer in Answer.objects.all()] == [wanted, wanted]
    if not device:
        settle(page)
        page.keyboard.type("17")
        assert slider.input_value() == "17" and page.locator(".changed").is_visible()
