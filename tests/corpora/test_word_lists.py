import re

import pytest

from corpora.ranking import read_lexicon
from corpora.replacing import read_replacements, replace
from corpora.screening import read_blocklist
from corpora.words import words
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, lexicon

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
