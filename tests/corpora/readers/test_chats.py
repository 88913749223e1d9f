"""The many ways in which programs and people write down a chat."""

import csv
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.asking import Question
from corpora.options import ImportOptions
from corpora.readers import sheets
from corpora.readers.transcripts import read_transcript
from corpora.speakers import Speakers
from partwise.errors import Refused
from tests.corpora.files import file, jsonl, prepared, workbook, zipped

SAID = [("agent", "Can I help?"), ("customer", "It broke."), ("agent", "Sorry."), ("customer", "Fix it.")]
PARTS = ["Agent: Can I help?\nCustomer: It broke.", "Agent: Sorry.\nCustomer: Fix it."]
WORDS = [words for _, words in SAID]
MESSAGES = [{"speaker": who, "text": words} for who, words in SAID]
NAMED = {"agent": ["Sam"], "customer": ["Kim Lee"]}


def chats(source, **options):
    return {text.id: text.parts for text in prepared(source, "dialogue", **options)}


def asked(source, kind="dialogue", **options):
    with pytest.raises(Question) as raised:
        prepared(source, kind, **options)
    return raised.value


def table(header, *columns, order=(0, 1, 2, 3), chat="c1"):
    """The chat's rows, with the given columns between its id and its speakers."""
    written = io.StringIO()
    rows = [[chat, *(column[at] for column in columns), *SAID[at]] for at in order]
    csv.writer(written).writerows([header.split(","), *rows])
    return file("a.csv", written.getvalue())


def document(value):
    return file("a.json", json.dumps(value, indent=1))


def transcript(form, names=("Agent", "Customer"), between="\n"):
    lines = [form.format(name=names[at % 2], words=words, at=at) for at, words in enumerate(WORDS)]
    return file("c1.txt", between.join(lines))


NESTED = {
    "wrapped twice": {"result": {"count": 1, "items": [{"id": "c1", "messages": MESSAGES}]}},
    "wrapped in a list's name": {"conversations": [{"id": "c1", "turns": MESSAGES}]},
    "beside other lists": {"users": [{"id": 7}], "chats": [{"id": "c1", "messages": MESSAGES}]},
    "under its id": {"c1": {"goal": {}, "events": MESSAGES}},
    "a list under its id": {"c1": MESSAGES},
    "one chat": {"id": "c1", "people": [{"name": "Kim"}], "messages": MESSAGES},
    "in an object": [{"id": "c1", "data": {"dialogue": MESSAGES}}],
    "rows in a wrapper": {"messages": [{"chat_id": "c1", **each} for each in MESSAGES]},
    "nested rows": [{"chat": {"id": "c1"}, "author": {"type": who}, "body": words} for who, words in SAID],
    "nested messages": [
        {
            "id": "c1",
            "mapping": {
                "n0": {"id": "n0", "message": None, "parent": None},
                **{
                    f"n{at + 1}": {
                        "id": f"n{at + 1}",
                        "parent": f"n{at}",
                        "message": {"author": {"role": SAID[at][0]}, "content": {"parts": [WORDS[at]]}},
                    }
                    for at in (2, 0, 3, 1)
                },
            },
        }
    ],
    "keyed by side": [{"id": "c1", "turns": [dict(SAID[:2]), dict(SAID[2:3]), dict(SAID[3:])]}],
    "content of two forms": [
        {
            "id": "c1",
            "messages": [{"speaker": who, "content": {"text": words}} for who, words in SAID[:3]] + MESSAGES[3:],
        }
    ],
    "two lists": [{"id": "c1", "dialogue": WORDS, "speakers": [who for who, _ in SAID]}],
    "an object of lists": [{"id": "c1", "turns": {"role": [who for who, _ in SAID], "utterance": WORDS}}],
    "labelled strings": [{"id": "c1", "dialog": [f"{who}: {words}" for who, words in SAID]}],
    "newest first": [
        {"id": "c1", "messages": [{**each, "timestamp_ms": 1e12 + at} for at, each in enumerate(MESSAGES)][::-1]}
    ],
    "pieces, tools and no content": [
        {
            "id": "c1",
            "messages": [
                {"role": "developer", "content": "Be brief."},
                {"role": "assistant", "content": [{"type": "thinking", "text": "Hm."}, {"text": WORDS[0]}]},
                {"role": "user", "content": [{"type": "image", "url": "x"}, {"type": "input_text", "text": WORDS[1]}]},
                {"role": "assistant", "content": None, "tool_calls": [{"id": 1}]},
                {"role": "tool", "content": "42"},
                {"role": "assistant"},
                {"role": "model", "content": WORDS[2]},
                {"role": "user", "content": ["Fix ", {"type": "bold", "text": "it"}, "."]},
            ],
        }
    ],
    "a name and a role": [
        {"id": "c1", "comments": [{"author": {"name": "X", "role": who}, "body": words} for who, words in SAID]}
    ],
    "columns": {"chat_id": ["c1"] * 4, "speaker": [who for who, _ in SAID], "text": WORDS},
}


