import csv
import datetime
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.readers import files
from corpora.readers.files import Source, read_text
from corpora.readers.records import read_records
from partwise.errors import Refused
from tests.corpora.files import file, workbook

CLEAN = 'id,text\n007,"Zoë’s café, at last."\n8,NA\n'
EXPECTED = [{"id": "007", "text": "Zoë’s café, at last."}, {"id": "8", "text": "NA"}]
ROWS = [["id", "text"], ["007", "Zoë’s café, at last."], [8, "NA"]]


def fields(source, **options):
    return [record.fields for record in read_records(source, ["text"], optional=["id"], **options)]


SAVED = {
    "byte-order mark": file("a.csv", CLEAN, "utf-8-sig"),
    "UTF-16": file("a.csv", CLEAN, "utf-16"),
    "Windows-1252": file("a.csv", CLEAN, "cp1252"),
    "Windows line ends": file("a.CSV", CLEAN.replace("\n", "\r\n")),
    "old Mac line ends": file("a.csv", CLEAN.replace("\n", "\r")),
    "semicolons": file("a.csv", "sep=;\nid;text\n007;Zoë’s café, at last.\n8;NA"),
    "tabs": file("a.csv", "id\ttext\n007\tZoë’s café, at last.\n8\tNA"),
    "bars": file("a.csv", "id|text\n007|Zoë’s café, at last.\n8|NA"),
    "header case and spaces": file("a.csv", CLEAN.replace("id,text", " ID , Text ")),
    "title": file("a.csv", "Text\nExported on,Monday\n\n" + CLEAN),
    "empty rows": file("a.csv", CLEAN.replace("\n8", "\n\n,\n  \n8") + ",\n"),
    "header repeated": file("a.csv", CLEAN.replace("\n8", "\nid,text\n8")),
    "trailing separator": file("a.csv", CLEAN.replace("\n", ",\n")),
    "workbook": workbook(Notes=[["About this file"]], Data=[["A title"], [], *ROWS, []]),
    "JSON": file("a.json", '[{"ID": "007", "text": "Zoë’s café, at last."}, {"id": "8", "text": "NA"}]', "utf-16"),
    "wrapped": file(
        "a.json", '{"a": [{"id": "007", "text": "Zoë’s café, at last."}], "b": [{"id": "8", "text": "NA"}]}'
    ),
    "lines": file("a.json", '{"id": "007", "text": "Zoë’s café, at last."}\n\n{"id": "8", "text": "NA"}\n'),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_records_however_it_was_saved(way):
    assert fields(SAVED[way]) == EXPECTED


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (file("a.csv", "key;words\n1;Hi\n"), "a.csv has no column or field named text. Found: key, words."),
        (file("a.csv", "id,text\n"), "a.csv has no rows of data"),
        (file("a.csv", ""), "a.csv is empty"),
        (file("a.csv", 'id,text\n1,ok\n2,"never closed\n3,lost\n'), "a.csv, row 3: a quotation mark"),
        (file("a.csv", "id,text\n1,Hello, world\n"), "a.csv, row 2: the row has 3 cell(s)"),
        (file("a.csv", "id,text\n1,broken\nline\n"), "a.csv, row 3: the row has 1 cell(s)"),
        (file("a.csv", "id,text,Text\n1,a,b\n"), "two columns are named Text"),
        (file("a.csv", "id,text\n1,a\0b\n"), "row 2: a cell holds a NUL"),
        (file("a.csv", "id,text\n1," + "a" * 1_000_001), "row 2: a cell is longer than the limit"),
        (file("a.csv", CLEAN, "utf-16-le"), "Save it as UTF-8"),
        (Source("a.csv", workbook(Data=ROWS).data), "is a workbook or a zip file"),
        (file("a.xlsx", CLEAN), "a.xlsx is damaged"),
        (workbook(One=ROWS, Two=ROWS), "several sheets with such a table: One, Two"),
        (file("a.jsonl", '{"text": "a"}\n{"text": "b",}'), "a.jsonl, line 2: not valid JSON"),
        (file("a.jsonl", '{"text": "a"}\n{"words": "b"}'), "a.jsonl, line 2 has no column or field named text"),
        (file("a.json", '[{"text": "a"}, 5]'), "a.json, record 2: expected an object"),
        (file("a.json", "[" * 100_000), "not valid JSON"),
        (file("a.docx", "words"), "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_the_place_and_the_cause(source, message):
    with pytest.raises(Refused, match=re.escape(message)):
        fields(source)


def test_rows_are_numbered_as_in_a_spreadsheet():
    records = read_records(file("a.csv", 'Title\n\nid,text\n1,"two\nlines"\n\n2,b\n'), ["text"])
    assert [(record.where, record.fields["text"]) for record in records] == [
        ("a.csv, row 4", "two\nlines"),
        ("a.csv, row 6", "b"),
    ]


def test_quotation_marks_in_a_tsv_without_quoting_belong_to_the_text():
    assert fields(file("a.tsv", 'id\ttext\n1\t"Go," he said.\n')) == [{"id": "1", "text": '"Go," he said.'}]


def test_a_single_column_keeps_its_commas():
    assert fields(file("a.csv", 'text\nWell, yes.\n"No, never."\n')) == [{"text": "Well, yes."}, {"text": "No, never."}]


def test_cells_are_read_as_the_spreadsheet_shows_them():
    def pad(book):
        book["Two"]["A2"].number_format = "000"

    rows = [["id", "text", "day"], [7, "one_x000D_\ntwo", datetime.datetime(2020, 1, 31)]]
    found = fields(workbook(change=pad, One=ROWS, Two=rows), sheet="two")
    assert found == [{"id": "007", "text": "one\ntwo", "day": "2020-01-31"}]


def test_a_named_encoding_is_used():
    assert fields(file("a.csv", "text\nСон\n", "cp1251"), encoding="cp1251") == [{"text": "Сон"}]
    with pytest.raises(Refused, match="no encoding called"):
        fields(file("a.csv", CLEAN, "cp1252"), encoding="latin-99")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "large.csv", "wb") as sparse:
        sparse.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(Refused, match="limit of 300 MB"):
        fields(tmp_path / "large.csv")


READABLE = st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff")


@given(st.text(READABLE, min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_unicode_text_is_decoded_as_it_was_written(text, encoding):
    assert read_text(file("a.txt", text, encoding)) == text


@given(
    st.lists(st.text('ab ,;|\t"\né', min_size=1).filter(str.strip), min_size=1, max_size=5), st.sampled_from(",;\t|")
)
def test_whatever_a_csv_writer_wrote_is_read_back(texts, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [row["text"] for row in fields(file("a.csv", written.getvalue()))] == [text.strip() for text in texts]
