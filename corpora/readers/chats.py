"""Records as chats: each with a list of messages or a transcript, or each a message."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from corpora.asking import Question, listing, placed
from corpora.parts import AGENT, CUSTOMER
from corpora.readers import names
from corpora.readers.fields import Fields, Json, as_list, flattened, scalar
from corpora.readers.grouping import by_id, chat_id_column, no_chat_id
from corpora.readers.guessing import column_values, filled_down
from corpora.readers.layout import SAMPLE_ROWS, Ids, Layout, flat_fields, titles_of
from corpora.readers.messages import MessageColumns, fill_from_transcript, shared_fields
from corpora.readers.narratives import WholeTexts
from corpora.readers.nesting import message_lists
from corpora.readers.ordering import Chat, Order, Replies
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Record
from corpora.readers.tables import column_name
from corpora.readers.transcripts import read_transcript
from partwise.errors import Refused


def read_chats(
    records: Iterable[Record],
    titles: Mapping[str, str],
    origin: Origin,
    reading: Reading,
) -> list[RawText]:
    lists = _Lists(titles, origin, reading)
    chats: list[tuple[int, RawText]] = []
    rows: list[Record] = []
    for record in records:
        try:
            raw = lists.read(record)
        except Refused as error:
            is_placed = str(error).startswith(record.where)
            raise (error if is_placed else placed(error, record.where)) from None
        if raw:
            chats.append((record.row, raw))
        else:
            rows.append(record)
    if rows:
        chats += _Rows(rows, titles, origin, reading).chats()
    return [raw for _, raw in sorted(chats, key=lambda chat: chat[0])]


def _with_turns(metadata: Fields, turns: Sequence[Fields], position: str | None) -> Fields:
    """A conversation keeps each turn's number, so that labels can find their part by it."""
    for name in [position] if position else names.POSITION.best(metadata):
        metadata[name] = [turn.get(name) for turn in turns]
    return metadata


class _Lists:
    """Reads the records that hold a list of messages."""

    def __init__(self, titles: Mapping[str, str], origin: Origin, reading: Reading) -> None:
        self.titles, self.origin, self.reading = titles, origin, reading
        self.named = column_name(reading.options.text_column)
        self.layouts: dict[tuple[str, ...], tuple[MessageColumns, Order]] = {}
        self.id_columns: dict[tuple[str, ...], str | None] = {}
        self.ids = Ids([], None)

    def read(self, record: Record) -> RawText | None:
        lists = message_lists(record.fields)
        path = self._choose(lists, record.fields) if lists else None
        if path is None:
            return None
        listed = lists[path]
        fields = _without(record.fields, path)
        is_split = path == "parts" and all(isinstance(part, str) for part in listed)
        messages = self._as_fields(listed, fields) if not is_split else []
        self._show(fields, path, messages)
        raw = RawText(record.where, self.origin, self._take_id(fields), metadata=fields)
        if is_split:
            raw.parts = list(map(str, listed))
        if raw.parts is None:
            self._fill(raw, record, path, messages)
        elif self.reading.kind == "conversation":
            self._fill(raw, record, path, _exported_turns(raw.parts, fields))
        return raw

    def _choose(self, lists: dict[str, list[Json]], fields: Fields) -> str | None:
        is_message = bool(names.SPEAKER.among(flattened(fields)))
        for path in list(lists):
            is_split = path == "parts" and all(isinstance(part, str) for part in lists[path])
            # A message's content may be a list of pieces.
            is_content = is_message and (path in names.MESSAGE or path == self.named)
            if is_content and not is_split and not any(map(_has_speaker, lists[path][:3])):
                return None
        named = [path for path in lists if f"{self.named}.".startswith(f"{path}.")]
        if found := named or names.MESSAGES.among(lists):
            return None if not named and self.named in fields else found[0]
        texts = names.MESSAGE.among(fields) + names.TRANSCRIPT.among(fields) + [self.named]
        if any(isinstance(fields.get(name), str) for name in texts):
            return None
        nested = [path for path, listed in lists.items() if listed and isinstance(listed[0], dict)]
        found = [path for path in nested if any(map(_has_speaker, lists[path][:3]))] or nested
        found = found or [path for path in lists if path in texts]
        if len(found) > 1:
            cause = f"several lists could hold the messages: {listing(found)}."
            raise Question("text_column", f"{cause} Name one with --text-column.")
        return found[0] if found else None

    def _as_fields(self, listed: list[Json], fields: Fields) -> list[Fields]:
        messages: list[Fields] = []
        for number, message in enumerate(listed, 1):
            if isinstance(message, dict) and self._is_keyed_by_side(message):
                messages += [{"speaker": who, "text": words} for who, words in message.items()]
            elif isinstance(message, dict):
                messages.append(flat_fields(message))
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

    def _is_keyed_by_side(self, message: Fields) -> bool:
        """As in {"customer": "Hello?", "agent": "Yes?"}."""
        return all(self.reading.speakers.side(key) in (AGENT, CUSTOMER) for key in message)

    def _take_id(self, fields: Fields) -> str:
        flat = flat_fields(fields) if "." in self.reading.options.id_column else fields
        shape = tuple(flat)
        if shape not in self.id_columns:
            self.id_columns[shape] = Layout(titles_of([flat]), [], self.reading).text_id(text="")
        name = self.id_columns[shape]
        value = flat.get(name or "")
        fields.pop(name or "", None)
        return self.ids.read(value)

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
            chat = [row for thread in replies.threads(chat) for row in thread]
        turns = columns.fill(raw, chat)
        if self.reading.kind == "conversation" and turns:
            own = shared_fields(turns, without=[columns.text, columns.speaker, *raw.metadata])
            raw.metadata |= _with_turns(own, turns, position)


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