@pytest.mark.parametrize("form", NESTED)
def test_messages_are_found_in_nested_json(form):
    assert chats(document(NESTED[form])) == {"c1": PARTS}


def test_paths_name_fields_that_have_no_common_name():
    log = [{"wer": {"rolle": who}, "was": words} for who, words in SAID]
    source = document({"fälle": [{"akte": {"zeichen": "c1"}, "verlauf": log}]})
    question = asked(source)
    assert question.guess == {"text_column": "verlauf.was", "speaker_column": "verlauf.wer.rolle"}
    assert chats(source, id_column="akte.zeichen", **question.guess) == {"c1": PARTS}


def test_of_two_lists_of_messages_one_must_be_named():
    source = jsonl({"id": "c1", "chosen": MESSAGES, "rejected": MESSAGES[:2]})
    assert "chosen, rejected" in str(asked(source))
    assert chats(source, text_column="chosen") == {"c1": PARTS}


def test_a_cell_may_hold_the_messages_as_pandas_writes_them():
    assert chats(file("a.csv", f'id,messages\nc1,"{MESSAGES}"\n')) == {"c1": PARTS}


NAMELESS = {
    "strings": jsonl({"id": "c1", "utterances": WORDS}),
    "objects": jsonl({"id": "c1", "log": [{"text": words} for words in WORDS]}),
    "rows": file("a.csv", "chat_id,text\n" + "".join(f"c1,{words}\n" for words in WORDS)),
    "lines": file("c1.txt", "\n".join(WORDS)),
}


@pytest.mark.parametrize("form", NAMELESS)
def test_with_no_speakers_it_asks_who_opens(form):
    assert asked(NAMELESS[form]).option == "opener"
    assert chats(NAMELESS[form], opener="agent") == {"c1": PARTS}


TIMES = [
    ["1", "2", "9", "10"],
    ["2024-03-04T10:00:00Z", "2024-03-04T11:01:00+01:00", "2024-03-04T10:02:00Z", "2024-03-05T00:00:00Z"],
    ["3/4/2024 9:59 AM", "3/4/2024 11:00 AM", "3/4/2024 12:01 PM", "3/4/2024 1:00 PM"],
    ["30/01/2024 10:00", "31/01/2024 09:00", "01/02/2024 08:00", "02/02/2024 07:00"],
    ["31.12.23 23:58", "31.12.23 23:59", "01.01.24 00:01", "02.01.24 00:00"],
    ["45355,41", "45355,42", "45355,5", "45356"],
    ["9 Mar 2024 10:00", "10 Mar 2024 09:00", "Tue Apr 02 10:00:00 +0000 2024", "May 1, 2024 3:00 PM"],
    ["9:58", "9:59", "10:00", "10:01"],
]


