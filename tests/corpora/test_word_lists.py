import re

import pytest

from corpora.ranking import read_lexicon
from corpora.replacing import read_replacements, replace
from corpora.screening import read_blocklist
from corpora.words import words
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, lexicon, workbook

BLOCKLIST = "# Themes\nGun\ncar crash  # roads\nself-harm, drown*\ncafé\n🔪\n自杀\nwon\n"


@pytest.mark.parametrize(
    ("sentences", "found"),
    [
        (["He had begun at Gunter's.", "I won't."], []),
        (["A GUN!"], ["gun"]),
        (["The gun’s grip."], ["gun"]),
        (["A car-crash."], ["car crash"]),
        (["I took the car.", "Crash went the door."], []),
        (["The car crashed."], []),
        (["It was self harm."], ["self-harm"]),
        (["Drowning, with a gun."], ["gun", "drown*"]),
        (["Half-undrowned in cafés."], []),
        (["At the Café.", "Ouch🔪", "他想自杀了"], ["café", "🔪", "自杀"]),
    ],
)
def test_screening_finds_whole_words_and_phrases(sentences, found):
    assert read_blocklist(file("list.txt", BLOCKLIST)).find(sentences, words(" ".join(sentences))) == found


def test_the_builtin_list_has_no_word_of_its_comments():
    sentence = "A short list about violence and a murder."
    assert read_blocklist("builtin").find([sentence], words(sentence)) == ["murder"]


@pytest.mark.django_db
def test_a_word_counts_once_however_many_emotions_it_has():
    nrc = file("nrc.txt", "Terms of use\n\nstorm\tfear\t1\nstorm\tanger\t1\nbad\tnegative\t1\nsea\tjoy\t0\n")
    assert imported(jsonl({"id": 1, "text": "Storm! The storm's bad sea."}), lexicon=nrc)["1"]["score"] == 2 / 5


@pytest.mark.django_db
def test_a_dialogue_is_ranked_on_the_customers_words():
    chat = jsonl({"id": 1, "messages": [["agent", "Joy joy joy"], ["customer", "No joy"]]})
    assert imported(chat, kind="dialogue", lexicon=lexicon(joy="joy"))["1"]["score"] == 1 / 2


@pytest.mark.parametrize(
    "rules",
    [
        file("r.txt", "# Specific first\nAcme Prime => Lumen Plus\nAcme => Lumen \\1"),
        file("r.tsv", "Acme Prime\tLumen Plus\r\nAcme\tLumen \\1\r\n", "utf-16"),
        file("r.csv", "Note;Replace;Find\nx;Lumen Plus;Acme Prime\n;Lumen \\1;Acme\n"),
        file("r.json", '{"Acme Prime": "Lumen Plus", "Acme": "Lumen \\\\1"}'),
    ],
    ids=lambda source: source.name,
)
def test_rules_replace_whole_words_in_order(rules):
    parts = [[["agent", "ACME  prime is Acme's."], ["customer", "Acmeist? @acme_help"]]]
    replaced, _ = replace(parts, [], read_replacements(rules), 1000)
    assert replaced == [[["agent", "Lumen Plus is Lumen \\1's."], ["customer", "Acmeist? @Lumen \\1_help"]]]


def test_a_message_that_a_rule_empties_goes_and_the_turns_close_up():
    parts = [[["agent", "Hi."], ["customer", "[image]"]], [["agent", "Yes?"], ["customer", "See [image] this."]]]
    replaced, _ = replace(parts, [], read_replacements(file("r.txt", "[image] =>")), 1000)
    assert replaced == [[["agent", "Hi."], ["agent", "Yes?"], ["customer", "See this."]]]


def test_rules_cannot_grow_a_text_without_end():
    with pytest.raises(Refused, match="longer than the limit"):
        replace(["a"], [], read_replacements(file("r.txt", "a => a a\n" * 60)), 1000)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_blocklist, "# Nothing\n", "holds no words"),
        (read_blocklist, "gun\n*ing\n", "line 2: a * may only"),
        (read_lexicon, "good\tpositive\t1\n", "ties no word to an emotion"),
        (read_lexicon, "good\tjoy\t0.73\n", "line 1: expected a word"),
        (read_lexicon, "good\tjoy\t1\nbad\n", "line 2: expected a word"),
        (read_replacements, "Acme => Lumen\nOrbit\n", "line 2: expected the words"),
        (read_replacements, "\n", "holds no rules"),
    ],
)
def test_a_list_that_would_do_the_wrong_thing_is_refused(read, text, message):
    with pytest.raises(Refused, match=re.escape(message)):
        read(file("list.txt", text))


