import json
import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from corpora.models import Corpus, Import, Text
from corpora.uploads import Upload, run_import
from partwise.jobs import runner
from partwise.jobs.models import Job
from tests.corpora.files import jsonl, run
from tests.factories import make_study
from tests.forms import Form

pytestmark = pytest.mark.django_db
UPLOAD = "/admin/corpora/corpus/add/"
expect.set_options(timeout=60_000)


def upload(client, content=b"id,text\n1,One. Two.\n2,Three.\n", **fields):
    form = {"corpus": "mine", "kind": "narrative", **fields}
    response = client.post(UPLOAD, {**form, "files": SimpleUploadedFile("a.csv", content)})
    return response, {**form, "upload": response.context["token"]}


def test_an_upload_is_previewed_and_then_imported_once(client, researcher, uploads):
    response, form = upload(client, min_parts=2, lexicon=SimpleUploadedFile("nrc.txt", b"one\tjoy\t1\n"))
    assert "Too short: 1 part" in response.text and not Corpus.objects.exists()
    del form["lexicon"]
    first, second = (client.post(UPLOAD, {**form, "import": ""}) for _ in range(2))
    job = Job.objects.get()
    assert first.url == second.url == job.get_absolute_url()
    assert "No worker is running" in client.get(first.url).text

    runner.run(job.pk)
    assert "Too short or too long" in client.get(first.url, follow=True).text
    assert [(text.parts, text.score) for text in researcher.corpora.get().usable_texts()] == [(["One.", "Two."], 0.5)]
    assert not list(uploads.iterdir())
    assert run_import(print, **job.arguments)["added"] == 2 and Import.objects.count() == 1


def test_a_refused_upload_is_kept_so_that_an_option_can_mend_it(client, researcher):
    response, form = upload(client, b"id,words\n1,<b>One.</b>\n")
    assert '<option value="words" selected>' in response.text
    assert "&lt;b&gt;One." in client.post(UPLOAD, {**form, "text_column": "words"}).text


def test_a_fault_past_the_preview_fails_the_job_and_stores_nothing(client, researcher):
    _, form = upload(client, b"id,text\n" + b"".join(b"%d,Fine.\n" % n for n in range(300)) + b"300,a,b\n")
    page = client.post(UPLOAD, {**form, "import": ""}).url
    runner.run(Job.objects.get().pk)
    assert "a.csv, row 302" in client.get(page, follow=True).text and not Corpus.objects.exists()


def test_one_researcher_cannot_use_anothers_upload(client, admin_client, researcher):
    _, form = upload(admin_client)
    assert "Choose at least one file" in client.post(UPLOAD, form).text


def test_abandoned_uploads_are_removed(client, researcher):
    old = Upload(researcher, upload(client)[1]["upload"])
    recent = Upload(researcher, upload(client)[1]["upload"])
    os.utime(old.folder, (0, 0))
    upload(client)
    assert recent.paths() and not old.folder.exists()


def test_a_corpus_is_hidden_from_those_who_are_not_members(client, researcher):
    corpus = run(jsonl({"id": "x", "text": "A secret dream."}), corpus="Secret").corpus
    mine = run(jsonl({"id": "y", "text": "Mine."}), user=researcher).corpus
    text, base = corpus.texts.get(), f"/admin/corpora/corpus/{corpus.pk}/"
    pages = [base + page for page in ("change/", "delete/", "review/", f"review/{text.pk}/", "texts.jsonl")]
    pages += ["/admin/corpora/corpus/", "/admin/corpora/text/", f"/admin/corpora/text/{text.pk}/change/"]
    pages += [f"/admin/corpora/corpus/{mine.pk}/review/{text.pk}/"]

    def reveals(page):
        return b"secret" in client.get(page, follow=True).getvalue().lower()

    assert [page for page in pages if reveals(page)] == []
    assert client.post(pages[3], {"action": "accept", "version": 0}).status_code == 404
    corpus.members.add(researcher)
    assert [page for page in pages if not reveals(page)] == pages[-1:]


