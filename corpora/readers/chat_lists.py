"""Records that each hold a chat as a list of messages."""

from collections.abc import Mapping

from corpora.asking import Question, listing
from corpora.parts import AGENT, CUSTOMER
from corpora.readers import names
from corpora.readers.fields import Fields, Json, as_list, flattened, scalar
from corpora.readers.layout import SAMPLE_ROWS, Ids, Layout, flat_fields, titles_of
from corpora.readers.messages import MessageColumns, shared_fields, with_turns
from corpora.readers.nesting import message_lists
from corpora.readers.ordering import Order
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Record
from corpora.readers.replies import Replies
from corpora.readers.tables import column_name
from partwise.errors import Refused


class ChatLists:
    def __init__(self, titles: Mapping[str, str], origin: Origin, reading: Reading) -> None:
        self.titles, self.origin, self.reading = titles, origin, reading
        self.named = column_name(reading.options.text_column)
        self.layouts: dict[tuple[str, ...], tuple[MessageColumns, Order]] = {}
        self.id_columns: dict[tuple[str, ...], str | None] = {}
        self.ids = Ids([], None)
        self.checked_shapes: set[tuple[str, ...]] = set()
        # Those of messages that can be taken as they are.
        self.plain_keys: set[tuple[str, ...]] = set()

    def read(self, record: Record) -> RawText | None:
        lists = message_lists(record.fields)
        path = self._choose(lists, record.fields) if lists else None
        if path is None:
            return None
        listed = lists[path]
        fields = _without(record.fields, path)
        is_split = _is_split(path, listed)
        messages = [] if is_split else self._as_fields(listed, fields)
        self._show(fields, path, messages)
        raw = RawText(record.where, self.origin, self._take_id(fields), metadata=fields)
        self._notice_opening(fields)
        if is_split:
            raw.parts = list(map(str, listed))
        if raw.parts is None:
            self._fill(raw, record, path, messages)
        elif self.reading.kind == "conversation":
            self._fill(raw, record, path, _exported_turns(raw.parts, fields))
        return raw

    def _choose(self, lists: dict[str, list[Json]], fields: Fields) -> str | None:
        """The path of the messages. None if the record is itself a message, or a transcript."""
        if self._has_pieces(lists, fields):
            return None
        for path in lists:
            if f"{self.named}.".startswith(f"{path}."):
                return path
        if common := names.MESSAGES.among(lists):
            return None if self.named in fields else common[0]
        texts = [*names.MESSAGE.among(fields), *names.TRANSCRIPT.among(fields), self.named]
        if any(isinstance(fields.get(name), str) for name in texts):
            return None
        nested = [path for path, listed in lists.items() if listed and isinstance(listed[0], dict)]
        spoken = [path for path in nested if _has_speakers(lists[path])]
        found = spoken or nested or [path for path in lists if path in texts]
        if len(found) > 1:
            cause = f"several lists could hold the messages: {listing(found)}."
            raise Question("text_column", f"{cause} Name one with --text-column.")
        return found[0] if found else None

    def _has_pieces(self, lists: dict[str, list[Json]], fields: Fields) -> bool:
        """Whether the record is a message whose content is a list of pieces."""
        for path, listed in lists.items():
            is_content = path in names.MESSAGE or path == self.named
            if is_content and not _is_split(path, listed) and not _has_speakers(listed):
                return _has_speaker(fields)
        return False

    def _as_fields(self, listed: list[Json], fields: Fields) -> list[Fields]:
        messages: list[Fields] = []
        for number, message in enumerate(listed, 1):
            if isinstance(message, dict):
                messages += self._from_object(message)
            elif isinstance(message, list) and len(message) == 2:
                messages.append({"speaker": message[0], "text": message[1]})
            elif isinstance(message, str):
                messages.append({"text": message})
            else:
                form = '{"speaker": "agent", "text": "Hello"}'
                raise Refused(f"message {number} must look like {form}, not {message!s:.80}.")
        # The speakers may be a list of their own, beside a list of strings.
        for name in (column_name(self.reading.options.speaker_column), "speakers", "roles"):
            beside = as_list(fields.get(name), expected=False)
            if beside and len(beside) == len(messages) and isinstance(listed[0], str):
                del fields[name]
                key = name if self.reading.options.speaker_column else "speaker"
                return [{key: who} | each for who, each in zip(beside, messages, strict=True)]
        return messages

    def _from_object(self, message: Fields) -> list[Fields]:
        keys = tuple(message)
        if keys in self.plain_keys and dict not in map(type, message.values()):
            return [message]
        if all(self.reading.speakers.side(key) in (AGENT, CUSTOMER) for key in keys):
            # As in {"customer": "Hello?", "agent": "Yes?"}.
            return [{"speaker": who, "text": words} for who, words in message.items()]
        flat = flat_fields(message)
        if tuple(flat) == keys:
            self.plain_keys.add(keys)
        return [flat]

    def _take_id(self, fields: Fields) -> str:
        flat = flat_fields(fields) if "." in self.reading.options.id_column else fields
        shape = tuple(flat)
        if shape not in self.id_columns:
            self.id_columns[shape] = Layout(titles_of([flat]), [], self.reading).text_id(text="")
        name = self.id_columns[shape]
        value = flat.get(name or "")
        fields.pop(name or "", None)
        return self.ids.read(value)

    def _notice_opening(self, fields: Fields) -> None:
        for name, value in flattened(fields).items():
            if value and name in names.OPENING:
                cause = f"# chat(s) have words in {name}, outside their list of messages."
                self.reading.counts[f"{cause} Those are metadata, which no annotator sees."] += 1

    def _show(self, fields: Fields, path: str, messages: list[Fields]) -> None:
        if self.reading.findings.titles:
            return
        rows = []
        for message in messages[:SAMPLE_ROWS] or [{}]:
            inner = {f"{path}.{name}": value for name, value in message.items()}
            rows.append(flat_fields(fields) | inner)
        titles = {name: self.titles.get(name, name) for name in titles_of(rows)}
        self.reading.show(titles, rows)

    def _fill(self, raw: RawText, record: Record, path: str, messages: list[Fields]) -> None:
        if not messages:
            raw.messages = []
            return
        titles = titles_of(messages)
        shape = (path, *titles)
        if shape not in self.layouts:
            layout = Layout(titles, messages, self.reading, within=path)
            columns = MessageColumns(layout)
            self.layouts[shape] = columns, Order(layout, [columns.text, columns.speaker])
        columns, order = self.layouts[shape]
        chat = [Record(record.file, record.unit, record.row, message) for message in messages]
        position = order.arrange([chat])
        if position is None and order.has_replies and (replies := Replies.find(order.layout, chat)):
            chat = replies.in_order(chat)
        elif position is None and len(chat) > 2 and shape not in self.checked_shapes:
            # Only once: in some chat of a long file, even labels or ratings seem to count.
            self.checked_shapes.add(shape)
            order.check_others([chat])
        turns = columns.fill(raw, chat)
        if self.reading.kind == "conversation" and turns:
            own = shared_fields(turns, without=[columns.text, columns.speaker, *raw.metadata])
            raw.metadata |= with_turns(own, turns, position)


