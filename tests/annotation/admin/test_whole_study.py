"""From an empty installation to a downloaded dataset, with no command but `partwise serve`."""

import hashlib
import json
import re
import zipfile

import requests
from axe_playwright_python.sync_playwright import Axe

from tests.annotators import Annotator
from tests.factories import marked_texts
from tests.services import wait_until


def test_a_researcher_runs_a_whole_study_in_the_admin(installation, page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def sees(words):
        page.get_by_text(words).first.wait_for()

    def is_accessible():
        assert not Axe().run(page).response["violations"], Axe().run(page).generate_report()

    def annotate(**options):
        with requests.Session() as session:
            person = Annotator(entry, session, **options).start()
            assert person.finish().code
        return person

    with installation.serve("--processes", 1) as server:
        page.goto(wait_until(lambda: re.search(r"http\S+/setup/\S+", server.output()))[0])
        page.get_by_label("Username").fill("ada")
        for field in page.get_by_label("Password").all():
            field.fill("a long phrase 9")
        press("Create the account")

        follow("Import texts")
        texts = "\n".join(map(json.dumps, marked_texts([4, 4]))).encode()
        page.locator("[name=corpus]").fill("dreams")
        page.set_input_files("[name=files]", {"name": "dreams.jsonl", "mimeType": "text/plain", "buffer": texts})
        press("Preview")
        press("Import")
        sees("kept, not reviewed")

        follow("Studies")
        follow("New study")
        page.get_by_label("Name").fill("pilot")
        press("Create the study")
        follow("Protocol")
        press("YAML")
        editor = page.locator("#source")
        editor.wait_for()
        editor.fill(editor.input_value().replace("reading_seconds: 60", "reading_second: 0"))
        press("Save")
        sees("Did you mean 'reading_seconds'?")
        page.wait_for_load_state()
        assert editor.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)") == "reading_second: 0"
        page.keyboard.type("reading_seconds: 0")
        press("Save and preview")
        sees("Preview: nothing is saved")

        page.goto(installation.url)
        follow("Plan")
        page.get_by_label("Parts per batch").fill("4")
        press("Preview the plan")
        sees("£1.60")
        press("Save this plan")
        follow("Go to round 1")
        press("Open the round")
        sees("Opened round 1.")
        follow("study link and completion codes")
        entry = page.get_by_label("Study link").input_value().partition("?")[0]
        follow("Back to the round")
        careless, careful = annotate(attentive=False), annotate()
        sees("Review 2 finished assignments")  # Without a reload.
        is_accessible()

        follow("Accept or reopen it")
        follow("Assignment 1")
        page.get_by_label("Reason for excluding").fill("Failed both checks")
        page.keyboard.press("Enter")
        sees("Excluded assignment 1")
        is_accessible()
        press("Reopen the seat")
        sees("Reopened the seat")
        annotate()
        follow("Review")
        page.get_by_label("Choose all on this page").check()
        is_accessible()
        press("Accept")
        sees("Accepted 2 of 2")
        follow("Rounds")
        follow("Go to round 1")
        press("Close the round")
        sees("Closed round 1.")

        follow("Studies")
        follow("Download the data")
        press("Freeze")
        with page.expect_download() as download:
            follow("Download zip")
        with zipfile.ZipFile(download.value.path()) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        shown, log = page.content(), server.output()

    (lines,) = (content for name, content in files.items() if name.endswith(".jsonl"))
    rows = [json.loads(line) for line in lines.splitlines()]
    assert sorted((row["text_id"], row["part"]) for row in rows) == [(t, p) for t in ("t0", "t1") for p in (1, 2, 3, 4)]
    assert {row["assignment"] for row in rows} == {2, 3}
    assert hashlib.sha256(lines).hexdigest()[:12] in shown
    for person in (careless, careful):
        assert person.prolific_id not in f"{files}{log}"
    assert "Traceback" not in log
