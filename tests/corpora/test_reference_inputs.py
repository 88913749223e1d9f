"""Small files that an earlier version misread, each with its right result."""

import csv
from collections import defaultdict

import pytest

from corpora.asking import Question
from corpora.models import Text
from tests.corpora.files import imported, parts_of, run

pytestmark = pytest.mark.django_db

LATE = "Customer: My order is late."
REFUND = [LATE, "Agent: Sorry about that.\nCustomer: Please refund it."]
RESET = [
    "Agent: How can I help?\nCustomer: I cannot log in.",
    "Agent: Try a reset.\nCustomer: Thanks that fixed it.",
]
LOG_IN = ["Agent: Good morning.\nCustomer: I cannot log in."]
BOAT = ["I was on a boat.", "It sank."]


@pytest.fixture
def inputs(reference_inputs):
    return reference_inputs


def asked(path, **options):
    with pytest.raises(Question) as raised:
        run(path, **options)
    return raised.value


CHATS = {
    "ticket-nr.csv": ({}, {"T-1": [f"Agent: How can I help?\n{LATE}"], "T-2": LOG_IN}),
    "two-id-chats.csv": ({}, {"t1": [f"Agent: Hello.\n{LATE}"], "t2": LOG_IN}),
    "transcript-named-agent.txt": (
        {"agent": ["Sam"]},
        [
            LATE,
            "Agent: Sorry, I will check.\nCustomer: Thank you.",
            "Agent: It arrives today.\nCustomer: Good.",
        ],
    ),
    "transcript-timestamps.txt": ({}, ["Customer: Hello?", f"Agent: Hi, how can I help?\n{LATE}"]),
    "transcript-one-line.csv": ({}, REFUND),
    "transcript-note-line.txt": (
        {},
        [
            f"Agent: How can I help?\n{LATE} Note: it was a present for my mother, and I am furious.",
            "Agent: Sorry.\nCustomer: Fine.",
        ],
    ),
    "turn-float.csv": ({}, RESET),
    "newest-first.csv": ({}, RESET),
    "intercom.csv": (
        {"drop": ["message_type=note"]},
        ["Customer: My order is late & I am cross.", "Agent: Sorry. I will check.\nCustomer: Thanks"],
    ),
    "dailydialog-hf.jsonl": ({"opener": "customer"}, [part.replace(".", " .") for part in REFUND]),
    "multiwoz21.json": (
        {"opener": "customer"},
        {"SNG01.json": ["Customer: I need a hotel.", "Agent: Which area?\nCustomer: North."]},
    ),
    "sharegpt.json": ({}, [LATE, "Agent: Sorry.\nCustomer: Refund it."]),
    "openai-parts.jsonl": ({}, [LATE, "Agent: Sorry.\nCustomer: Refund it."]),
    "whatsapp-android.txt": (
        {"agent": ["Shop"], "customer": ["Kim"]},
        [f"Agent: Hello, how can I help?\n{LATE} It was due on Monday.", REFUND[1]],
    ),
    "zendesk.txt": ({}, [f"Agent: Hi, how can I help?\n{LATE}"]),
    "twcs.csv": (
        {},
        {
            "3": [
                "Customer: @ShopHelp My order is late.",
                "Agent: @900 Please send the order number.\nCustomer: @ShopHelp Sent it.",
            ],
            "4": ["Customer: @ShopHelp I cannot log in."],
        },
    ),
}


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_is_read_as_it_was_meant(inputs, name):
    options, expected = CHATS[name]
    texts = imported(inputs / name, kind="dialogue", **options)
    found = {key: text["parts"] for key, text in texts.items() if text["status"] == "kept"}
    assert found == expected if isinstance(expected, dict) else list(found.values()) == [expected]


@pytest.mark.parametrize(
    ("name", "options", "option", "words"),
    [
        ("own-names.csv", {}, "text_column", "Found: Ticket, Wer, Nachricht."),
        ("transcript-named-agent.txt", {}, "agent", "'Sam'"),
        ("dailydialog-hf.jsonl", {}, "opener", "--opener customer"),
        ("multiwoz21.json", {}, "opener", "--opener customer"),
        ("whatsapp-android.txt", {}, "agent", "'Shop', 'Kim'"),
        ("twcs.csv", {"id_column": "author_id"}, "id_column", "no chat has two speakers"),
    ],
)
def test_a_chat_that_is_not_plain_is_asked_about(inputs, name, options, option, words):
    question = asked(inputs / name, kind="dialogue", **options)
    assert question.option == option and words in str(question)


def test_all_unknown_speakers_are_asked_about_at_once(inputs):
    path = inputs / "own-names.csv"
    columns = asked(path, kind="dialogue").guess
    assert columns == {"speaker_column": "wer", "text_column": "nachricht"}
    assert asked(path, kind="dialogue", **columns).names == ["Kai", "Kunde", "Lea"]
    texts = parts_of(path, kind="dialogue", customer=["Kunde"], agent=["Kai", "Lea"], **columns)
    assert texts["T-2"] == ["Agent: Guten Tag.\nCustomer: Mein Konto ist gesperrt."]


