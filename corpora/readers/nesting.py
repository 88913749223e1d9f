"""Finding lists in nested JSON: the records of a file, and the messages of a record."""

from collections.abc import Iterator

from corpora.asking import Question, listing
from corpora.readers import names
from corpora.readers.fields import Fields, Json, as_list, flattened
from corpora.readers.reading import Reading
from corpora.readers.tables import FAMILIAR, TEXT, column_name

_WRAPPERS = names.Role("data|rows|records|items|results|train|test|dev|val|valid|validation")
_DEEPEST = 4


def records_of(document: Json, reading: Reading) -> list[Json]:
    """A JSON file's records, whether in a list, under their ids, in columns or in a wrapper."""
    if reading.options.records:
        document = _at_path(document, reading.options.records)
    if not isinstance(document, dict):
        return _under_titles(document, reading) if isinstance(document, list) else [document]
    if not reading.options.records and _is_one_text(document, reading):
        return [document]
    lists = dict(_collections(document, "", reading))
    likely = {path: found for path, found in lists.items() if _has_words(found[0], reading)}
    lists = likely or lists
    # Lists of the same form, such as "train" and "test", are one corpus.
    if len({_form(found[0]) for found in lists.values()}) > 1:
        cause = f"several lists could hold the texts: {listing(lists)}."
        raise Question("records", f"{cause} Name one with --records.")
    records: list[Json] = []
    for found in lists.values():
        records += _under_titles(found, reading)
    return records or [document]


def _under_titles(listed: list[Json], reading: Reading) -> list[Json]:
    """A table may be a list of rows, with the titles in the first."""
    titles = listed[0] if listed else None
    if not isinstance(titles, list) or not all(isinstance(title, str) for title in titles):
        return listed
    weights = {names.weight(str(title)[:60], reading.is_chat) for title in titles}
    is_named = column_name(reading.options.text_column) in map(column_name, map(str, titles))
    has_titles = {TEXT, FAMILIAR} <= weights or (bool(reading.options.text_column) and is_named)
    if not has_titles or not all(isinstance(row, list) for row in listed):
        return listed
    return _in_columns({"columns": titles, "data": listed[1:]}, reading)


def _at_path(document: Json, path: str) -> Json:
    """A key may hold a dot itself."""
    if isinstance(document, dict):
        for key, value in document.items():
            if column_name(key) == column_name(path):
                return value
            if column_name(path).startswith(f"{column_name(key)}."):
                return _at_path(value, path[len(key) + 1 :])
    found = listing(document) if isinstance(document, dict) else ""
    message = f"there is nothing at {path}. Found: {found or 'no names'}. Correct --records."
    raise Question("records", message)


def _collections(value: Json, path: str, reading: Reading) -> Iterator[tuple[str, list[Json]]]:
    if isinstance(value, list):
        is_strings = path.rpartition(".")[2] in ("texts", "dreams", "stories", "data")
        if value and (isinstance(value[0], dict | list) or is_strings):
            yield path, value
    elif isinstance(value, dict) and value and path.count(".") < _DEEPEST:
        if records := _in_columns(value, reading) or _under_ids(value, path, reading):
            yield path, records
            return
        for key, inner in value.items():
            yield from _collections(inner, f"{path}.{key}" if path else key, reading)


def _form(record: Json) -> tuple[str, ...]:
    if not isinstance(record, dict):
        return (type(record).__name__,)
    return tuple(sorted(_text_names(record))) or tuple(record)


def _text_names(record: Fields) -> list[str]:
    roles = (names.STORY, names.MESSAGE, names.TRANSCRIPT, names.MESSAGES)
    return [name for name in flattened(record) if any(name in role for role in roles)]


def _has_words(record: Json, reading: Reading) -> bool:
    if not isinstance(record, dict):
        return True
    named = column_name(reading.options.text_column).partition(".")[0]
    return named in map(column_name, record) or bool(_text_names(record))


def _is_one_text(document: Fields, reading: Reading) -> bool:
    fields = {column_name(key): value for key, value in document.items()}
    named = column_name(reading.options.text_column)
    for name, value in flattened(fields).items():
        is_text = column_name(name) == named or name in names.STORY or name in names.TRANSCRIPT
        if is_text and not isinstance(value, list | dict):
            return True
    if not reading.is_chat:
        return any(isinstance(fields.get(name), list) for name in ("parts", "messages"))
    for name in (named, named.rpartition(".")[0], *names.MESSAGES.among(fields)):
        if _is_one_chat(fields.get(name)):
            return True
    has_id = any(isinstance(fields[name], str | int) for name in names.CHAT_ID.among(fields))
    return has_id and bool(message_lists(fields))