def test_a_refused_edit_keeps_what_was_typed(client, researcher):
    text = run(jsonl({"id": 1, "text": "Jo ran.", "experiencers": ["Jo"]}), user=researcher).corpus.texts.get()
    form = Form.at(client, f"/admin/corpora/corpus/{text.corpus_id}/review/{text.pk}/", "Accept")
    page = form.send("Save", typed="ran.").text
    assert "stays as it was" in page and ">\nran.</textarea>" in page and "<mark>Jo</mark>" in page


def test_a_corpus_can_be_deleted_unless_a_study_uses_it(client, researcher):
    used, unused = make_study(user=researcher).corpus, run(jsonl({"id": 1, "text": "One."}), user=researcher).corpus
    for corpus in (used, unused):
        client.post(f"/admin/corpora/corpus/{corpus.pk}/delete/", {"post": "yes"})
    assert list(Corpus.objects.all()) == [used]


def test_the_download_is_the_export(client, researcher):
    corpus = run(jsonl({"id": 1, "text": "One. Two."}), user=researcher).corpus
    assert json.loads(client.get(f"/admin/corpora/corpus/{corpus.pk}/texts.jsonl").getvalue())["parts"] == [
        "One.",
        "Two.",
    ]


def assert_accessible(page):
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    result = Axe().run(page, context="#content", options={"runOnly": tags})
    assert not result.violations_count, result.generate_report()


@pytest.mark.django_db(transaction=True)
def test_a_corpus_is_uploaded_and_then_reviewed_by_keyboard(page, live_server, client, researcher, monkeypatch):
    monkeypatch.setattr("partwise.jobs.queue.send", lambda job: None)  # tests/partwise runs jobs on real workers.
    page.context.add_cookies(
        [{"name": name, "value": cookie.value, "url": live_server.url} for name, cookie in client.cookies.items()]
    )
    page.goto(live_server.url + UPLOAD)
    content = b"id,text\na,I fell. Down. I flwe and I woke.\nb,One. Two.\nc,Three. Four.\nd,Five. Six.\n"
    page.get_by_label("Files", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_label("Corpus", exact=True).fill("mine")
    page.get_by_text("Rank and review").click()
    page.get_by_label("Review target").fill("2")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("3 parts")).to_be_visible()
    assert_accessible(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Import").click()
    runner.run(Job.objects.get().pk)
    with page.expect_navigation(url="**/review/*/"):
        page.locator("#content").get_by_role("link", name="Review", exact=True).click()

    def read():
        page.wait_for_function("() => performance.now() > 300")

    def press(key):
        read()
        with page.expect_navigation():
            page.keyboard.press(key)

    press("m")
    page.keyboard.press("j")
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type("I flew. I woke.")
    for _ in "I woke.":
        page.keyboard.press("ArrowLeft")
    assert_accessible(page)
    press("Shift+Enter")
    read()
    with page.expect_navigation():
        page.keyboard.down("a")
    read()
    page.keyboard.down("a")  # Still held down, on the next text.
    page.keyboard.up("a")
    page.evaluate("() => { performance.now = () => 200; }")
    page.keyboard.press("a")  # Pressed twice, and the next text came quickly.
    page.evaluate("() => { delete performance.now; }")
    press("2")
    press("u")
    page.keyboard.press("r")
    page.keyboard.type("a list")
    press("Enter")
    press("n")
    press("a")
    expect(page.get_by_text("2 of 2 accepted: target reached")).to_be_visible()
    assert list(Text.objects.order_by("key").values_list("parts", "status", "reason")) == [
        (["I fell. Down.", "I flew.", "I woke."], "accepted", ""),
        (["One.", "Two."], "rejected", "a list"),
        (["Three.", "Four."], "kept", ""),
        (["Five.", "Six."], "accepted", ""),
    ]
