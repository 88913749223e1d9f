"""Files to raw texts: what each file says, before anything is split."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from corpora.asking import Question, listing, placed
from corpora.cleaning import one_line
from corpora.options import ImportOptions
from corpora.readers import names
from corpora.readers.chats import read_chats
from corpora.readers.disk import Spool, is_large
from corpora.readers.documents import read_document
from corpora.readers.fields import Json
from corpora.readers.files import File, Source, load, name_of, text_stream
from corpora.readers.folders import is_collection, members
from corpora.readers.headers import extra_header_rows
from corpora.readers.heads import HEAD_BYTES, load_head
from corpora.readers.layout import SAMPLE_ROWS
from corpora.readers.messages import MESSAGES_DROPPED, fill_from_transcript
from corpora.readers.narratives import read_narratives
from corpora.readers.nesting import as_record, records_of
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import JSON, Record, as_records, check_format, named_fields, read_grid
from corpora.readers.sides import settle_speakers
from corpora.readers.tables import FAMILIAR, TEXT, UNKNOWN, Columns, Row, column_name, under_header
from corpora.speakers import Census
from partwise.errors import Refused
from partwise.progress import Progress, quietly

# A preview reads no more files than this, and stops sooner once it has HEAD_BYTES.
PREVIEW_FILES = 50
REPORT_EVERY = 500
# The characters that tell what a .txt file holds.
_BEGINNING = 20_000
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_SEPARATOR = re.compile("[,;|]")
_RULE = re.compile(r"\n\s*[-=_*#]{3,}\s*\n")
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_texts(
    files: Iterable[File],
    kind: str,
    options: ImportOptions,
    notices: list[str],
) -> Iterator[RawText]:
    reading = Reading(kind, options)
    yield from read(files, reading)
    notices += reading.all_notices()


def read(files: Iterable[File], reading: Reading) -> Iterator[RawText]:
    """Chats come only once all are read, since any of them may have an unknown speaker."""
    return read_all(files, reading).texts if reading.is_chat else _texts(files, reading)


class AllRead(NamedTuple):
    total: int
    texts: Iterator[RawText]


def read_all(files: Iterable[File], reading: Reading, progress: Progress = quietly) -> AllRead:
    texts, census = Spool[RawText](), Census()
    for count, raw in enumerate(_texts(files, reading), 1):
        census.add(raw.where, raw.messages or [])
        texts.append(raw, to_disk=is_large(reading.size))
        if count % REPORT_EVERY == 0:
            progress(0, count, "Reading")
    if not reading.is_chat:
        return AllRead(len(texts), iter(texts))
    if reading.options.drop_messages and not reading.counts[MESSAGES_DROPPED]:
        reading.notices.append("No message matches --drop-messages.")
    return AllRead(len(texts), _with_sides(texts, settle_speakers(census, reading)))


def _with_sides(chats: Iterable[RawText], sides: Mapping[str, str]) -> Iterator[RawText]:
    for raw in chats:
        raw.sides = sides
        yield raw


def stem(name: str) -> str:
    return one_line(PurePosixPath(name).stem)[:50]


def _texts(files: Iterable[File], reading: Reading) -> Iterator[RawText]:
    for count, (number, file, inner, source) in enumerate(_sources(files, reading)):
        if reading.heads_only and (reading.size >= HEAD_BYTES or count >= PREVIEW_FILES):
            return
        reading.size += source.size
        text = _plain_text(source, reading)
        if text is None:
            yield from _from_records(source, (number, inner), reading)
            continue
        if not text.strip() and not is_collection(file):
            raise Refused(f"{source.name} is empty.")
        key = one_line(inner[: -len(".txt")])
        whole = RawText(source.name, (number, name_of(file)), key, text)
        yield from _from_plain_text(whole, source.partial, reading)


def _sources(files: Iterable[File], reading: Reading) -> Iterator[tuple[int, File, str, Source]]:
    """Each file to read: the number of the one that was named, that one, and the path in it."""
    distinct: dict[File, File] = {}
    for file in files:
        distinct[file if isinstance(file, Source) else os.path.realpath(file)] = file
    for number, file in enumerate(distinct.values()):
        if is_collection(file):
            for inner, source in members(file, reading.notices, reading.heads_only):
                yield number, file, inner, source
        else:
            yield number, file, name_of(file), load_head(file) if reading.heads_only else load(file)


def _plain_text(source: Source, reading: Reading) -> str | None:
    """The content of a .txt file, unless that is a table or JSON."""
    if source.suffix != ".txt":
        return None
    options = reading.options
    stream = text_stream(source, options.encoding)
    beginning = stream.read(_BEGINNING)
    is_plain = options.text_per in ("file", "line", "paragraph") and not options.text_column
    if not is_plain and (_JSON_START.match(beginning) or _is_table(beginning, reading)):
        return None
    return beginning + stream.read()


def _is_table(text: str, reading: Reading) -> bool:
    """Spreadsheets save tables as .txt, mostly with tabs."""
    lines = [line for line in text.split("\n")[:10] if line.strip()]
    for line in lines[:5]:
        for separator in "\t;,":
            is_prose = separator != "\t" and line.count(" ") > 2 * line.count(separator) + 2
            if separator not in line or is_prose:
                continue
            cells = [cell.strip().strip('"') for cell in line.split(separator)]
            weights = [_weight(column_name(cell), reading) for cell in cells]
            is_header = separator == "\t" or FAMILIAR in weights or reading.options.text_column
            if TEXT in weights and is_header:
                return True
    # With names of its own. A tab that indents a line, or follows "Agent:", parts no cells.
    tabs = {line.strip().replace(":\t", "").count("\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and tabs != {0}


def _from_plain_text(whole: RawText, is_cut: bool, reading: Reading) -> Iterator[RawText]:
    reading.findings.has_plain_text = True
    text, per = whole.text or "", reading.options.text_per
    texts = [whole]
    if per in ("line", "paragraph"):
        between = _RULE if _RULE.search(text) else _BLANK_LINE
        pieces = text.split("\n") if per == "line" else between.split(text)
        numbered = [(at, piece) for at, piece in enumerate(pieces, 1) if piece.strip()]
        texts = []
        for number, (at, piece) in enumerate(numbered[:-1] if is_cut else numbered, 1):
            where = f"{whole.where}, {per} {at}"
            texts.append(RawText(where, whole.origin, f"{whole.id}-{number}", piece))
    elif not per and reading.is_chat and _RULE.search(text.strip()):
        cause = f"{whole.where} has a line of dashes or the like, which may part several chats."
        remedy = "If it does, give --text-per paragraph, and if not, --text-per file."
        raise Question("text_per", f"{cause} {remedy}", {"text_per": "paragraph"})
    elif not per and not reading.is_chat and text.strip().count("\n") > 1:
        remedy = "For a text of each line or paragraph, give --text-per line or paragraph."
        reading.counts[f"Read # .txt file(s) of several lines as one text each. {remedy}"] += 1
    for raw in texts:
        if reading.is_chat:
            try:
                fill_from_transcript(raw, reading)
            except Refused as error:
                raise placed(error, raw.where) from None
        yield raw


def _from_records(source: Source, origin: Origin, reading: Reading) -> Iterable[RawText]:
    check_format(source)
    titles: Mapping[str, str] = {}
    if source.suffix in JSON or _is_json(source, reading):
        records = _json_records(source, reading)
    else:
        titles, records = _table_records(source, reading)
    if not reading.is_chat:
        return read_narratives(records, titles, origin, reading)
    chats = read_chats(records, titles, origin, reading, source.size)
    if not source.partial:
        return chats
    # The last chat of a file's beginning may have more messages further on.
    first = list(chats)
    return first[:-1] or first


def _is_json(source: Source, reading: Reading) -> bool:
    if source.suffix != ".txt":
        return False
    return bool(_JSON_START.match(text_stream(source, reading.options.encoding).read(_BEGINNING)))


def _weight(name: str, reading: Reading) -> int:
    options = reading.options
    if options.text_column and name == column_name(options.text_column):
        return TEXT
    if _SEPARATOR.search(name):  # Several titles, seen through the wrong separator.
        return UNKNOWN
    if options.text_column and names.bare(name) == names.bare(options.text_column):
        return TEXT
    if name and name in map(column_name, (options.id_column, options.speaker_column)):
        return FAMILIAR
    return names.weight(name, reading.is_chat) if len(name) < 60 else UNKNOWN


def _table_records(source: Source, reading: Reading) -> tuple[dict[str, str], Iterator[Record]]:
    options = reading.options
    named = [column_name(options.id_column), column_name(options.speaker_column)]
    # Two columns of one of these names would be a choice that nobody made.
    single = {"id", "text_id", "conversation_id", "speaker", *filter(None, named)}
    columns = Columns((), single, partial(_weight, reading=reading))
    grid = read_grid(source, columns, options.encoding, options.sheet, options.quotes)
    table = under_header(source.name, grid, columns, has_header=options.header_rows != 0)
    records = as_records(source.name, "row", table.rows)
    if options.header_rows is not None:
        extra = max(options.header_rows - 1, 0)
        first = list(islice(records, min(extra, SAMPLE_ROWS) + 1))
    else:
        first = list(islice(records, 20))
        try:
            extra = extra_header_rows(first, table.titles)
        except Question:
            reading.show(table.titles, [record.fields for record in first])
            raise
        if extra:
            rows = listing(str(record.row) for record in first[:extra])
            remedy = "To read them as texts, give --header-rows 1."
            reading.notices.append(f"Took row(s) {rows} of {source.name} as its header. {remedy}")
    if len(first) <= extra:
        raise Refused(f"{source.name} has no rows of data.")
    return table.titles, chain(first[extra:], records)


def _json_records(source: Source, reading: Reading) -> Iterator[Record]:
    lines, document, unit = read_document(source, reading.options.encoding)
    if lines is not None:
        return as_records(source.name, unit, _json_rows(f"{source.name}, {unit}", lines, reading))
    try:
        listed = records_of(document, reading)
    except Question as question:
        raise placed(question, source.name) from None
    if source.partial and len(listed) > 1:
        listed.pop()
    rows = _json_rows(f"{source.name}, record", enumerate(listed, 1), reading)
    return as_records(source.name, "record", rows)


def _json_rows(place: str, values: Iterable[tuple[int, Json]], reading: Reading) -> Iterator[Row]:
    columns = Columns(())
    for number, value in values:
        try:
            yield number, named_fields(as_record(value, reading), columns)
        except Refused as error:
            raise placed(error, f"{place} {number}") from None
