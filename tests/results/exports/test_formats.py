import csv
import io
import json
import sys
import threading
import zipfile

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partwise.errors import Refused
from results.exports import parquet, xlsx
from results.exports.formats import stream
from results.exports.spelling import guard, unguard
from results.exports.table import Table

KINDS = {"text": "text", "count": "integer", "rating": "number", "seen": "boolean", "keys": "list"}
FORMULAS = ["=1+1", "+44 20 7946", "-so it was", "@home", "\t=1", "'=kept", '=HYPERLINK("x","y")']
AWKWARD = [
    *FORMULAS,
    "007",
    "NA",
    "1e5",
    'a "b", c',
    "two\nlines\r\n",
    "a;=b",
    "é 👩‍👩‍👧",
    " edge ",
    "<b>&amp;",
    "a\u2028b",
]
ROWS = [(text, at, -at / 4, at % 2 == 0, ["a", "b"][: at % 3]) for at, text in enumerate(AWKWARD)] + [(None,) * 5]
texts = st.text(st.sampled_from("a=+-@'\",; \t\r\n") | st.characters(codec="utf-8"), max_size=8)
rows = st.lists(
    st.tuples(
        texts,
        st.none() | st.integers(-5, 10**12),
        st.none() | st.floats(allow_nan=False, allow_infinity=False).filter(bool),
        st.none() | st.booleans(),
        st.lists(st.sampled_from(["joy", "no emotion"]), unique=True),
    ),
    max_size=6,
)


def written(rows, format, kinds=KINDS, **options):
    return b"".join(stream(Table(kinds, iter([rows[:2], [], rows[2:]])), format, **options))


@given(rows)
@settings(max_examples=60)
def test_csv_reads_back_as_it_was(rows):
    header, *read = csv.reader(io.StringIO(written(rows, "csv").decode(), newline=""))
    assert header == list(KINDS)
    for (text, count, rating, seen, keys), cells in zip(rows, read, strict=True):
        assert not cells[0].startswith(tuple("=+-@\t\r"))
        assert unguard(cells[0]) == text
        assert (int(cells[1]) if cells[1] else None, float(cells[2]) if cells[2] else None) == (count, rating)
        assert cells[3:] == ["" if seen is None else str(seen), "|".join(keys)]


@given(st.lists(st.none() | st.integers(-5, 5) | st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_a_column_of_numbers_reads_back_whatever_its_first_cells_are(numbers):
    lines = written([("x", number) for number in numbers], "csv", {"text": "text", "rating": "number"}).splitlines()
    assert [float(line[2:]) if line[2:] else None for line in lines[1:]] == numbers


def test_csv_guards_texts_and_leaves_negative_numbers():
    assert written([("-1", -1, -1.5, None, None)], "csv").splitlines()[1] == b"'-1,-1,-1.5,,"
    assert [guard(text) for text in FORMULAS] == [f"'{text}" for text in FORMULAS]
    assert guard("'tis") == "'tis"


def test_a_semicolon_is_quoted():
    assert b'"a;=b"' in written(ROWS, "csv")


def test_pandas_reads_csv_alike_with_and_without_the_mark_for_excel():
    plain, marked = written(ROWS, "csv"), written(ROWS, "csv", bom=True)
    assert marked == b"\xef\xbb\xbf" + plain
    frame = pd.read_csv(io.BytesIO(marked), dtype={"text": str}, keep_default_na=False)
    assert list(frame.text.map(unguard)) == [*AWKWARD, ""]


def test_json_lines_and_parquet_hold_every_value_exactly(monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    expected = [dict(zip(KINDS, row, strict=True)) for row in ROWS]
    assert list(map(json.loads, written(ROWS, "jsonl").decode().splitlines())) == expected
    assert pyarrow.parquet.read_table(io.BytesIO(written(ROWS, "parquet"))).to_pylist() == expected


def test_empty_tables_keep_their_columns():
    for format, read in [("csv", pd.read_csv), ("parquet", pd.read_parquet), ("xlsx", pd.read_excel)]:
        frame = read(io.BytesIO(written([], format)))
        assert list(frame.columns) == list(KINDS) and frame.empty


def test_parquet_names_the_extra_when_pyarrow_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(Refused, match="`parquet` extra"):
        stream(Table(KINDS, iter([])), "parquet")


def test_texts_in_a_workbook_are_strings_and_never_formulas():
    _, *read = openpyxl.load_workbook(io.BytesIO(written(ROWS, "xlsx"))).active.rows
    assert [[cell.value for cell in row] for row in read] == [
        [*row[:4], "|".join(row[4] or []) or None] for row in ROWS
    ]
    assert {row[0].data_type for row in read[:-1]} == {"s"}
    assert all(row[0].quotePrefix for row in read[: len(FORMULAS)])


def test_every_cell_has_its_reference_and_no_text_of_its_own_as_readers_in_r_need():
    kinds = {f"column {number}": "text" for number in range(28)}
    sheet = zipfile.ZipFile(io.BytesIO(written([(" a ", *[None] * 27)], "xlsx", kinds))).read(
        "xl/worksheets/sheet1.xml"
    )
    assert sheet.count(b"<c ") == sheet.count(b'<c r="') == 56 and b'<c r="AB2"/>' in sheet and b"<t" not in sheet


def test_a_workbook_escapes_what_xml_cannot_hold():
    data = written([("bell\x07 _x0041_",)], "xlsx", {"text": "text"})
    assert b"bell_x0007_ _x005F_x0041_" in zipfile.ZipFile(io.BytesIO(data)).read("xl/sharedStrings.xml")
    assert openpyxl.load_workbook(io.BytesIO(data)).active.max_row == 2


def test_a_workbook_refuses_what_excel_would_cut_off_before_any_output(monkeypatch):
    assert written([("x" * 32_767,)], "xlsx", {"text": "text"})
    with pytest.raises(Refused, match="32,767 characters"):
        stream(Table({"text": "text"}, iter([[("🙂" * 16_384,)]])), "xlsx")
    monkeypatch.setattr(xlsx, "MAX_ROWS", len(ROWS))
    assert written(ROWS, "xlsx")
    for table in (Table(KINDS, iter([ROWS, ROWS[:1]])), Table(KINDS, iter([]), lambda: len(ROWS) + 1)):
        with pytest.raises(Refused, match="Choose CSV"):
            stream(table, "xlsx")


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_what_was_written_before_a_failure_cannot_be_read_as_a_whole_file(format, monkeypatch):
    def chunks():
        yield from [ROWS, ROWS]
        raise OSError("The database went away.")

    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    saved = io.BytesIO()
    with pytest.raises(OSError):
        saved.writelines(stream(Table(KINDS, chunks()), format))
    assert saved.tell() > 200
    saved.seek(0)
    read = {"csv": pd.read_csv, "jsonl": lambda file: pd.read_json(file, lines=True), "parquet": pd.read_parquet}
    with pytest.raises(ValueError):
        read[format](saved)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_cancelled_download_leaves_no_thread(format):
    before = set(threading.enumerate())
    pieces = stream(Table(KINDS, iter([ROWS] * 5)), format)
    next(pieces), next(pieces)
    assert set(threading.enumerate()) - before
    pieces.close()
    assert not set(threading.enumerate()) - before
