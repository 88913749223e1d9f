import pytest

from corpora.models import Corpus, WordList
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, lexicon, parts_of, run

pytestmark = pytest.mark.django_db

FIRST = jsonl({"id": 1, "text": "One."}, name="first.jsonl")
SECOND = jsonl(
    {"id": "knife", "text": "A knife."},
    {"id": "long", "text": "One. Two. Three."},
    {"id": "acme", "text": "Joy at Acme."},
)
SETTINGS = {
    "max_parts": 2,
    "blocklist": file("words.txt", "knife"),
    "replacements": file("rules.txt", "Acme => Lumen"),
    "lexicon": lexicon(joy="joy"),
}


def kept(texts):
    return {key: (text["parts"], text["score"]) for key, text in texts.items() if text["status"] == "kept"}


def test_a_second_import_is_prepared_like_the_first_and_says_so():
    run(FIRST, **SETTINGS)
    assert "max-parts 2; blocklist words.txt" in run(SECOND).notices[0]
    assert kept(imported(SECOND)) == {"acme": (["Joy at Lumen."], 1 / 3), "1": (["One."], 0)}


def test_an_option_that_is_given_takes_the_place_of_the_earlier_one():
    run(FIRST, **SETTINGS)
    assert set(kept(imported(SECOND, max_parts=3, blocklist=file("new.txt", "joy")))) == {"1", "knife", "long"}
    assert WordList.objects.get(role="blocklist").name == "new.txt"


def test_fresh_starts_from_nothing():
    run(FIRST, **SETTINGS)
    assert len(kept(imported(SECOND, fresh=True))) == 4 and not WordList.objects.exists()


def test_a_list_that_an_earlier_version_did_not_keep_is_named():
    run(FIRST, **SETTINGS)
    WordList.objects.all().delete()
    assert "--blocklist words.txt" in run(SECOND).notices[0]


def test_columns_and_sides_are_remembered_where_they_fit():
    def chat(key, header="ref,wer,was"):
        return file(f"{key}.csv", f"{header}\n{key},Sam,Hi {key}.\n{key},Kim,Help.\n")

    columns = {"id_column": "ref", "speaker_column": "wer", "text_column": "was"}
    run(chat("a"), kind="dialogue", agent=["Sam"], customer=["Kim"], **columns)
    assert parts_of(chat("b"), kind="dialogue")["b"] == ["Agent: Hi b.\nCustomer: Help."]
    other = parts_of(chat("c", "id,speaker,text"), kind="dialogue", customer=["sam"])
    assert other["c"] == ["Customer: Hi c.\nCustomer: Help."]


GERMAN = {"id": "de", "text": "Ich sah einen Mord und lief weg."}
ENGLISH = [{"id": n, "text": f"I saw the dog and cat {n}."} for n in range(3)]


@pytest.mark.parametrize(
    ("source", "language"),
    [(jsonl(*ENGLISH), "de"), (jsonl(GERMAN), ""), (jsonl({"id": 1, "text": "Я шла домой."}), "en")],
)
def test_the_english_list_does_not_pass_for_a_screening_of_another_language(source, language):
    with pytest.raises(Refused, match="screening list is English"):
        run(source, blocklist="builtin", language=language)
    assert not Corpus.objects.exists()


def test_a_few_texts_in_another_language_are_counted():
    assert "1 of 4 text(s) seem not to be" in run(jsonl(GERMAN, *ENGLISH), blocklist="builtin").notices[0]


def test_a_corpus_whose_language_was_changed_says_that_it_is_not_screened(admin_client):
    page = run(jsonl(*ENGLISH), blocklist="builtin").get_absolute_url()
    assert "not screened" not in admin_client.get(page).text
    Corpus.objects.update(language="de")
    assert "not screened" in admin_client.get(page).text