@pytest.mark.parametrize("times", TIMES, ids=lambda times: times[0])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_messages_are_ordered_by_their_time(times, order):
    assert chats(table("chat_id,Sent at,speaker,text", times, order=order)) == {"c1": PARTS}


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("chat_id,time", [["23:58", "23:59", "00:01", "00:02"]]),
        ("chat_id,timestamp", [["2024-03-04 10:00"] * 2 + ["2024-03-04 10:01"] * 2]),
        ("chat_id,date,time", [["2024-03-04"] * 3 + ["2024-03-06"], ["10:00", "10:01", "10:02", "08:00"]]),
        ("Ticket #,Nr", [["1,0", "2,0", "3,0", "4,0"]]),
        ("chat_id,turn", [[1, 1, 2, 2]]),
        ("chat_id,order,created", [[77] * 4, [5, 6, 7, 8]]),
        ("chat_id,id,reply_to", [["d", "a", "c", "b"], ["", "d", "a", "c"]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
def test_a_chat_reads_alike_forwards_and_newest_first(header, columns, order):
    assert chats(table(f"{header},speaker,text", *columns, order=order)) == {"c1": PARTS}


@pytest.mark.parametrize(
    ("title", "values", "option", "answer"),
    [
        ("Zeitpunkt", [f"2024-03-04 10:0{at}" for at in range(4)], "order_column", "Zeitpunkt"),
        ("Folge", [1, 2, 3, 4], "order_column", "Folge"),
        ("message_id", [801, 815, 830, 999], "order_column", "message_id"),
        ("date", ["01/04/2024", "02/03/2025", "03/02/2025", "04/01/2026"], "dates", "month-first"),
    ],
)
def test_an_order_that_is_in_doubt_is_asked_about(title, values, option, answer):
    source = table(f"chat_id,{title},speaker,text", values, order=(3, 0, 2, 1))
    assert asked(source).option == option
    assert chats(source, **{option: answer}) == {"c1": PARTS}
    assert chats(source, order_column="none")["c1"][0] == "Customer: Fix it."


@pytest.mark.parametrize(
    ("title", "values"), [("turn", [1, "two", 3, 4]), ("turn", [1, 2, 1, 2]), ("time", ["now", "soon", "late", "x"])]
)
def test_an_order_that_cannot_be_read_is_not_ignored(title, values):
    source = table(f"chat_id,{title},speaker,text", values)
    assert "--order-column none" in str(asked(source))
    assert chats(source, order_column="none") == {"c1": PARTS}


def test_replies_make_threads_whatever_the_order_of_the_rows():
    rows = []
    for first in (10, 20):
        for at, (who, words) in enumerate(SAID):
            rows.append(f"{first + at},u{first},{who == 'customer'},{words},{first + at - 1}.0\n")
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        source = file("a.csv", "post_id,user_id,is_customer,text,parent_id\n" + "".join(rows))
        assert chats(source) == {"10": PARTS, "20": PARTS}


def test_a_circle_of_replies_loses_no_message_silently():
    source = file("a.csv", "id,reply_to,speaker,text\n1,2,agent,Hi.\n2,1,customer,Hello.\n")
    assert "circle of replies" in str(asked(source))


def two_chats(header, first, second):
    rows = zip(first, second, ["agent,Hi.", "customer,One.", "agent,Hi.", "customer,Two."], strict=True)
    return file("a.csv", f"{header},speaker,text\n" + "".join(f"{a},{b},{said}\n" for a, b, said in rows))


TWO = {"a": ["Agent: Hi.\nCustomer: One."], "b": ["Agent: Hi.\nCustomer: Two."]}


@pytest.mark.parametrize(
    ("header", "other"), [("CaseNumber,id", "1234"), ("Session,No.", "1212"), ("chat_id,ticket_id", "xxyy")]
)
def test_the_chats_id_is_told_from_the_messages(header, other):
    assert chats(two_chats(header, "aabb", other)) == TWO


@pytest.mark.parametrize(
    ("header", "other"),
    [("chat_id,session_id", "xxxx"), ("Vorgang,Nr", "1212"), ("Vorgang,id", "1234"), ("Vorgang,x", "1234")],
)
def test_where_two_columns_could_be_the_chats_id_it_asks(header, other):
    source = two_chats(header, "aabb", other)
    assert asked(source).option == "id_column"
    assert chats(source, id_column=header.partition(",")[0]) == TWO


def test_ids_that_a_spreadsheet_has_rounded_do_not_join_two_chats():
    with pytest.raises(Refused, match="has rounded the id"):
        chats(table("chat_id,speaker,text", chat="1.23457E+17"))


def test_each_file_may_be_one_chat():
    rows = "speaker,text\n" + "".join(f"{who},{words}\n" for who, words in SAID)
    source = zipped({"c1.csv": rows, "c2.csv": rows})
    assert "--text-per file" in str(asked(source))
    assert chats(source, text_per="file") == {"c1": PARTS, "c2": PARTS}


def test_a_value_that_is_also_a_common_title_is_no_header():
    rows = "".join(f"T1;text;{who};{words}\n" for who, words in SAID)
    question = asked(file("a.csv", f"Export\n\nVorgang;Art;Wer;Inhalt\n{rows}"))
    assert "Found: Vorgang, Art, Wer, Inhalt." in str(question)
    assert question.guess["text_column"] == "inhalt" and question.guess["speaker_column"] == "wer"


@pytest.mark.parametrize("piece", [7, sheets.PIECE_BYTES])
def test_merged_cells_count_for_each_of_their_rows(monkeypatch, piece):
    monkeypatch.setattr(sheets, "PIECE_BYTES", piece)

    def merge(book):
        book.active.merge_cells("A2:A4")
        book.active.merge_cells("B3:B4")

    rows = [["chat", "speaker", "message"], ["c1", "agent", "Hi."], [None, "customer", "One."], [None, None, "Two."]]
    assert chats(workbook(change=merge, Chats=rows)) == {"c1": ["Agent: Hi.\nCustomer: One.\nCustomer: Two."]}


@pytest.mark.parametrize(
    ("title", "usual", "note"), [("type", "comment", "Internal note"), ("public", "TRUE", "FALSE"), ("private", 0, 1)]
)
def test_internal_notes_are_left_out_and_can_be_shown(title, usual, note):
    source = table(f"chat_id,{title},speaker,text", [usual, usual, note, usual])
    assert chats(source) == {"c1": [f"{PARTS[0]}\nCustomer: Fix it."]}
    assert chats(source, agent=["(internal note)"]) == {"c1": PARTS}


def test_messages_can_be_left_out_by_any_column():
    source = table("chat_id,via,speaker,text", ["bot", "web", "web", "web"])
    assert chats(source, drop_messages=["Via=Bot"])["c1"][0] == "Customer: It broke."


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("<div>One<br/>two &amp; <b>three</b>, <kim@example.org></div>", "One two & three, <kim@example.org>"),
        ("Tom &amp; Jo, see ?a=1&copy=2", "Tom & Jo, see ?a=1&copy=2"),
        ("Is <b> or <br> a tag? <3", "Is <b> or <br> a tag? <3"),
    ],
)
def test_html_becomes_plain_text_and_words_about_html_stay(written, plain):
    source = jsonl({"id": "c1", "messages": [["customer", written]]})
    assert chats(source) == {"c1": [f"Customer: {plain}"]}
    assert chats(source, keep_markup=True) == {"c1": [f"Customer: {written}"]}


