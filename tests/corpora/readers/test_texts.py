import json
import re
import runpy
import sys

import pytest

from corpora.readers import files
from corpora.readers.files import Source
from partwise.errors import Refused
from tests.corpora.files import file, imported, jsonl, parts_of, run, workbook, zipped

pytestmark = pytest.mark.django_db

CHAT = ["Customer: Hello?", "Agent: Hi.\nAgent: What is wrong?\nCustomer: It broke.\nCustomer: Twice!"]
PAIRS = [
    ["customer", "Hello?"],
    ["agent", "Hi."],
    ["agent", "What is wrong?"],
    ["customer", "It broke."],
    ["customer", "Twice!"],
    ["agent", "Bye."],
]
TABLE = "".join(f"c1,{speaker},{text}\n" for speaker, text in PAIRS)
CHATS = {
    "messages": jsonl({"id": "c1", "messages": [{"speaker": who, "text": text} for who, text in PAIRS]}),
    "roles": jsonl(
        {
            "id": "c1",
            "messages": [
                {"role": {"agent": "Assistant", "customer": "USER"}[who], "content": text} for who, text in PAIRS
            ],
        }
    ),
    "pairs": file(
        "a.json", json.dumps([{"convo_id": "c1", "original": [*PAIRS[:3], ["action", "Looked up."], *PAIRS[3:]]}])
    ),
    "rows": file("a.csv", "id,speaker,text\n" + TABLE),
    "id on the first row only": file("a.csv", "id,speaker,text\nc1" + TABLE.replace("c1", "")),
    "rows out of order": workbook(
        Chats=[
            ["Chat ID", "id", "Turn", "Role", "Message"],
            *(["c1", 70 + n, n + 8, *PAIRS[n]] for n in (5, 1, 0, 2, 4, 3)),
        ]
    ),
    "markers": file(
        "c1.txt",
        "==PART==\nHello?\n==ADMIN== Hi. ==NEWMESSAGE== What is\nwrong? "
        "==PART== It broke. ==NEWMESSAGE== Twice! ==ADMIN== Bye.",
    ),
    "transcript": file("c1.txt", "\n".join(f"{who}: {text}" for who, text in PAIRS)),
    "parts": jsonl({"id": "c1", "parts": CHAT}),
}


@pytest.mark.parametrize("form", CHATS)
def test_every_form_of_a_dialogue_gives_the_same_bi_turns(form):
    assert parts_of(CHATS[form], kind="dialogue") == {"c1": CHAT}


def test_options_name_other_columns_and_speakers():
    source = file("a.csv", "ref,who,words\n1,Desk,Yes?\n1,System,Joined\n1,Pat,Help.\n")
    names = {"kind": "dialogue", "id_column": "Ref", "speaker_column": "who", "text_column": "words"}
    with pytest.raises(Refused, match="row 2: the speakers 'Desk', 'System', 'Pat' are neither"):
        run(source, **names)
    sides = {"agent": ["desk"], "customer": ["Pat"], "ignore_speaker": ["system"]}
    assert parts_of(source, **names, **sides) == {"1": ["Agent: Yes?\nCustomer: Help."]}


def test_messages_of_several_chats_may_be_mixed_and_keep_their_metadata():
    rows = "id,speaker,text,mood,at\na,agent,Yes?,calm,1\nb,customer,Hi.,cross,2\na,customer,Help.,,3\n"
    texts = imported(file("a.csv", rows), kind="dialogue")
    assert texts["a"]["parts"] == ["Agent: Yes?\nCustomer: Help."]
    assert texts["a"]["metadata"] == {"mood": "calm", "at": ["1", "3"]}


def test_a_narrative_may_have_one_row_per_part():
    assert parts_of(file("a.csv", "id,part,text\n1,2,Two. Still two.\n1,1,One.\n")) == {
        "1": ["One.", "Two. Still two."]
    }


def test_line_breaks_in_a_cell_give_the_same_text():
    assert parts_of(file("a.csv", 'id,text\r\n1,"I fell\r\ndown.\r\n\r\nThen I flew."\r\n')) == {
        "1": ["I fell down.", "Then I flew."]
    }


