"""Which field of a record holds what, by the names that people commonly use."""

from collections.abc import Collection
from typing import Any

import orjson

from corpora.cleaning import one_line
from corpora.dialogues import Message, Speakers
from corpora.options import ImportOptions
from corpora.readers.tables import column_name
from partwise.errors import Refused

# A chat's id comes before `id`, which may then number the messages.
CHAT_IDS = ("conversation_id", "dialogue_id", "dialog_id", "convo_id", "conv_id", "chat_id", "ticket_id", "session_id")
IDS = ("text_id", "id", "dream_id", "event_id", "story_id", "doc_id", "n", "no", "nr", "number")
TEXTS = ("text", "dream", "dream_text", "report", "narrative", "story", "event", "sentence", "content", "body")
CHAT_TEXTS = ("text", "message", "utterance", "content", "body", "transcript", "dialogue", "conversation", "chat")
MESSAGES = ("messages", "turns", "utterances", "original", "dialogue", "dialog", "conversation", "chat")
SPEAKERS = ("speaker", "role", "sender", "from", "author")
POSITIONS = ("turn", "turn_id", "turn_index", "turn_number", "message_index", "message_number", "position", "order")


class Names:
    def __init__(self, kind: str, options: ImportOptions) -> None:
        self.chat = chat = kind == "dialogue"
        self.ids = _named(options.id_column) or (CHAT_IDS + IDS if chat else IDS)
        self.texts = _named(options.text_column) or (CHAT_TEXTS if chat else TEXTS)
        self.speakers = _named(options.speaker_column) or SPEAKERS
        self.sides = Speakers(options.agent, options.customer, options.ignore_speaker)
        self.lists = _named(options.text_column) + (("parts", *MESSAGES) if chat else ("parts", "messages"))
        self.required = [tuple(dict.fromkeys(self.texts + self.lists)), *filter(None, [_named(options.id_column)])]
        self.optional = {*self.ids, *self.speakers}

    def text_field(self, fields: Collection[str]) -> str | None:
        if "text" in fields and "text" in self.texts:
            return "text"
        found = [name for name in self.texts if name in fields]
        if len(found) > 1:
            raise Refused(f"both {found[0]} and {found[1]} could hold the text. Name one with the option text-column.")
        return found[0] if found else None

    def list_field(self, fields: dict[str, Any]) -> tuple[str, list[Any]] | None:
        for name in self.lists:
            if name in fields and (listed := as_list(fields[name], name in ("parts", "messages"))) is not None:
                return name, listed
        return None

    def message(self, value: Any, number: int) -> Message:
        """From {"speaker", "text"} or a [speaker, text] pair."""
        if isinstance(value, dict):
            fields = {column_name(key): each for key, each in value.items()}
            speaker, text = first(fields, self.speakers), first(fields, self.texts + CHAT_TEXTS)
            if speaker and text:
                return scalar(fields[speaker], "a speaker"), scalar(fields[text], "a message")
        elif isinstance(value, list) and len(value) == 2:
            return scalar(value[0], "a speaker"), scalar(value[1], "a message")
        raise Refused(f'message {number} must look like {{"speaker": "agent", "text": "Hello"}}, not {value!s:.80}.')


def _named(column: str) -> tuple[str, ...]:
    return (column_name(column),) if column else ()


def first(fields: Collection[str], names: tuple[str, ...]) -> str | None:
    for name in names:
        if name in fields:
            return name
    return None


def as_list(value: Any, expected: bool) -> list[Any] | None:
    """A list, or in a table a cell that holds one as JSON."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError as error:
            if expected:
                raise Refused(f'{value[:40]!r} is not a JSON list, such as ["One.", "Two."]: {error.msg}.') from error
    return value if isinstance(value, list) else None


def scalar(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise Refused(f"{what} must be a string, not {'a list' if isinstance(value, list) else 'an object'}.")
    return "" if value is None else orjson.dumps(value).decode()


def identifier(value: Any) -> str:
    if isinstance(value, float):
        if abs(value) > 2**53:
            raise Refused(f"the id {value} is too long for a number. Put it in quotation marks.")
        value = int(value) if value.is_integer() else value
    return one_line(scalar(value, "an id"))
