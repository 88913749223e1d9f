"""The translations that are shipped."""

import gettext
import re
import shutil
import subprocess
from contextlib import chdir

import pytest
from django.core.management import call_command

from annotation.protocols.loading import load_protocol
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round
from tests.services import ROOT, program

LANGUAGES = ("de", "es", "fr", "nl")
PLAIN = "{title: T, questions: [{key: q, type: scale, label: Q, required: false}]}"
FILLED_IN = re.compile(r"%\(\w+\)s|\{\w+\}|<[^>]+>|\*\*")


def compiled(path, tmp_path):
    subprocess.run([program("msgfmt"), "--check-format", "-o", tmp_path / "compiled.mo", path], check=True)
    return messages(tmp_path / "compiled.mo")


def messages(path):
    with path.open("rb") as file:
        return {key: words for key, words in gettext.GNUTranslations(file)._catalog.items() if key}


def test_every_message_is_translated_and_compiled_with_its_markup(tmp_path, settings):
    for folder in ("annotation", "recruiting", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "admin"))
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    with chdir(tmp_path):
        call_command("makemessages", "-l", "pt", verbosity=0)
    found = tmp_path / "locale/pt/LC_MESSAGES/django.po"
    subprocess.run([program("msgen"), "-o", found, found], check=True)
    wanted = compiled(found, tmp_path)

    for language in LANGUAGES:
        folder = ROOT / "locale" / language / "LC_MESSAGES"
        shipped = messages(folder / "django.mo")
        assert shipped == compiled(folder / "django.po", tmp_path) and shipped.keys() == wanted.keys()
        for english, words in shipped.items():
            assert sorted(FILLED_IN.findall(english)) == sorted(FILLED_IN.findall(words))


@pytest.mark.django_db
@pytest.mark.parametrize("language", [*LANGUAGES, "de-AT"])
def test_no_page_of_a_batch_is_left_in_english(language):
    study = make_study([2, 2], PLAIN, [f"language={language}"])
    annotator = Annotator(open_first_round(study).entry_url).start()
    assert annotator.finish().code and not study.assignments.get().failed_checks
    for page in annotator.seen:
        words = re.sub(r"<[^>]*>|My sister saw the old house", " ", page.text)
        assert not re.findall(r"(?i)\b(?:the|you|your|this|next|optional|changed|answer)\b", words)


def test_only_wording_that_was_left_out_is_translated():
    source = "{title: T, language: %s, wording: {subject: The writer}, questions: [{key: q, type: scale, label: Q}]}"
    wording = load_protocol(source % "de").wording
    assert (wording.subject, wording.confidence_high, wording.reminder) == ("The writer", "äußerst", "")
    assert load_protocol(source % "pt-BR").wording.confidence_high == "extremely"
