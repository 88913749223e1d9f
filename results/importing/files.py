"""The records of a file of answers, in any format that an export can have."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corpora.readers.fields import Json
from corpora.readers.files import Source, check_unpacked
from corpora.readers.records import DELIMITED, Record, read_records
from corpora.readers.tables import Columns
from partwise.errors import Refused
from results.datasets.manifest import ANSWERS, MANIFEST, read_manifest, unzip
from results.exports.spelling import unguard
from results.importing.reading import OPTIONAL, REQUIRED

MAX_ROWS = 2_000_000


class Unpacked(NamedTuple):
    answers: Source
    # Only a dataset says so of itself, beside what its rows say.
    is_simulated: bool = False


def unpack(source: Source) -> Unpacked:
    """The answers in a dataset's zip. Any other file is taken as it is."""
    if source.suffix != ".zip":
        return Unpacked(source)
    files = unzip(source)
    if ANSWERS not in files:
        raise Refused(
            f"{source.name} is neither a frozen dataset nor the x-enVENT release. "
            "Unpack it, and import its table."
        )
    is_simulated = MANIFEST in files and read_manifest(files[MANIFEST]).simulated
    return Unpacked(files[ANSWERS], is_simulated)


def read_answers(
    source: Source,
    keys: Sequence[str],
    *,
    encoding: str | None,
    sheet: str | None,
    required: Sequence[str] = REQUIRED,
) -> Iterator[Record]:
    """`keys` are the columns of the study's questions."""
    if source.suffix == ".parquet":
        records = parquet_records(source, keys, required)
    else:
        optional = {*OPTIONAL, *keys}
        records = read_records(source, required, optional=optional, encoding=encoding, sheet=sheet)
        records = by_part(records, Columns((), keys))
    is_guarded = source.suffix in DELIMITED
    for count, record in enumerate(records):
        if count == MAX_ROWS:
            raise Refused(
                f"{source.name} has more than the limit of {MAX_ROWS:,} rows. "
                "Split it into several files."
            )
        if is_guarded:
            for name, cell in record.fields.items():
                if cell.startswith("'"):
                    record.fields[name] = unguard(cell)
        yield record


def by_part(records: Iterator[Record], columns: Columns) -> Iterator[Record]:
    """Unfold the export that has one record per progression."""
    for record in records:
        if "part" in record.fields or "parts" not in record.fields:
            yield record
            continue
        parts = record.fields.pop("parts")
        if not isinstance(parts, list) or not all(map(is_answer, parts)):
            example = '[{"part": 1, "emotion": "joy"}]'
            raise record.refusal(f"parts must be a list of answers, such as {example}.")
        for part in parts:
            own = {columns.name(key): value for key, value in part.items()}
            yield record._replace(fields=record.fields | own)


def is_answer(part: Json) -> bool:
    return isinstance(part, dict) and "part" in part


def parquet_records(
    source: Source, keys: Sequence[str], required: Sequence[str]
) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as error:
        raise Refused(
            "Reading Parquet needs pyarrow. Install it with: pip install 'partwise[parquet]'."
        ) from error
    try:
        file = parquet.ParquetFile(io.BytesIO(source.data))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_unpacked(source.name, [group.total_byte_size for group in groups])
        columns = Columns([(name,) for name in required], keys)
        names = [columns.name(name) for name in file.schema_arrow.names]
        if columns.missing(names):
            raise columns.refusal(source.name, names)
        number = 0
        for batch in file.iter_batches(5000):
            for fields in batch.rename_columns(names).to_pylist():
                number += 1
                yield Record(source.name, "row", number, fields)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Refused(
            f"{source.name} is damaged, or is not a Parquet file. Save it again."
        ) from error
