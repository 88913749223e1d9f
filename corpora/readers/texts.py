"""Files to raw texts: what each file says, before anything is cleaned or split."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from corpora.cleaning import one_line
from corpora.dialogues import Message
from corpora.options import ImportOptions
from corpora.readers.fields import POSITIONS, Names, first, identifier, scalar
from corpora.readers.files import Source, load, name_of, read_text
from corpora.readers.folders import is_collection, members
from corpora.readers.records import Record, read_records
from corpora.readers.tables import column_name
from partwise.errors import Refused


@dataclass(slots=True)
class RawText:
    """One of `text`, `parts` and `messages` is given."""

    where: str
    # Ids need only be distinct within one origin: a table, or the .txt files of a folder. The number tells apart
    # two files of the same name.
    origin: tuple[int, str]
    id: str
    text: str | None = None
    parts: list[str] | None = None
    messages: list[Message] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


def read_texts(
    files: Iterable[Path | str | Source], kind: str, options: ImportOptions, notices: list[str]
) -> Iterator[RawText]:
    names = Names(kind, options)
    distinct = {file if isinstance(file, Source) else os.path.realpath(file): file for file in files}
    for number, file in enumerate(distinct.values()):
        name = name_of(file)
        for inner, source in members(file, notices) if is_collection(file) else [(name, load(file))]:
            text = read_text(source, options.encoding) if source.suffix == ".txt" else None
            if text is None or _is_table(text, names):
                records = read_records(
                    source, names.required, optional=names.optional, encoding=options.encoding, sheet=options.sheet
                )
                yield from _from_records(records, (number, inner), names)
            elif text.strip() or is_collection(file):
                yield RawText(source.name, (number, name), one_line(inner[: -len(".txt")]), text)
            else:
                raise Refused(f"{source.name} is empty.")


def stem(name: str) -> str:
    return one_line(PurePosixPath(name).stem)[:50]


def _is_table(text: str, names: Names) -> bool:
    """Spreadsheets save tab-separated tables as .txt."""
    for line in text[:2000].splitlines()[:5]:
        titles = {column_name(cell.strip('"')) for cell in line.split("\t")}
        if len(titles) > 1 and not titles.isdisjoint(names.texts):
            return True
    return False


def _from_records(records: Iterator[Record], origin: tuple[int, str], names: Names) -> Iterator[RawText]:
    # Rows that are one message, or one part, of a text. They need not be next to each other.
    groups: dict[str, list[RawText]] = {}
    last_id = ""
    for record in records:
        try:
            raw = _from_record(record, origin, names)
        except Refused as error:
            raise record.refusal(str(error)) from error
        if raw.text is not None and names.chat and first(raw.metadata, names.speakers):
            last_id = raw.id or last_id  # People write a chat's id on its first row only.
            if not last_id:
                raise record.refusal("the message has no id that says which chat it is in. Name one with id-column.")
            groups.setdefault(last_id, []).append(raw)
        elif raw.text is not None and raw.id and not names.chat and str(raw.metadata.get("part")).isdecimal():
            groups.setdefault(raw.id, []).append(raw)
        else:
            yield raw
    if names.chat or any(len(rows) > 1 for rows in groups.values()):
        if len(groups) > 1 and all(len(rows) == 1 for rows in groups.values()):
            raise Refused(f"{origin[1]}: no two messages share an id. Name the column of the chat's id with id-column.")
        yield from (_joined(rows, names) for rows in groups.values())
    else:
        yield from (rows[0] for rows in groups.values())


def _from_record(record: Record, origin: tuple[int, str], names: Names) -> RawText:
    fields = record.fields
    id_field = first(fields, names.ids)
    raw = RawText(record.where, origin, identifier(fields.pop(id_field)) if id_field else "", metadata=fields)
    if found := names.list_field(fields):
        name, listed = found
        del fields[name]
        if name != "messages" and all(isinstance(each, str) for each in listed):
            raw.parts = listed
        elif not names.chat:
            raise Refused(f"{name} is not a list of strings. If these are chats, import them with the kind dialogue.")
        else:
            raw.messages = [names.message(each, number) for number, each in enumerate(listed, 1)]
    elif text_field := names.text_field(fields):
        raw.text = scalar(fields.pop(text_field), text_field)
    else:
        raise Refused(f"{first(fields, names.lists)} must be a list.")
    return raw


def _joined(rows: list[RawText], names: Names) -> RawText:
    head = rows[0]
    position = first(head.metadata, POSITIONS if names.chat else ("part",))
    if position and all(str(row.metadata.get(position)).isdecimal() for row in rows):
        rows = sorted(rows, key=lambda row: float(row.metadata[position]))
    text = RawText(head.where, head.origin, head.id)
    if names.chat:
        text.messages = [(_speaker(row, names), row.text or "") for row in rows]
    elif len({float(row.metadata.pop("part")) for row in rows}) == len(rows):
        text.parts = [row.text or "" for row in rows]
    else:
        raise Refused(f"{head.where}: the text {head.id} has two rows with the same part number.")
    # A value that the rows agree on describes the text. Otherwise each row's value is kept.
    for name in dict.fromkeys(name for row in rows for name in row.metadata if name != position):
        values = [row.metadata.get(name) for row in rows]
        given = [value for value in values if value not in (None, "")] or values
        text.metadata[name] = given[0] if given.count(given[0]) == len(given) else values
    return text


def _speaker(row: RawText, names: Names) -> str:
    try:
        speaker = scalar(row.metadata.pop(first(row.metadata, names.speakers) or ""), "a speaker")
        if row.text:
            names.sides.side(speaker)  # Checked here, where an error can still name the message's own row.
        return speaker
    except Refused as error:
        raise Refused(f"{row.where}: {error}") from error
