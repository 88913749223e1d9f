"""Tables, JSON and plain text, as survey tools, programs and spreadsheets write them."""

import io
import json
import zipfile

import pytest

from corpora.asking import Question
from corpora.readers import heads
from corpora.readers.files import Source, read_text
from tests.corpora.files import file, jsonl, prepared, with_shared_strings, workbook, zipped

TEXTS = {"7": ["I fell.", "I flew."], "8": ["It rained."], "9": ["A cat spoke."]}
PAIRS = [(int(key), " ".join(parts)) for key, parts in TEXTS.items()]
RECORDS = [{"id": key, "text": text} for key, text in PAIRS]
ROWS = "".join(f"{key},{text}\n" for key, text in PAIRS)


def texts(source, **options):
    return {text.id: text.parts for text in prepared(source, **options)}


def asked(source, **options):
    with pytest.raises(Question) as raised:
        prepared(source, **options)
    return raised.value


def document(value):
    return file("a.json", json.dumps(value))


FORMS = {
    "nested": document([{"id": key, "data": {"text": text}} for key, text in PAIRS]),
    "rows of a hub": document({"features": [{"name": "id"}], "rows": [{"row": each} for each in RECORDS]}),
    "under ids": document({key: {"dream": text} for key, text in PAIRS}),
    "strings under ids": document(dict(PAIRS)),
    "pandas' columns": document({"id": dict(enumerate(TEXTS)), "text": {n: t for n, (_, t) in enumerate(PAIRS)}}),
    "titles and rows": document({"columns": ["id", "text"], "data": PAIRS}),
    "splits": document({"train": RECORDS[:2], "test": RECORDS[2:]}),
    "NaN": jsonl(*({**each, "age": float("nan"), "size": float("inf")} for each in RECORDS)),
    "JSON as .txt": file("a.txt", json.dumps(RECORDS)),
    "CSV as .txt": file("a.txt", f"id,text\n{ROWS}"),
    "ids with a point": file("a.csv", "id,text\n" + ROWS.replace(",", ".0,")),
    "the text's own id": file("a.csv", f"Story ID,Story\n{ROWS}"),
    "titles spelt twice": file("a.csv", f"ResponseId,text\nResponse ID,What did you dream?\n{ROWS}"),
    "a row of objects": file("a.csv", f'id,text\nNumber,Your dream\n"{{""a"":1}}","{{""a"":2}}"\n{ROWS}'),
    "HTML": file("a.csv", "id,text\n7,<p>I fell.</p><p>I flew.</p>\n8,<p>It rained.</p>\n9,A cat spoke.\n"),
    "ids on first parts": file("a.csv", "id,part,text\n7,1.0,I fell.\n,2.0,I flew.\n8,1,It rained.\n9,1,A cat spoke."),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_texts(form):
    assert texts(FORMS[form]) == TEXTS


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (file("a.csv", f"Kennung,Traum\n{ROWS}"), {"text_column": "traum", "id_column": "kennung"}),
        (
            workbook(Blatt=[["Träume"], [], ["Kennung", "Traum"], *PAIRS]),
            {"text_column": "traum", "id_column": "kennung"},
        ),
        (file("a.csv", f"id,text\nnumber,Open-Ended Response\n{ROWS}"), {"header_rows": 2}),
        (document({"dreams": RECORDS, "remarks": [{"body": "Hi."}]}), {"records": "dreams"}),
        (workbook(One=[["id", "text"], *PAIRS], Two=[["id", "text"], [1, "Hi."]]), {"sheet": "One"}),
        (file("a.csv", ROWS), {"header_rows": 0, "text_column": "column_2", "id_column": "column_1"}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_what_is_not_plain_is_asked_about_and_the_answer_works(source, answer):
    question = asked(source)
    assert question.option in answer and f"--{question.option.replace('_', '-')}" in str(question)
    assert texts(source, **answer) == TEXTS


def test_a_participants_id_is_not_taken_for_the_texts():
    (text,) = prepared(file("a.csv", "participant_id,text\n5f3a,I fell.\n"))
    assert (text.id, text.metadata) == ("", {"participant_id": "5f3a"})


def test_the_row_numbers_of_pandas_are_no_part_of_the_text():
    assert [text.parts for text in prepared(file("a.csv", ",text\n0,One.\n1,Two.\n"))] == [["One."], ["Two."]]


def test_a_second_header_row_in_other_words_is_asked_about():
    assert asked(file("a.csv", "id,text\nIts code,What you saw\nd1,One.\nd2,Two.\n")).option == "header_rows"


def test_ids_with_true_decimals_stay():
    assert list(texts(file("a.csv", "id,text\n1.0,One.\n1.1,Two.\n"))) == ["1.0", "1.1"]


def test_rows_that_share_a_merged_id_can_be_joined():
    rows = [["id", "text"], [7, "I fell."], [None, "I flew."], *PAIRS[1:]]
    source = workbook(change=lambda book: book.active.merge_cells("A2:A3"), Dreams=rows)
    assert texts(source, text_per="id") == TEXTS


def test_a_cell_that_was_not_worked_out_says_so():
    rows = [["id", "text"], [1, "=C2"], [2, "#REF!"], [3, "#1 fan."]]
    reasons = [text.reason for text in prepared(workbook(Dreams=rows))]
    assert [reason[:23] for reason in reasons] == ["a formula with no saved", "the spreadsheet's error", ""]


def test_a_stray_quotation_mark_swallows_no_rows():
    rows = 'id,text\n7,"Run. I ran.\n8,I hid.\n9,He said stop"\n'
    assert list(texts(file("a.tsv", rows.replace(",", "\t")))) == ["7", "8", "9"]
    assert asked(file("a.csv", rows)).option == "quotes"
    assert list(texts(file("a.csv", rows), quotes="plain")) == ["7", "8", "9"]
    assert list(texts(file("a.csv", rows), quotes="enclose")) == ["7"]


def test_a_text_file_can_hold_a_text_in_each_line_or_paragraph():
    source = file("a.txt", "I fell.\r\nI flew.\r\n\r\nIt rained.\r\n", "utf-16")
    assert texts(source, text_per="paragraph") == {"a-1": TEXTS["7"], "a-2": TEXTS["8"]}
    assert len(texts(source, text_per="line")) == 3


def test_a_leading_header_goes_to_the_metadata():
    (text,) = prepared(jsonl({"id": 1, "text": "#K-17 (2001-06-30 (14.2 years)) (1) I fell."}))
    assert (text.parts, text.metadata) == (["(1) I fell."], {"header": "#K-17 (2001-06-30 (14.2 years))"})


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", "我在海边走路。天突然黑了。"),
        ("big5", "我在海邊走路。天突然黑了。"),
        ("cp932", "海の近くを歩いていました。"),
        ("cp949", "나는 바닷가를 걷고 있었다."),
        ("cp1251", "Я шла по берегу моря."),
        ("cp1253", "Περπατούσα δίπλα στη θάλασσα."),
        ("cp1250", "Szłam wzdłuż plaży i było już ciemno."),
        ("cp1257", "Aš ėjau palei jūrą, ir jau buvo tamsu."),
        ("cp1254", "Sahilde yürüyordum, hava karanlıktı."),
        ("mac-roman", "J’étais à la plage près du café."),
        ("mac-roman", "I didn’t see the café."),
    ],
)
@pytest.mark.parametrize("before", [0, 100, 2000])
def test_text_is_never_stored_garbled(encoding, words, before):
    plain = "Plain words stand around it.\n" * before
    source = file("a.csv", "text\n" + plain + words + "\n" + plain, encoding)
    assert "--encoding" in str(asked(source))
    assert words in read_text(source, encoding)


