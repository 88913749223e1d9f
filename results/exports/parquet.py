"""Parquet, which needs the extra of that name."""

from collections.abc import Iterator

from partwise.errors import Refused
from results.exports.pipe import Pipe
from results.exports.table import Table, columns_of

GROUP_ROWS = 50_000


def as_parquet(table: Table) -> Iterator[bytes]:
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise Refused(
            "Parquet needs pyarrow. "
            "Install Partwise with its `parquet` extra, or run `pip install pyarrow`."
        ) from None

    types = {
        "text": pa.string(),
        "integer": pa.int64(),
        "number": pa.float64(),
        "boolean": pa.bool_(),
        "list": pa.list_(pa.string()),
        "choices": pa.list_(pa.string()),
    }
    schema = pa.schema([(name, types[kind]) for name, kind in table.kinds.items()])
    pipe = Pipe()
    # Chunks are gathered, since many small groups of rows make a file slow to read.
    group = []
    with ParquetWriter(pipe, schema) as writer:
        for chunk in filter(None, table.chunks):
            group.append(pa.record_batch(list(columns_of(chunk)), schema=schema))
            if sum(map(len, group)) >= GROUP_ROWS:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
                yield pipe.take()
        if group:
            writer.write_table(pa.Table.from_batches(group))
    yield pipe.take()