def test_a_chat_with_a_spreadsheets_error_is_dropped():
    (text,) = prepared(file("a.csv", "id,speaker,text\n1,agent,Hi.\n1,customer,#NAME?\n"), "dialogue")
    assert text.reason == "the spreadsheet's error #NAME?"


LINES = [
    "[10:1{at}] {name}: {words}",
    "10:1{at}:07 {name}: {words}",
    "2024-03-04 10:1{at}:00 | {name}: {words}",
    "3/4/24, 10:1{at}\u202fPM - {name}: {words}",
    "\u200e[04.03.24, 10:1{at}:07] {name}: {words}",
    "(Mar 4, 2024 10:1{at} AM) {name}: {words}",
    "{name} (10:1{at}:07): {words}",
    "{name} [2024-03-04 10:1{at}]: {words}",
    "{name} 10:1{at}: {words}",
    "{name}  10:1{at} AM\n{words}\n",
    "[10:1{at}] <{name}> {words}",
    "**{name}:** {words}",
    "{at}. {name} : {words}",
    "{name}：{words}",
    "{name}> {words}",
    "[10:1{at}] {name} - {words}",
    "{name}:\t{words}",
    "{name}:\n{words}\n",
    "<p>{name}: {words}</p>",
]


@pytest.mark.parametrize("form", LINES)
def test_a_transcript_may_have_time_stamps_and_any_names(form):
    assert chats(transcript(form)) == {"c1": PARTS}
    named = transcript(form, ("Sam", "Kim Lee"))
    assert asked(named).names == ["Sam", "Kim Lee"]
    assert chats(named, **NAMED) == {"c1": PARTS}