def _is_split(path: str, listed: list[Json]) -> bool:
    return path == "parts" and all(isinstance(part, str) for part in listed)


def _has_speakers(messages: list[Json]) -> bool:
    return any(map(_has_speaker, messages[:3]))


def _has_speaker(message: Json) -> bool:
    if isinstance(message, dict):
        return bool(names.SPEAKER.among(flattened(message)))
    return isinstance(message, list)


def _without(fields: Fields, path: str) -> Fields:
    if path in fields:
        return {name: value for name, value in fields.items() if name != path}
    flat = flat_fields(fields)
    return {name: value for name, value in flat.items() if not f"{name}.".startswith(f"{path}.")}


def _exported_turns(parts: list[str], fields: Fields) -> list[Fields]:
    """`export_texts` writes "Name: words", and the names once more, since one may hold a colon."""
    speakers = as_list(fields.get("speakers"), expected=False)
    if speakers is None or len(speakers) != len(parts):
        return [{"text": part} for part in parts]
    del fields["speakers"]
    turns: list[Fields] = []
    for speaker, part in zip(speakers, parts, strict=True):
        label = f"{scalar(speaker, 'a speaker')}: "
        words = part[len(label) :] if part.lower().startswith(label.lower()) else part
        turns.append({"speaker": speaker, "text": words})
    return turns