def test_the_last_reply_of_a_thread_belongs_to_it(inputs):
    thread = parts_of(inputs / "twcs.csv", kind="conversation")["4"]
    assert thread == ["901: @ShopHelp I cannot log in.", "ShopHelp: @901 Try a reset."]


@pytest.mark.parametrize(
    ("name", "language", "key", "first"),
    [
        ("gbk.csv", "zh", "1", "我在火车上。"),
        ("macroman.csv", "de", "1", "Ich hörte die Tür."),
    ],
)
def test_another_encoding_is_asked_about_and_then_read(inputs, name, language, key, first):
    question = asked(inputs / name, language=language)
    assert f"--encoding {question.guess['encoding']}" in str(question)
    assert parts_of(inputs / name, language=language, **question.guess)[key][0] == first


def test_a_stray_byte_is_asked_about_and_spoils_no_other_letter(inputs):
    question = str(asked(inputs / "one-stray-byte.csv"))
    assert "Line 4 has a stray byte" in question and "--encoding utf-8:replace" in question
    parts = parts_of(inputs / "one-stray-byte.csv", encoding="utf-8:replace")
    assert (parts["1"][0], parts["3"]) == ("I didn’t see the café.", ["A na\ufffdve dog barked."])


NARRATIVES = {
    "dreambank-header.tsv": ({}, {"A-01": BOAT}),
    "split-en.csv": (
        {},
        {
            "1": ["(1) I was in a wood.", "It was dark.", "(2) Then I was home.", "All slept."],
            "2": ["I walked to Eng. & Maint. in the dark."],
            "3": ["We drove at 40km/h.", "People came."],
        },
    ),
    "qualtrics.csv": (
        {"text_column": "Q1", "id_column": "ResponseId"},
        {"R_1": BOAT, "R_2": ["A cat spoke.", "I answered."]},
    ),
    "merged-ids.xlsx": ({}, {"d1": [*BOAT, "I swam."], "d2": ["A cat spoke.", "I answered."]}),
    "sentence-id.tsv": ({}, {"271": ["The train left without me."], "282": ["I found my keys."]}),
    "tsv-quote.tsv": (
        {},
        {
            "1": ['"Run, she said.', "I ran."],
            "2": ["A dog barked.", "I hid."],
            "3": ['He shouted stop"'],
            "4": ["It rained."],
        },
    ),
    "lines.txt": (
        {"text_per": "line"},
        {
            "lines-1": ["I was on a boat and it sank"],
            "lines-2": ["A cat spoke to me"],
            "lines-3": ["We flew over the town"],
        },
    ),
    "labelstudio.json": ({}, {"1": BOAT, "2": ["A cat spoke."]}),
    "nan.jsonl": ({}, {"a": BOAT[:1], "b": ["It rained."]}),
}


@pytest.mark.parametrize("name", NARRATIVES)
def test_a_narrative_is_read_as_it_was_meant(inputs, name):
    options, expected = NARRATIVES[name]
    assert parts_of(inputs / name, **options) == expected


def test_german_has_its_number_of_parts(inputs):
    assert list(map(len, parts_of(inputs / "split-de.csv", language="de").values())) == [5, 2, 2]


@pytest.mark.parametrize(
    ("name", "reasons"),
    [("error-cell.xlsx", ["", "the spreadsheet's error #NAME?"]), ("formula.xlsx", ["a formula", ""])],
)
def test_a_cell_without_words_is_dropped_with_the_true_reason(inputs, name, reasons):
    for text, reason in zip(imported(inputs / name).values(), reasons, strict=True):
        assert text["reason"].startswith(reason) and (text["status"] == "dropped") == bool(reason)


@pytest.mark.parametrize("name", ["block-bullets.txt", "block-json.json", "block-categories.csv"])
def test_a_screening_list_drops_only_the_text_with_its_word(inputs, name):
    texts = imported(inputs / "block-texts.csv", blocklist=inputs / name)
    assert [text["reason"] for text in texts.values()] == ["", "on the screening list: knife"]


def test_a_header_is_no_replacement_rule(inputs):
    texts = parts_of(inputs / "rep-texts.csv", replacements=inputs / "rep-header.csv")
    assert texts == {"1": ["Alex asked my name."]}


def test_a_lexicon_may_have_a_column_for_each_emotion(inputs):
    texts = imported(inputs / "dreams.csv", lexicon=inputs / "lex-wide.txt")
    assert (texts["007"]["score"], texts["008"]["score"]) == (1 / 13, 1 / 12)


def test_meld_is_read_as_it_is_and_each_label_can_find_its_part(reference_data):
    path = reference_data / "meld" / "dev_sent_emo.csv"
    assert run(path, kind="conversation").added == 114
    texts = {text.key: text for text in Text.objects.order_by("pk")}
    turns = defaultdict(list)
    with open(path, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            text = texts[row["Dialogue_ID"]]
            part = text.parts[text.metadata["utterance_id"].index(row["Utterance_ID"])]
            assert part == [[row["Speaker"], " ".join(row["Utterance"].split())]]
            turns[text.key].append(part)
    assert [(key, text.parts) for key, text in texts.items()] == list(turns.items())
    assert sum(text.part_count for text in texts.values()) == 1109
    assert {text.status for text in texts.values()} == {"kept"}