@pytest.mark.parametrize(
    "words",
    [
        "I didn’t go to the party – it cost £5, and I had nothing to wear.",
        "We met at Zoë’s café.",
        "José and Zoë met Müller.",
        "Ich saß an der Tür.",
        "¿Dónde está el niño?",
        "Vi gick på stranden när det blev mörkt.",
    ],
)
def test_ordinary_windows_files_need_no_option(words):
    assert read_text(file("a.txt", words, "cp1252")) == words


@pytest.mark.parametrize("words", ["I didn’t go – it cost £5.", "Zoë’s café."])
def test_a_windows_file_of_a_few_words_may_be_asked_about_with_its_right_reading(words):
    assert f"--encoding cp1252 gives {words!r}" in str(asked(file("a.txt", words, "cp1252")))


def test_an_english_windows_file_needs_no_option_wherever_its_accents_begin():
    words = "Plain words stand before it.\n" * 10_000 + "I didn’t see the café.\n"
    assert read_text(file("a.txt", words, "cp1252")) == words


@pytest.mark.parametrize("intact", ["It’s the café.", "Ich saß an der Tür."])
@pytest.mark.parametrize("lines", [1, 300])
def test_utf8_with_a_stray_byte_is_asked_about(intact, lines):
    good, stray = f"{intact}\n".encode() * lines, "A naïve dog.\n".encode("cp1252") * lines
    assert "--encoding utf-8:replace" in str(asked(Source("a.csv", b"text\n" + good + stray)))
    assert "--encoding" in str(asked(Source("a.csv", b"text\n" + stray + good)))


def test_utf8_that_declares_another_encoding_is_read_as_it_is():
    words = 'Zoë wrote: <meta charset="iso-8859-1"> Grüße!'
    assert read_text(file("a.txt", words)) == words