def _is_one_chat(value: Json) -> bool:
    """Whether these are messages, and not chats, nor the rows of several chats."""
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    if isinstance(first, list):
        return len(first) == 2 and isinstance(first[0], str) and len(first[0].split()) < 4
    if not isinstance(first, dict):
        return True
    chat_ids = [name for name in names.CHAT_ID.among(first) if name not in names.MESSAGE_ID]
    if chat_ids or names.MESSAGES.among(name for name in first if name != "parts"):
        return False
    return not names.TRANSCRIPT.among(first) or bool(names.SPEAKER.among(first))


def _in_columns(document: Fields, reading: Reading) -> list[Json]:
    """As pandas and R write a table: a list or an object for each column, or titles and rows."""
    titles, rows = document.get("columns"), document.get("data")
    if isinstance(titles, list) and isinstance(rows, list):
        listed = [row for row in rows if isinstance(row, list)]
        return [dict(zip(map(str, titles), row, strict=False)) for row in listed]
    named = column_name(reading.options.text_column)
    texts = [key for key in document if column_name(key) == named or key in names.STORY]
    texts += names.MESSAGE.among(document) if reading.is_chat else []
    if not texts:
        return []
    cells = document[texts[0]]
    if isinstance(cells, dict) and not all(key.isdigit() for key in cells):
        return []
    return _zipped(document)


def _zipped(columns: Fields) -> list[Json]:
    """Rows, from columns of equal length."""
    lists = []
    for cells in columns.values():
        if not isinstance(cells, list | dict):
            return []
        lists.append(list(cells.values()) if isinstance(cells, dict) else cells)
    if len(set(map(len, lists))) != 1:
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _under_ids(document: Fields, path: str, reading: Reading) -> list[Json]:
    """An object whose keys are the texts' ids."""
    values = list(document.values())
    first_key = next(iter(document))
    if len(set(map(type, values))) > 1 or first_key in _WRAPPERS:
        return []
    is_numbered = any(map(str.isdigit, first_key))
    first = values[0]
    if isinstance(first, dict):
        has_list = reading.is_chat and bool(message_lists(first))
        fits = _is_one_text(first, reading) or (is_numbered and (len(values) > 1 or has_list))
    elif isinstance(first, list):
        are_chats = reading.is_chat and all(map(_is_one_chat, values[:20]))
        is_chats = are_chats and (is_numbered or len(values) > 1)
        fits = is_chats or (is_numbered and all(isinstance(part, str) for part in first))
    else:
        fits = isinstance(first, str) and is_numbered
    if not fits:
        return []
    records: list[Json] = []
    for key, value in document.items():
        fields = as_record(value, reading)
        if isinstance(fields, dict) and "id" not in map(column_name, fields):
            fields = {"id": key, **fields}
        records.append(fields)
    return records


def as_record(value: Json, reading: Reading) -> Json:
    """A bare string is a text, and a bare list its messages or its parts."""
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, list):
        return {"messages" if reading.is_chat else "parts": value}
    return value


def message_lists(fields: Fields, prefix: str = "") -> dict[str, list[Json]]:
    """The record's lists that could be a chat's messages, by their paths."""
    found: dict[str, list[Json]] = {}
    for key, value in fields.items():
        if isinstance(value, str) and not value.startswith("["):
            continue
        path = prefix + column_name(key)
        listed = as_list(value, expected=path in ("parts", "messages") and _is_bracketed(value))
        if isinstance(value, dict) and value:
            listed = _listed_object(value)
            if listed is None and prefix.count(".") < 2:
                found |= message_lists(value, f"{path}.")
        if listed is not None:
            found[path] = listed
    return found


def _is_bracketed(value: Json) -> bool:
    """A cell that is meant as a list, and not a transcript from "[10:15]" to "[image]"."""
    return isinstance(value, str) and not value[1:2].isalnum()


def _listed_object(value: Fields) -> list[Json] | None:
    """Messages under their ids, or a list of speakers beside a list of words."""
    if any(isinstance(value[name], list) for name in names.MESSAGE.among(value)):
        return (_zipped(value) or None) if len(value) > 1 else None
    messages = list(value.values())
    is_keyed = any(map(str.isdigit, "".join(value)))
    return messages if is_keyed and all(isinstance(each, dict) for each in messages) else None