def test_ids_and_texts_that_look_like_numbers_or_gaps_stay():
    source = jsonl({"id": "007", "text": "NA"}, {"id": 7.0, "text": "null"}, {"id": 0, "text": 42}, {"text": "No id."})
    assert parts_of(source) == {"007": ["NA"], "7": ["null"], "0": ["42"], "texts-1": ["No id."]}


def test_a_folder_and_its_zip_give_the_same_texts(tmp_path):
    members = {
        "set/007.txt": "One. Two.",
        "set/b/007.txt": "Three.",
        "set/README.txt": "About.",
        "set/.hidden.txt": "x",
    }
    for name, text in members.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-16")
    expected = {"007": ["One.", "Two."], "b/007": ["Three."]}
    assert parts_of(tmp_path / "set", corpus="folder") == expected
    archive = zipped(members | {"__MACOSX/set/._007.txt": "\0"})
    assert run(archive).notices == ["Did not read 1 other file(s) in texts.zip: set/README.txt."]
    assert parts_of(archive) == expected


def test_a_table_saved_as_txt_is_a_table():
    assert parts_of(file("a.txt", "id\ttext\n1\tOne.\n2\tTwo.\n", "utf-16")) == {"1": ["One."], "2": ["Two."]}


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_that_unpacks_past_the_limit_is_refused(monkeypatch, name):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(Refused, match="limit of 1 MB unpacked"):
        run(zipped({"1.txt": "a" * 600_000, "2.txt": "b" * 600_000}, name))


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        (jsonl({"id": 1, "text": "a" * 100_001}), "narrative", "more than the limit of 100,000"),
        (jsonl({"id": "x" * 201, "text": "a"}), "narrative", "the id is longer"),
        (jsonl({"id": 1, "text": "a", "deep": json.loads("[" * 300 + "]" * 300)}), "narrative", "nested deeper"),
        (jsonl({"id": 1, "text": {"en": "a"}}), "narrative", "Found: id, text.en"),
        (jsonl({"id": 10**30, "text": "a"}), "narrative", "Put it in quotation marks"),
        (file("a.csv", "dream,report\n1,I fell.\n"), "narrative", "both dream and report"),
        (file("a.csv", "id,text\n1,\n2,\n"), "narrative", "Is it the right column?"),
        (CHATS["messages"], "narrative", "the kind dialogue"),
        (CHATS["markers"], "narrative", "the kind dialogue"),
        (CHATS["rows"], "narrative", "the kind dialogue"),
        (jsonl({"id": 1, "parts": ["a", "b"]}), "event", "an event has one part"),
        (jsonl({"id": 1, "text": "I fell."}), "dialogue", "cannot tell who says"),
        (jsonl({"id": 1, "messages": [5]}), "dialogue", "message 1 must look like"),
        (file("a.csv", "speaker,text\nagent,Hi\n"), "dialogue", "which chat it is in"),
        (file("a.csv", "id,speaker,text\n1,agent,Hi\n2,customer,Hello\n"), "dialogue", "no two messages share an id"),
        (zipped({"a.pdf": "x"}), "narrative", "holds no .txt"),
        (Source("cut.zip", zipped({"1.txt": "One."}).data[3:]), "narrative", "damaged"),
        (file("a.zip", "not a zip"), "narrative", "damaged"),
        ("missing.csv", "narrative", "Cannot read missing.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_a_text_is_refused(source, kind, message):
    with pytest.raises(Refused, match=re.escape(message)):
        run(source, kind=kind)


def test_abcd_is_read_as_it_is_published(reference_data):
    source = reference_data / "abcd" / "abcd_sample.json"
    texts = parts_of(source, kind="dialogue")
    for chat in json.loads(source.read_text()):
        said = [f"Customer: {' '.join(text.split())}" for who, text in chat["original"] if who == "customer"]
        lines = "\n".join(texts[str(chat["convo_id"])]).split("\n")
        assert [line for line in lines if not line.startswith("Agent: ")] == said


def test_maia_has_its_known_number_of_parts(reference_data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["convert.py", str(tmp_path)])
    runpy.run_path(str(reference_data / "maia" / "convert.py"))
    texts = imported(tmp_path / "texts.jsonl", kind="dialogue", min_parts=4, max_parts=10).values()
    assert sum(len(text["parts"]) for text in texts) == 1167
    assert sum(text["status"] == "kept" for text in texts) == 72
    assert sum(text["parts"][0].startswith("Customer: ") for text in texts) == 132