@pytest.mark.parametrize("between", [" ", " | ", "<br>"])
@pytest.mark.parametrize("form", ["{name}: {words}", "[10:1{at}] {name}: {words}"])
def test_a_transcript_may_stand_on_one_line(form, between):
    assert chats(transcript(form, between=between)) == {"c1": PARTS}
    assert asked(transcript(form, ("Agent", "Kim Lee"), between)).names == ["Kim Lee"]
    assert chats(transcript(form, ("Sam", "Kim Lee"), between), **NAMED) == {"c1": PARTS}


@pytest.mark.parametrize(
    "line",
    ["PS: hurry.", "NOTE: hurry.", "Thanks :)", "10:30 is fine.", "See https://example.org", "So I said to him: no."],
)
def test_a_line_that_only_looks_labelled_stays_in_its_message(line):
    source = file("c1.txt", f"Agent: Hi.\nCustomer: Help.\n{line}\n")
    assert chats(source) == {"c1": [f"Agent: Hi.\nCustomer: Help. {line}"]}


def test_words_before_a_colon_that_may_be_a_name_are_asked_about():
    source = file("c1.txt", "Chat of Monday\nCustomer: Help.\nOrder number: 5\nEvent: a wedding\n")
    assert asked(source).names == ["(no name)", "Order number", "Event"]
    found = chats(source, ignore_speaker=["(no name)"], others="not-speaker")
    assert found == {"c1": ["Customer: Help. Order number: 5 Event: a wedding"]}


def test_what_the_chat_program_says_is_left_out_with_a_notice():
    lines = "[10:00] Kim joined the chat\n[10:01] Customer: Help.\nColour: red\n[10:03] Agent: Hi."
    notices = []
    (text,) = prepared(file("c1.txt", lines), "dialogue", notices)
    assert text.parts == ["Customer: Help. Colour: red"]
    assert "Left out the messages of (notice) (1)." in notices[0]


def test_a_line_of_dashes_may_part_two_chats():
    source = file("a.txt", "Agent: Hi.\n\nCustomer: One.\n-----\nAgent: Hi.\n\nCustomer: Two.\n")
    assert list(chats(source, **asked(source).guess).values()) == list(TWO.values())


def test_system_is_asked_about_where_it_may_be_the_agent():
    assert asked(transcript("{name}: {words}", ("SYSTEM", "USER"))).names == ["SYSTEM"]


PIECES = ["Agent: ", "Sam: ", "Note: ", "[10:15] ", "10:15 ", "\n", "\n", ": ", "*** ", " - ", "(", ")"]