LISTS = [
    file("a.txt", "Trigger words\n\n• knife\n• car crash (any kind)\n"),
    file("a.txt", "1. “knife”\n2) 'car crash',\n"),
    file("a.txt", "a) knife\n(b) car crash\n"),
    file("a.txt", "-knife\n-car crash\n"),
    file("a.txt", "1.knife\nii. car crash\n"),
    file("a.txt", "1 knife\n2 car crash\n"),
    file("a.txt", "knife/car crash"),
    file("a.md", "| Word | Why |\n|---|---|\n| knife | sharp |\n| car crash | loud |"),
    file("a.md", "## Violence\n* knife - a weapon\n- [ ] car crash\n"),
    file("a.txt", "Violence: knife\nRoads:\n  car crash\n"),
    file("a.txt", "words = ['knife', 'car crash']"),
    file("a.txt", "1\tknife\r\n2\tcar crash\r\n", "utf-16"),
    file("a.csv", 'Our list;;\n\nSeverity;Keyword;Note\nhigh;knife;"sharp, long"\nlow;car crash;\n'),
    file("a.json", '{"violence": ["knife"], "roads": ["car crash"]}'),
    file("a.json", '[{"level": "high", "term": "knife"}, {"level": "low", "term": "car crash"}]'),
    workbook(Words=[["Word", "Level"], ["knife", "high"], ["car crash", "low"]]),
]


@pytest.mark.parametrize("source", LISTS, ids=lambda source: source.name)
def test_a_screening_list_has_the_same_entries_however_it_was_typed(source):
    assert list(read_blocklist(source).entries) == ["knife", "car crash"]


def test_an_ending_in_brackets_is_optional():
    assert list(read_blocklist(file("a.txt", "gun(s)\n9/11")).entries) == ["gun", "guns", "9/11"]


def test_a_table_with_no_known_title_is_asked_about():
    source = file("a.csv", "Ding,Grad\nknife,high\ngun,low\n")
    with pytest.raises(Refused, match="--blocklist-column"):
        read_blocklist(source)
    assert list(read_blocklist(source, "ding").entries) == ["knife", "gun"]
    assert len(read_blocklist(source, "all").entries) == 6


@pytest.mark.parametrize(
    "rules",
    [
        file("r.csv", "Real name;Fake name\nKim;Alex\n"),
        file("r.csv", "Person,Pseudonym\nKim,Alex\n"),
        file("r.txt", "- “Kim” → “Alex”\n"),
        file("r.txt", "1. Kim = Alex\n"),
        file("r.csv", "Real name,\n,\nKim,Alex\n"),
        file("r.json", '[{"to": "Alex", "from": "Kim"}]'),
        workbook(Rules=[["Names"], [], ["Original", "Replacement"], ["Kim", "Alex"]]),
    ],
    ids=lambda source: source.name,
)
def test_a_header_or_a_bullet_is_no_part_of_a_rule(rules):
    text = "Kim, a person, asked for the real name."
    assert replace([text], [], read_replacements(rules), 1000)[0] == [text.replace("Kim", "Alex")]


WIDE = [
    ["English Word", "anger", "fear", "positive", "French Word"],
    ["storm", 0, 1, 0, "orage"],
    ["ok", 0, 0, 1, "bon"],
]


@pytest.mark.parametrize(
    "source",
    [
        workbook(Lexicon=WIDE),
        file("a.csv", "word;anger;fear;positive\nstorm;FALSE;TRUE;FALSE\nok;;;TRUE\n"),
        file("a.csv", "emotion,word,association\nfear,storm,1.0\njoy,ok,0.0\n"),
    ],
    ids=lambda source: source.name,
)
def test_a_lexicon_may_be_long_or_wide(source):
    assert read_lexicon(source) == {"storm", "storm's"}


def test_a_translated_lexicon_is_read_in_the_texts_language():
    assert "orage" in read_lexicon(workbook(Lexicon=WIDE), language="fr-CA")
    with pytest.raises(Refused, match="--lexicon-column"):
        read_lexicon(workbook(Lexicon=WIDE), language="de")
