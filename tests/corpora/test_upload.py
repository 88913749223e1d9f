import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from corpora.admin.upload_form import UploadForm
from corpora.exporting import text_records
from corpora.models import Corpus
from corpora.options import OPTIONS
from corpora.speakers import SIDE_OPTIONS
from partwise.jobs import runner
from partwise.jobs.models import Job
from partwise.jobs.queue import cancel
from tests.corpora.files import file, jsonl, run
from tests.corpora.test_admin import UPLOAD
from tests.forms import Form

pytestmark = pytest.mark.django_db
expect.set_options(timeout=60_000)

ROWS = [
    ["Vorgang", "Wer", "Inhalt", "Notiz"],
    ["V-1", "Jonas", "Guten Tag, was kann ich tun?", "neu"],
    ["V-1", "Kundin", "Meine Lampe kam kaputt an.", "neu"],
    ["V-1", "Automat", "Weitergeleitet", "neu"],
    ["V-1", "Kundin", "Ist da noch jemand?", "neu"],
    ["V-2", "Mira", "Hallo, worum geht es denn?", "neu"],
    ["V-2", "Kundin", "Die Rechnung stimmt nicht.", "neu"],
]
OWN_NAMES = file("a.csv", "\n".join(map(";".join, ROWS)))


def previewed(client, source, address=UPLOAD, **fields):
    form = Form.at(client, address, "Preview")
    return form.send("Preview", files=SimpleUploadedFile(source.name, source.data), **fields)


def send(client, response, button, **fields):
    return Form(client, response, "Import").send(button, **fields)


def finish(client, response):
    """Runs the job that the response leads to, and returns the page that follows."""
    job = response.context["job"]
    runner.run(job.pk)
    return client.get(job.get_absolute_url(), follow=True)


def parts(name="mine"):
    return {text["id"]: text["parts"] for text in text_records(Corpus.objects.get(name=name))}


def test_the_upload_can_choose_whatever_the_command_can():
    missing = {option.name for option in OPTIONS} - set(UploadForm.base_fields)
    assert missing == {"fresh", *SIDE_OPTIONS.values()}  # Those are the table of speakers.


def test_guesses_are_shown_before_anything_is_imported_by_them(client, researcher):
    first = previewed(client, OWN_NAMES, corpus="mine", kind="narrative")
    second = send(client, first, "Import", kind="dialogue")
    assert not Job.objects.exists() and "Our guesses: check them" in second.text
    finish(client, send(client, second, "Import"))
    assert parts()["V-2"] == ["Agent: Hallo, worum geht es denn?\nCustomer: Die Rechnung stimmt nicht."]


def test_chats_that_are_read_as_narratives_get_a_hint(client, researcher):
    first = previewed(client, OWN_NAMES, corpus="mine", kind="narrative")
    assert "If the rows are messages" in first.text
    assert "If the rows are messages" not in send(client, first, "Preview again", kind="dialogue").text


def test_a_shopper_is_guessed_to_be_the_customer(client, researcher):
    rows = "chat_id,speaker,text\na,Tom,Hi.\na,Shopper,It broke.\n"
    page = previewed(client, file("a.csv", rows), corpus="mine", kind="dialogue")
    finish(client, send(client, page, "Import"))
    assert parts() == {"a": ["Agent: Hi.\nCustomer: It broke."]}


def test_two_plausible_ids_are_asked_about_beside_the_field(client, researcher):
    rows = "chat_id,session_id,speaker,text\na,x,agent,Hi.\na,x,user,One.\nb,x,agent,Hi.\nb,x,user,Two.\n"
    page = previewed(client, file("a.csv", rows), corpus="mine", kind="dialogue")
    assert "both chat_id and session_id" in page.context["form"].errors["id_column"][0]
    assert not send(client, page, "Import").redirect_chain
    finish(client, send(client, page, "Import", id_column="chat_id"))
    assert list(parts()) == ["a", "b"]


