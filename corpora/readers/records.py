"""One reader for every table or list of records: CSV, TSV, xlsx, JSON and JSON Lines."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from corpora.readers.files import Source, encoding_of, load, open_text
from corpora.readers.tables import Columns, Row, column_name, delimited_rows, sheet_rows
from partwise.errors import Refused

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
SHEETS = (".xlsx", ".xlsm")
JSON = (".json", ".jsonl", ".ndjson")
FORMATS = DELIMITED + SHEETS + JSON

_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")


class Record(NamedTuple):
    file: str
    unit: str  # row, line or record
    row: int
    fields: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.file}, {self.unit} {self.row}"

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.where}: {cause}")


def read_records(
    file: Path | str | Source,
    required: Iterable[str | Collection[str]] = (),
    *,
    optional: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Record]:
    """Yield a file's records, or raise Refused with the file, the row and the cause. No records is an error.

    `required` names the columns that must be there; an entry may be a tuple of alternatives. They, and the `optional`
    ones, also tell the header from any title above it. Field names come as `column_name` spells them: "Participant id"
    is participant_id. A table's values are stripped strings, "" when empty, and its rows are numbered as in a
    spreadsheet. JSON values keep their types. For an upload, pass `Source(name, data)`.
    """
    source = load(file)
    columns = Columns([(group,) if isinstance(group, str) else group for group in required], optional)
    if source.suffix not in FORMATS:
        raise Refused(f"{source.name} is not a kind of file that can be read. Save it as CSV, TSV, xlsx or JSON.")
    if not source.data:
        raise Refused(f"{source.name} is empty.")
    if source.suffix in JSON:
        unit, rows = _json_rows(source, columns, encoding)
    elif source.suffix in SHEETS:
        unit, rows = "row", sheet_rows(source, columns, sheet)
    else:
        unit, rows = "row", delimited_rows(source, columns, encoding)
    number = 0
    for number, fields in rows:
        yield Record(source.name, unit, number, fields)
    if not number:
        raise Refused(f"{source.name} has no rows of data.")


def _json_rows(source: Source, columns: Columns, encoding: str | None) -> tuple[str, Iterator[Row]]:
    """The content decides between JSON and JSON Lines, since either is often saved under the other's ending."""
    codec = encoding_of(source, encoding)
    first = list(islice(filter(None, map(str.strip, open_text(source, codec))), 2))
    if not first or (len(first) == 2 and first[0][0] == "{" and (first[0][-1] == "}" or first[1][0] == "{")):
        lines = enumerate(open_text(source, codec), 1)
        values = ((number, _parse(source.name, line, number)) for number, line in lines if line.strip())
        return "line", _objects(f"{source.name}, line", values, columns)
    document = _parse(source.name, open_text(source, codec).read(), 1)
    if isinstance(document, dict) and not _is_record(document, columns):
        # A wrapper, such as {"data": [...]} or {"train": [...], "test": [...]}.
        lists = [value for value in document.values() if isinstance(value, list) and value]
        document = [each for value in lists if _is_record(value[0], columns) for each in value] or document
    listed = document if isinstance(document, list) else [document]
    return "record", _objects(f"{source.name}, record", enumerate(listed, 1), columns)


def _is_record(value: Any, columns: Columns) -> bool:
    return isinstance(value, dict) and columns.missing([column_name(key) for key in value]) is None


def _parse(name: str, text: str, line: int) -> Any:
    if "\\u0000" in text and (nul := _ESCAPED_NUL.search(text)):
        line += text.count("\n", 0, nul.start())
        raise Refused(
            f"{name}, line {line}: a value holds a NUL character (\\u0000), which cannot be stored. Remove it."
        )
    try:
        # Joining files leaves each one's byte-order mark at the start of a line.
        return orjson.loads(text.lstrip("\ufeff").rstrip())
    except orjson.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20].strip()
        raise Refused(f"{name}, line {line + error.lineno - 1}: not valid JSON near {near!r}: {error.msg}.") from error


def _objects(place: str, values: Iterable[tuple[int, Any]], columns: Columns) -> Iterator[Row]:
    for number, value in values:
        if not isinstance(value, dict):
            raise Refused(f'{place} {number}: expected an object such as {{"name": "value"}}, not {str(value)[:40]!r}.')
        fields = {columns.name(key): each for key, each in value.items()}
        if len(fields) < len(value):
            raise Refused(f"{place} {number}: two field names differ only in case or spacing. Rename one.")
        if columns.missing(fields) is not None:
            raise columns.refusal(f"{place} {number}", value)
        yield number, fields