@given(st.lists(st.sampled_from([*PIECES, None, None]), max_size=25), st.sampled_from(["dialogue", "conversation"]))
def test_no_word_of_a_transcript_vanishes(pieces, kind):
    text = "".join(piece or f"word{at}x " for at, piece in enumerate(pieces))
    kept = " ".join(map(" ".join, read_transcript(text, Speakers(ImportOptions()), kind)))
    assert all(f"word{at}x" in kept for at, piece in enumerate(pieces) if piece is None)


def test_a_video_calls_chat_names_its_senders():
    saved = "10:15:01 From Kim Lee to Everyone:\n\tIt broke.\n10:15:09 From Sam to Everyone:\n\tSorry.\n"
    (chat,) = prepared(file("call.txt", saved), "conversation")
    assert chat.parts == ["Kim Lee: It broke.", "Sam: Sorry."]


def test_one_chat_under_contents_is_read():
    said = [{"role": who, "parts": [{"text": words}]} for who, words in SAID]
    assert list(chats(jsonl({"contents": said})).values()) == [PARTS]


def test_a_column_of_sentences_is_never_guessed_to_hold_the_speakers():
    source = file("a.csv", "id,question,answer\n1,Where is my order?,It ships soon.\n2,Can I return it?,Yes.\n")
    assert "speaker_column" not in asked(source).guess


@pytest.mark.parametrize(
    ("numbers", "order"),
    [
        ([10, 20, 30, 40], (3, 2, 1, 0)),
        ([1700000001, 1700000020, 1700000090, 1700000100], (1, 0, 3, 2)),
        ([45295.41, 45295.42, 45295.45, 45295.5], (1, 0, 3, 2)),
    ],
)
def test_numbers_under_any_name_that_contradict_the_order_are_asked_about(numbers, order):
    source = table("chat_id,Wann,speaker,text", numbers, order=order)
    assert chats(source, **asked(source).guess) == {"c1": PARTS}


def test_a_list_of_messages_that_runs_backwards_is_asked_about():
    timed = [{**message, "at": f"2024-01-04T10:0{at}:00Z"} for at, message in enumerate(MESSAGES)]
    source = jsonl({"id": "c1", "messages": timed[::-1]})
    assert str(asked(source)).startswith("texts.jsonl, record 1: the rows are not in the order")
    assert chats(source, **asked(source).guess) == {"c1": PARTS}


def test_row_numbers_that_contradict_the_times_are_asked_about():
    clocks = [f"2024-01-04 10:0{at}" for at in range(4)]
    source = table("chat_id,No,created_at,speaker,text", [4, 3, 2, 1], clocks, order=(3, 2, 1, 0))
    assert chats(source, **asked(source).guess) == {"c1": PARTS}


def test_where_times_are_optional_a_name_without_one_is_asked_about():
    source = file("a.txt", "[10:01] Customer: It broke.\nSam: Sorry.\n[10:03] Customer: Fix it.")
    assert asked(source).names == ["Sam"]


def test_what_a_phone_wrote_itself_is_nobodys_message():
    source = file("a.txt", "[4.1.24, 10:15:01] Kim Lee: \u200eimage omitted\n[4.1.24, 10:15:09] Kim Lee: It broke.")
    assert chats(source, **NAMED) == {"a": ["Customer: It broke."]}


def test_pieces_count_where_the_text_beside_them_is_empty():
    said = [{"sender": who, "text": "", "content": [{"type": "text", "text": words}]} for who, words in SAID]
    assert chats(jsonl({"id": "c1", "messages": said})) == {"c1": PARTS}


def test_a_list_that_numpy_printed_is_read():
    source = file("a.csv", """id,dialog\nc1,"['Can I help?' ""It's broken.""\n 'Sorry.' 'Fix it.']"\n""")
    assert chats(source, opener="agent") == {"c1": [PARTS[0].replace("It broke", "It's broken"), PARTS[1]]}


def test_a_first_message_outside_the_list_gets_a_notice():
    notices = []
    prepared(jsonl({"id": 1, "source": {"body": "Help!"}, "messages": MESSAGES}), "dialogue", notices)
    assert notices[0].startswith("1 chat(s) have words in source.body")