def test_sides_that_were_guessed_for_another_column_are_forgotten(client, researcher):
    page = previewed(client, OWN_NAMES, corpus="mine", kind="dialogue")
    page = send(client, page, "Preview", speaker_column="notiz")
    assert [speaker.found.name for speaker in page.context["speakers"]] == ["neu"]


def test_an_encoding_is_offered_with_a_sample(client, researcher):
    page = previewed(client, file("a.csv", "id,text\n1,Я шла по берегу моря.", "cp1251"), corpus="mine")
    assert "Our guess is filled in" in page.text and '<option value="cp1251" selected>' in page.text
    finish(client, send(client, page, "Import"))
    assert parts() == {"1": ["Я шла по берегу моря."]}


def test_a_failed_import_returns_to_the_form_with_its_file_and_choices(client, researcher, monkeypatch):
    monkeypatch.setattr("corpora.readers.heads.HEAD_BYTES", 400)
    rows = [f"{n};Jonas;Hallo {n}.\n{n};Kundin;Frage {n}.\n" for n in range(30)]
    source = file("a.csv", "Vorgang;Wer;Inhalt\n" + "".join(rows) + "99;Mira;Spät.\n99;Kundin;Ja.\n")
    page = previewed(client, source, corpus="mine", kind="dialogue", max_parts="7")
    assert "Mira" not in page.text
    back = finish(client, send(client, page, "Import"))
    assert "Nothing was imported" in back.text and "the speaker 'Mira'" in html.unescape(back.text)
    assert "Uploaded: a.csv" in back.text and not Corpus.objects.exists()
    finish(client, send(client, back, "Import"))
    assert parts()["99"] == ["Agent: Spät.\nCustomer: Ja."] and Corpus.objects.get().max_parts == 7


def test_a_cancelled_import_returns_to_the_form_too(client, researcher):
    queued = send(client, previewed(client, OWN_NAMES, corpus="mine", kind="dialogue"), "Import")
    cancel(Job.objects.get())
    assert "It was cancelled" in client.get(queued.redirect_chain[0][0], follow=True).text


def test_hundreds_of_speakers_get_their_side_together(client, researcher):
    rows = "".join(f"{n},Support,Hi {n}.\n{n},Person {n},Help {n}.\n" for n in range(600))
    page = previewed(client, file("a.csv", f"id,speaker,text\n{rows}"), corpus="mine", kind="dialogue")
    assert len(page.context["speakers"]) == 100
    finish(client, send(client, page, "Import"))
    assert parts()["599"] == ["Agent: Hi 599.\nCustomer: Help 599."]


@pytest.mark.parametrize("by_link", [True, False])
def test_a_second_upload_starts_from_the_corpus_settings(client, researcher, by_link):
    settings = {"max_parts": 2, "blocklist": file("words.txt", "knife"), "drop": ["series=b"]}
    corpus = run(jsonl({"id": 1, "text": "One.", "series": "a"}), corpus="mine", user=researcher, **settings).corpus
    more = jsonl({"id": 2, "text": "A knife.", "series": "a"}, {"id": 3, "text": "Three.", "series": "b"})
    if by_link:
        link = re.search(r'href="([^"]+)">Import more', client.get(corpus.imports.get().get_absolute_url()).text)
        page = previewed(client, more, html.unescape(link[1]))
    else:
        page = previewed(client, more, corpus="mine")
    assert "Uploaded: words.txt" in page.text and page.context["form"]["max_parts"].value() == "2"
    finish(client, send(client, page, "Import", drop=""))
    assert [text.dropped_by for text in corpus.texts.order_by("key")] == ["", "screening", ""]


def test_the_english_list_is_refused_beside_its_field_for_german_texts(client, researcher):
    source = jsonl({"id": 1, "text": "Ich sah einen Mord und lief weg."})
    page = previewed(client, source, corpus="mine", builtin="on")
    assert "list is English" in page.context["form"].errors["blocklist"][0]
