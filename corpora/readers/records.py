"""One reader for every table or list of records: CSV, TSV, xlsx, JSON and JSON Lines."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from corpora.readers.delimited import delimited_grid
from corpora.readers.documents import read_document
from corpora.readers.fields import Fields, Json
from corpora.readers.files import File, Source, load
from corpora.readers.sheets import sheet_grid
from corpora.readers.tables import Columns, Grid, Row, column_name, under_header
from partwise.errors import Refused

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
SHEETS = (".xlsx", ".xlsm")
JSON = (".json", ".jsonl", ".ndjson")
FORMATS = DELIMITED + SHEETS + JSON


class Record(NamedTuple):
    file: str
    unit: str  # row, line or record
    row: int
    # A table's values are strings and a JSON file's any JSON, and the caller knows which it has.
    fields: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.file}, {self.unit} {self.row}"

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.where}: {cause}")


# A Record as a plain tuple, which goes to disk and back in half the time.
Packed = tuple[str, str, int, dict[str, Any]]


def read_records(
    file: File,
    required: Iterable[str | Collection[str]] = (),
    *,
    optional: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Record]:
    """Yield a file's records, or raise Refused with the file, the row and the cause.

    `required` names the columns that must be there; an entry may be a tuple of alternatives. They,
    and the `optional` ones, also tell the header from any title above it. Field names come as
    `column_name` spells them: "Participant id" is participant_id. A table's values are stripped
    strings, "" when empty, and its rows are numbered as in a spreadsheet. JSON values keep their
    types. No records is an error. For an upload, pass `Source(name, data)`.
    """
    source = load(file)
    groups = [(group,) if isinstance(group, str) else group for group in required]
    columns = Columns(groups, optional)
    check_format(source)
    if source.suffix in JSON:
        unit, rows = _json_rows(source, columns, encoding)
    else:
        grid = read_grid(source, columns, encoding, sheet)
        unit, rows = "row", under_header(source.name, grid, columns).rows
    yield from as_records(source.name, unit, rows)


def check_format(source: Source) -> None:
    if source.suffix not in FORMATS:
        cause = f"{source.name} is not a kind of file that can be read."
        raise Refused(f"{cause} Save it as CSV, TSV, xlsx or JSON.")
    if not source.size:
        raise Refused(f"{source.name} is empty.")


def read_grid(
    source: Source,
    columns: Columns,
    encoding: str | None,
    sheet: str | None = None,
    quotes: str = "",
) -> Grid:
    if source.suffix in SHEETS:
        return sheet_grid(source, columns, sheet)
    return delimited_grid(source, columns, encoding, quotes)


def as_records(name: str, unit: str, rows: Iterable[Row]) -> Iterator[Record]:
    number = 0
    for number, fields in rows:
        yield Record(name, unit, number, fields)
    if not number:
        raise Refused(f"{name} has no rows of data.")


def named_fields(value: Json, columns: Columns) -> Fields:
    """A JSON object under the names that its fields are read by."""
    if not isinstance(value, dict):
        raise Refused(f'expected an object such as {{"name": "value"}}, not {str(value)[:40]!r}.')
    fields = {columns.name(key): each for key, each in value.items()}
    if len(fields) < len(value):
        raise Refused("two field names differ only in case or spacing. Rename one.")
    return fields


def _json_rows(source: Source, columns: Columns, encoding: str | None) -> tuple[str, Iterator[Row]]:
    lines, document, unit = read_document(source, encoding)
    if lines is not None:
        return unit, _objects(f"{source.name}, {unit}", lines, columns)
    listed = document if isinstance(document, list) else _unwrapped(document, columns)
    return "record", _objects(f"{source.name}, record", enumerate(listed, 1), columns)


def _unwrapped(document: Json, columns: Columns) -> list[Json]:
    """The records in a wrapper, such as {"data": [...]} or {"train": [...], "test": [...]}."""
    records: list[Json] = []
    if isinstance(document, dict) and not _is_record(document, columns):
        for value in document.values():
            if isinstance(value, list) and value and _is_record(value[0], columns):
                records += value
    return records or [document]


def _is_record(value: Json, columns: Columns) -> bool:
    return isinstance(value, dict) and columns.missing(list(map(column_name, value))) is None


def _objects(place: str, values: Iterable[tuple[int, Json]], columns: Columns) -> Iterator[Row]:
    for number, value in values:
        try:
            fields = named_fields(value, columns)
        except Refused as error:
            raise Refused(f"{place} {number}: {error}") from error
        if columns.missing(fields) is not None:
            raise columns.refusal(f"{place} {number}", fields)
        yield number, fields
