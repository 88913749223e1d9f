"""The records of a file of answers, in any format that an export can have."""

import io
from collections.abc import Iterator, Sequence

from corpora.readers.files import Source, check_unpacked, open_zip, read_member
from corpora.readers.records import DELIMITED, JSON, Record, read_records
from corpora.readers.tables import Columns
from partwise.errors import Refused
from results.exports.formats import unguard
from results.importing.rows import OPTIONAL, REQUIRED

MAX_ROWS = 2_000_000
DATASET_ANSWERS = "answers.jsonl"


def read_answers(source: Source, keys: Sequence[str], *, encoding: str | None, sheet: str | None) -> Iterator[Record]:
    """`keys` are the columns of the study's questions."""
    if source.suffix == ".zip":
        source = _from_dataset(source)
    if source.suffix == ".parquet":
        records = _parquet(source, keys)
    else:
        required = ("text_id", ("part", "parts"), "annotator") if source.suffix in JSON else REQUIRED
        records = read_records(source, required, optional={*OPTIONAL, *keys}, encoding=encoding, sheet=sheet)
        records = _by_part(records, Columns((), keys))
    is_guarded = source.suffix in DELIMITED
    for count, record in enumerate(records):
        if count == MAX_ROWS:
            raise Refused(f"{source.name} has more than the limit of {MAX_ROWS:,} rows. Split it into several files.")
        if is_guarded:
            record.fields.update({name: unguard(cell) for name, cell in record.fields.items() if cell[:1] == "'"})
        yield record


def _from_dataset(source: Source) -> Source:
    with open_zip(source) as archive:
        if DATASET_ANSWERS not in archive.namelist():
            raise Refused(
                f"{source.name} is neither a frozen dataset nor the x-enVENT release. Unpack it, and import its table."
            )
        return Source(DATASET_ANSWERS, read_member(archive, archive.getinfo(DATASET_ANSWERS)))


def _by_part(records: Iterator[Record], columns: Columns) -> Iterator[Record]:
    """Unfold the export that has one record per progression."""
    for record in records:
        if "part" in record.fields:
            yield record
            continue
        parts = record.fields.pop("parts")
        if not isinstance(parts, list) or not all(isinstance(part, dict) and "part" in part for part in parts):
            raise record.refusal('parts must be a list of answers, such as [{"part": 1, "emotion": "joy"}].')
        for part in parts:
            yield record._replace(fields=record.fields | {columns.name(key): value for key, value in part.items()})


def _parquet(source: Source, keys: Sequence[str]) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as error:
        raise Refused("Reading Parquet needs pyarrow. Install it with: pip install 'partwise[parquet]'.") from error
    try:
        file = parquet.ParquetFile(io.BytesIO(source.data))
        about, columns = file.metadata, Columns([(name,) for name in REQUIRED], keys)
        check_unpacked(source.name, [about.row_group(at).total_byte_size for at in range(about.num_row_groups)])
        names = list(map(columns.name, file.schema_arrow.names))
        if columns.missing(names):
            raise columns.refusal(source.name, names)
        rows = (row for batch in file.iter_batches(5000) for row in batch.rename_columns(names).to_pylist())
        for number, fields in enumerate(rows, 1):
            yield Record(source.name, "row", number, fields)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Refused(f"{source.name} is damaged, or is not a Parquet file. Save it again.") from error