def test_a_named_encoding_leaves_a_folders_unicode_files_alone():
    source = zipped({"1.txt": "Я шла по берегу.".encode("cp1251"), "2.txt": "Я шла домой."})
    assert texts(source, encoding="cp1251") == {"1": ["Я шла по берегу."], "2": ["Я шла домой."]}


def zip_with_unmarked_names(members, encoding):
    """zipfile marks every name that is not ASCII as UTF-8, so the names are put in afterwards."""
    stand_ins = {name: f"{at}".ljust(len(name.encode(encoding)), "~") for at, name in enumerate(members)}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(stand_ins[name], content)
    written = data.getvalue()
    for name, stand_in in stand_ins.items():
        written = written.replace(stand_in.encode(), name.encode(encoding))
    return Source("a.ZIP", written)


@pytest.mark.parametrize(
    ("encoding", "members"),
    [
        ("cp437", {"Träume\\Zoë.TXT": "Café.\r\n".encode("cp1252"), "Träume\\Thumbs.db": b"\0"}),
        ("utf-8", {"Träume/Zoe\u0308.txt": "Café.\r".encode("utf-8-sig"), "__MACOSX/._Zoë.txt": b"\0"}),
    ],
)
def test_a_zip_reads_alike_from_windows_and_from_a_mac(encoding, members):
    notices = []
    (text,) = prepared(zip_with_unmarked_names(members, encoding), notices=notices)
    assert (text.id, text.parts, notices) == ("Zoë", ["Café."], [])


MANY = [{"id": number, "text": f'Zoë, 😀 "{number}".\nThe end.'} for number in range(400)]
QUOTED = "id,text\n" + "".join('{id},"Zoë, 😀 ""{id}"".\nThe end."\n'.format(**each) for each in MANY)
SHEET = [["id", "text"], *(list(each.values()) for each in MANY)]
LARGE = {
    "CSV": file("a.csv", QUOTED),
    "UTF-16": file("a.csv", QUOTED, "utf-16"),
    "JSON": file("a.json", json.dumps({"data": MANY}, ensure_ascii=False)),
    "JSON Lines": jsonl(*MANY),
    "workbook": with_shared_strings(workbook(Notes=[[f"Note {n}"] for n in range(400)], Dreams=SHEET)),
    "zip": zipped({"a.csv": QUOTED}),
}


@pytest.mark.parametrize("form", LARGE)
def test_a_files_beginning_gives_its_first_texts_wherever_it_is_cut(form, monkeypatch):
    whole = prepared(LARGE[form])
    for size in range(2000, 2060, 7):
        for name in ("heads.HEAD_BYTES", "heads.SHEET_HEAD_BYTES", "folders.HEAD_BYTES"):
            monkeypatch.setattr(f"corpora.readers.{name}", size)
        first = prepared(LARGE[form], heads_only=True)
        assert size == heads.HEAD_BYTES and 5 < len(first) < 100 and first == whole[: len(first)]


def test_an_email_address_is_never_guessed_to_be_the_id():
    source = file("a.csv", "Email,Your dream\nann@uni.example,I flew away.\nbo@uni.example,I fell down.\n")
    assert asked(source).guess == {"text_column": "your_dream"}


def test_a_byte_order_mark_is_never_read_as_windows_letters():
    source = Source("a.csv", b"\xef\xbb\xbf" + "text\nIch saß an der Tür. Sie war grün.\n".encode("cp1252"))
    assert "--encoding utf-8:replace" in str(asked(source))


def test_a_list_of_rows_takes_its_titles_from_the_first():
    rows = [["id", "text"], *PAIRS]
    assert texts(document(rows)) == texts(document({"range": "A1:B4", "values": rows})) == TEXTS


def test_what_may_be_a_missing_value_gets_a_notice():
    notices = []
    prepared(file("a.csv", "id,text\n1,NA\n2,Na ja.\n"), notices=notices)
    assert notices[0].startswith("Kept 1 text(s) that say only NA.")


def test_a_second_header_row_with_no_id_is_asked_about():
    source = file("a.csv", f"id,text\n,Open-Ended Response\n{ROWS}")
    assert texts(source, header_rows=int(asked(source).guess["header_rows"])) == TEXTS


def test_a_part_that_belongs_to_no_text_is_asked_about():
    assert asked(file("a.csv", "id,part,text\nd1,,I fell.\n,2,I flew.\n,3,I woke.\n")).option == "order_column"


def test_an_id_that_is_an_object_is_named_by_its_path():
    source = jsonl(*({"_id": {"$oid": key}, "text": text} for key, text in PAIRS))
    assert asked(source).option == "id_column" and texts(source, id_column="_id.$oid") == TEXTS


@pytest.mark.parametrize("header", ["012 (03/04/99)", "Nr. 12, 3.4.1999:"])
def test_a_header_may_begin_with_a_plain_number(header):
    assert texts(jsonl({"id": 7, "text": f"{header} I fell. I flew."})) == {"7": TEXTS["7"]}
