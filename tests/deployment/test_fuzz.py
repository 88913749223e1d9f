import io
import json
import subprocess
import sys
import zipfile

import pytest
from django.db import connection

from benchmarks.fuzz import in_every_format
from benchmarks.fuzz_mutations import zipped
from corpora.readers.files import Source
from corpora.readers.folders import members
from corpora.readers.records import read_records
from partwise.errors import Refused
from results.importing.files import read_answers, unpack
from tests.services import ROOT


def test_a_damaged_file_is_taken_or_refused_within_the_caps(request):
    """A short run of `make fuzz`, in a process of its own because of the caps."""
    url = request.getfixturevalue("postgres").new_database() if connection.vendor == "postgresql" else ""
    command = [sys.executable, "-m", "benchmarks.fuzz", "--cases", "600", "--database-url", url]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    counts = json.loads(result.stdout.splitlines()[-1])
    assert counts["taken"] > 100 and counts["refused"] > 100


@pytest.mark.parametrize(
    ("old", "new"), [(b"<worksheet", b'<?xml version="1.0" encoding="x"?><worksheet'), (b"<v>7<", b"<v>1e999<")]
)
def test_workbooks_that_once_crashed_the_reader_are_refused(old, new):
    with zipfile.ZipFile(io.BytesIO(in_every_format([{"id": 7, "text": "Hello."}])["a.xlsx"])) as book:
        damaged = zipped({name: book.read(name).replace(old, new) for name in book.namelist()})
    with pytest.raises(Refused, match="damaged"):
        list(read_records(Source("a.xlsx", damaged), ["text"]))


def test_a_zip_with_a_nameless_member_is_refused():
    with pytest.raises(Refused, match="damaged"):
        list(members(Source("a.zip", zipped({"X.txt": "Hello."}).replace(b"X.txt", b"\0.txt")), []))


def test_a_parquet_column_whose_name_is_not_text_is_refused():
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"text_id": ["a"]}), file := io.BytesIO())
    damaged = Source("a.parquet", file.getvalue().replace(b"text_id", b"text\xf9id"))
    with pytest.raises(Refused, match="damaged"):
        list(read_answers(unpack(damaged).answers, [], encoding=None, sheet=None))