class _Rows:
    """Reads a file's other records, which are messages or transcripts."""

    def __init__(
        self,
        rows: list[Record],
        titles: Mapping[str, str],
        origin: Origin,
        reading: Reading,
    ) -> None:
        self.origin, self.reading, self.titles, self.written = origin, reading, titles, rows
        self.rows = rows
        if not titles:
            self.rows = [row._replace(fields=flat_fields(row.fields)) for row in rows]
        fields = [row.fields for row in self.rows]
        self.layout = Layout(titles or titles_of(fields), fields, reading)
        reading.show(self.layout.titles, self.layout.sample)
        try:
            self.columns = MessageColumns(self.layout)
        except Question as question:
            raise placed(question, rows[0].file) from None

    def chats(self) -> list[tuple[int, RawText]]:
        if self.columns.speaker is None and not self._are_messages():
            return self._transcripts()
        layout, columns = self.layout, self.columns
        taken = [columns.text, columns.speaker]
        replies = Replies.find(layout, self.rows)
        id_column, chats = self._grouped(replies, taken)
        layout.took("id_column", id_column)
        position = self._arrange(list(chats.values()), replies, [*taken, id_column])
        self._check_speakers(list(chats.values()), id_column)
        # A number has done its job once the rows are in order. A time says more.
        used = [*taken, id_column, None if position and position in names.TIME else position]
        read = []
        for key, chat in chats.items():
            first = min(chat, key=lambda row: row.row)
            raw = RawText(first.where, self.origin, key)
            turns = columns.fill(raw, chat) or [first.fields]
            raw.metadata = shared_fields(turns, without=used)
            if self.reading.kind == "conversation":
                raw.metadata = _with_turns(raw.metadata, turns, position)
            read.append((first.row, raw))
        return read

    def _are_messages(self) -> bool:
        """With no column of speakers: whether rows share a chat, and each is one message."""
        layout, options = self.layout, self.reading.options
        if options.text_per in ("file", "id") or names.REPLY.among(layout.titles):
            return True
        for text in column_values(layout.sample, self.columns.text):
            with suppress(Refused):
                if len(read_transcript(text, self.reading.speakers, self.reading.kind)) > 1:
                    return False
        named = layout.named("id_column")
        candidates = [named] if named else names.CHAT_ID.among(layout.titles)
        for name in candidates:
            ids = filled_down(column_values(layout.sample, name))
            if name != self.columns.text and len(set(ids)) < len(ids):
                return True
        return bool(layout.question("speaker_column", "", guess=True).guess)

    def _transcripts(self) -> list[tuple[int, RawText]]:
        texts = WholeTexts(self.written, self.titles, self.origin, self.reading)
        read = []
        for record in self.written:
            raw = texts.read(record)
            try:
                fill_from_transcript(raw, self.reading)
            except Refused as error:
                raise placed(error, record.where) from None
            read.append((record.row, raw))
        return read

    def _grouped(
        self,
        replies: Replies | None,
        taken: list[str | None],
    ) -> tuple[str | None, dict[str, Chat]]:
        file = self.rows[0].file
        if self.reading.options.text_per == "file":
            return None, {self.origin[1].rpartition(".")[0]: self.rows}
        try:
            column = chat_id_column(self.layout, self.rows, taken)
        except Question as question:
            raise placed(question, file) from None
        if replies and column in (None, replies.id_column):
            return None, {replies.key(thread[0]): thread for thread in replies.threads(self.rows)}
        if column is None:
            raise placed(no_chat_id(self.layout, self.rows), file)
        return column, by_id(self.layout, self.rows, column)

    def _arrange(
        self,
        chats: list[Chat],
        replies: Replies | None,
        taken: list[str | None],
    ) -> str | None:
        order = Order(self.layout, taken)
        if replies and not order.named and not order.is_as_written:
            for chat in chats:
                chat[:] = [row for thread in replies.threads(chat) for row in thread]
            # Replies are surer than clocks. Only where they branch does the time decide.
            order.arrange([chat for chat in chats if not replies.is_chain(chat)])
            return None
        position = order.arrange(chats)
        if position is None:
            order.check_others(chats)
        return position

    def _check_speakers(self, chats: list[Chat], id_column: str | None) -> None:
        """Grouping by the wrong column parts the speakers, and each chat would lose one side."""
        speaker = self.columns.speaker
        if id_column is None or len(chats) < 2:
            return
        if all(len(chat) == 1 for chat in chats):
            cause = "no two messages share an id."
        elif speaker and all(_has_one_value(chat, speaker) for chat in chats):
            if _has_one_value(self.rows, speaker):
                return
            cause = f"grouped by {self.layout.title(id_column)}, no chat has two speakers."
        else:
            return
        raise self.layout.question("id_column", f"{chats[0][0].file}: {cause}")


def _has_one_value(rows: Sequence[Record], name: str) -> bool:
    return all(row.fields.get(name) == rows[0].fields.get(name) for row in rows)
