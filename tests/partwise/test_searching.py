import json
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.people import identities
from corpora import reviewing
from corpora.models import Corpus, Text
from tests.annotators import Annotator
from tests.factories import make_corpus, make_study, open_first_round

pytestmark = pytest.mark.django_db
TEXTS = {
    "Été": "Élodie ran.",
    "ru": "Я видел: Москва горит.",
    "el": "Ο ΟΔΥΣΣΕΥΣ ήρθε.",
    "de": "Die Straße war leer.",
    "tr": "İstanbul'da ışık.",
    "quotes": 'I don’t say "no" in C:\\temp.',
    "signs": "It was 100% a [star]* or x_y?",
}
WORDS = st.text("aAsSkK\u212aßẞéÉeσςΣмМǆǅǄ𐐀𐐨語*?[]^-\\.%_$ \n", max_size=5)


@pytest.fixture
def corpus():
    return make_corpus(name="Сны", records=[{"id": key, "parts": [words]} for key, words in TEXTS.items()])


def listed(client, address, words):
    return [str(row) for row in client.get(address, {"q": words}).context["cl"].result_list]


def test_the_list_of_texts_finds_any_case_and_takes_signs_literally(admin_client, corpus):
    searches = {
        "Été": ["élodie", "ÉLODIE RAN", "e\u0301lodie", "éTÉ"],
        "ru": ["москва", "МОСКВА", '"видел: москва"'],
        "quotes": ["don't", "don’t", "C:\\temp", '"say \\"no\\" in"'],
        "el": ["οδυσσευς"],
        "de": ["STRASSE", "straße"],
        "tr": ["istanbul", "IŞIK"],
        "signs": ["%", "[STAR]*", "_", "?"],
    }
    for key, words in searches.items():
        for each in words:
            assert listed(admin_client, "/admin/corpora/text/", each) == [key], each
    for missing in ("elodie", "é" * 60_000, "É.odie"):
        assert listed(admin_client, "/admin/corpora/text/", missing) == []


def test_a_text_is_found_after_an_edit_and_by_its_reason(admin_client, corpus):
    text = reviewing.edit(corpus.texts.get(key="de"), 1, "Über Köln.", None)
    reviewing.reject(text, "Ärger", None)
    assert [listed(admin_client, "/admin/corpora/text/", words) for words in ("über", "ärger")] == [["de"], ["de"]]


def test_the_upgrade_makes_texts_that_were_edited_earlier_findable(corpus):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE corpora_text SET version = 1, parts = %s WHERE key = 'de'", [json.dumps(["Über."])])
    import_module("corpora.migrations.0002_plain_letters").unescape(apps, SimpleNamespace(connection=connection))
    assert Text.objects.get(parts__icontains="über").parts == ["Über."]


def test_the_other_search_boxes(admin_client, corpus):
    User.objects.create_user("Élodie")
    assert listed(admin_client, "/admin/auth/user/", "élo") == ["Élodie"]
    assert listed(admin_client, "/admin/corpora/corpus/", "сНЫ") == ["Сны"]
    Annotator(open_first_round(make_study(corpus=corpus)).entry_url).start().finish()
    rows = admin_client.get("/admin/studies/study/progressions/", {"id": "ét"}).context["rows"]
    assert [row.text.key for row in rows] == ["Été"]


def test_an_annotator_is_found_in_any_case_unless_that_could_be_another():
    study = make_study()
    first = study.annotators.create(pseudonym="Élodie")
    assert identities.find(study, "élodie") == first
    second = study.annotators.create(pseudonym="ÉLODIE")
    assert [identities.find(study, name) for name in ("Élodie", "ÉLODIE", "élodie")] == [first, second, None]


def test_the_apis_names_match_in_any_case_unless_one_is_exact(admin_client, corpus):
    def found(address, field, **filters):
        return [row[field] for row in admin_client.get(f"/api/v1/{address}/", filters).json()["results"]]

    study = make_study(corpus=corpus)
    Annotator(open_first_round(study).entry_url).start().finish()
    study.annotators.update(pseudonym="Émile")
    assert found("texts", "text_id", corpus="СНЫ", text_id="éTé") == ["Été"]
    assert found("studies", "slug", corpus="сны") == ["study"]
    assert found("annotators", "pseudonym", pseudonym="émile") == ["Émile"]
    assert len(found("assignments", "id", annotator="émile")) == 1
    assert found("corpora", "name", name="сн") == []
    make_corpus(name="сны")
    assert found("corpora", "name", name="сны") == ["сны"]
    assert found("corpora", "name", name="СНЫ") == ["Сны", "сны"]


@settings(max_examples=60)
@given(names=st.lists(WORDS, min_size=8, max_size=8, unique=True), start=st.integers(0, 3), length=st.integers(1, 3))
def test_the_database_agrees_with_pythons_case_folding(names, start, length):
    Corpus.objects.all().delete()
    Corpus.objects.bulk_create(Corpus(name=name) for name in names)
    stored = Corpus.objects.values_list("name", flat=True)
    for words in (names[0].swapcase(), *(name.upper()[start : start + length] for name in names)):
        assert set(stored.filter(name__iexact=words)) == {n for n in names if n.casefold() == words.casefold()}
        assert set(stored.filter(name__icontains=words)) == {n for n in names if words.casefold() in n.casefold()}
