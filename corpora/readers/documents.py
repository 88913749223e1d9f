"""The values in a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple, TextIO

import orjson

from corpora.readers.decoding import encoding_of, open_text
from corpora.readers.disk import is_large
from corpora.readers.fields import Json
from corpora.readers.files import Source
from partwise.errors import Refused

_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
_BRACKETS = {"{": "}", "[": "]"}
# In characters, for a list that is read a piece at a time.
CHUNK, LONGEST_ENTRY = 2_000_000, 50_000_000
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_NOT_SPACE, _AFTER_ENTRY = re.compile(r"\S"), re.compile(r"\s*([,\]])")
# Unlike orjson, it can tell where a value ends.
_DECODER = json.JSONDecoder()


class Document(NamedTuple):
    # The numbered lines of JSON Lines or entries of a long list. Or else None, and the one value.
    lines: Iterator[tuple[int, Json]] | None
    value: Json = None
    unit: str = "line"


def read_document(source: Source, encoding: str | None) -> Document:
    """The content decides between the two, since either is often saved under the other's ending."""
    encoding = encoding_of(source.name, source.content, encoding)
    if is_large(source.size) and _is_one_list(open_text(source.content, encoding).read(CHUNK)):
        entries = _entries(source.name, open_text(source.content, encoding))
        return Document(enumerate(entries, 1), unit="record")
    numbered = enumerate(open_text(source.content, encoding), 1)
    first = [line.strip() for _, line in islice(_filled(numbered), 2)]
    if first and not _are_lines(first):
        text = open_text(source.content, encoding).read()
        return Document(None, _parse(source.name, text, 1, source.partial))
    lines = _filled(enumerate(open_text(source.content, encoding), 1))
    if source.partial:
        lines = (line for line, _ in pairwise(lines))  # The last may be cut short.
    return Document((number, _parse(source.name, line, number)) for number, line in lines)


def _filled(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in lines if not line.isspace())


def _are_lines(first: list[str]) -> bool:
    if len(first) < 2 or first[0][0] not in _BRACKETS:
        return False
    is_closed = first[0][-1] == _BRACKETS[first[0][0]]
    if first[0][0] == "[":
        return is_closed and first[1][0] == "["
    return is_closed or first[1][0] == "{"


def _is_one_list(beginning: str) -> bool:
    lines = [line.strip() for line in beginning.split("\n") if line.strip()]
    return bool(_LIST_OF_OBJECTS.match(beginning)) and not _are_lines(lines[:2])


def _entries(name: str, stream: TextIO) -> Iterator[Json]:
    """One at a time, since the whole list would take ten times the file's size."""
    text = stream.read(CHUNK)
    start = text.index("[") + 1
    line = 1 + text.count("\n", 0, start)
    while True:
        after = _after_entry(text, start)
        if after is None and len(text) - start < LONGEST_ENTRY and (more := stream.read(CHUNK)):
            text, start = text[start:] + more, 0
            continue
        if after is None:
            _parse(name, f"[{text[start:]}", line)  # It names the fault.
            raise Refused(f"{name}, line {line}: not valid JSON: the list ends with a comma.")
        yield _parse(name, text[start : after.start()], line)
        line += text.count("\n", start, after.end())
        start = after.end()
        if after[1] == "]":
            break
    if (text[start:] + stream.read()).strip():
        raise Refused(f"{name}, line {line}: not valid JSON: something follows the list.")


def _after_entry(text: str, start: int) -> re.Match[str] | None:
    """The comma or the bracket after the value that begins here, if all of it has been read."""
    first = _NOT_SPACE.search(text, start)
    try:
        return first and _AFTER_ENTRY.match(text, _DECODER.raw_decode(text, first.start())[1])
    except (ValueError, RecursionError):
        return None


def _parse(name: str, text: str, line: int, partial: bool = False) -> Json:
    if "\\u0000" in text and (nul := _ESCAPED_NUL.search(text)):
        line += text.count("\n", 0, nul.start())
        cause = "a value holds a NUL character (\\u0000), which cannot be stored. Remove it."
        raise Refused(f"{name}, line {line}: {cause}")
    # Joining files leaves each one's byte-order mark at the start of a line.
    text = text.lstrip("\ufeff").rstrip()
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        fault = error
    try:
        return _parse_leniently(text, partial)
    except (ValueError, TypeError):
        near = text[max(fault.pos - 20, 0) : fault.pos + 20].strip()
        where = f"{name}, line {line + fault.lineno - 1}"
        raise Refused(f"{where}: not valid JSON near {near!r}: {fault.msg}.") from fault


def _parse_leniently(text: str, partial: bool) -> Json:
    """Python and pandas write a missing number as NaN, which JSON forbids. It becomes null."""
    from pydantic_core import from_json

    return orjson.loads(orjson.dumps(from_json(text, allow_inf_nan=True, allow_partial=partial)))
