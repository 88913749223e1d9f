"""JSON Lines. A dataset's hash is taken of these bytes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import orjson

from results.exports.table import Chunk, Record, Table

# JSON allows these inside a string, but str.splitlines would break the line at them.
LINE_BREAKS = "\x85\u2028\u2029"


def as_jsonl(table: Table) -> Iterator[bytes]:
    return table.encoded(partial(chunk_lines, table.columns))


def chunk_lines(columns: Sequence[str], chunk: Chunk) -> bytes:
    return json_lines(dict(zip(columns, row)) for row in chunk)  # noqa: B905 (strict is slower)


def json_lines(records: Iterable[Record]) -> bytes:
    lines = b"\n".join([*map(orjson.dumps, records), b""])
    if not lines.isascii():
        for character in LINE_BREAKS:
            lines = lines.replace(character.encode(), b"\\u%04x" % ord(character))
    return lines
