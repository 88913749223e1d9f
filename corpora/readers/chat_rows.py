"""Records that are each a message, or each a transcript."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from corpora.asking import Question, placed
from corpora.readers import names
from corpora.readers.grouping import by_id, chat_id_column, no_chat_id
from corpora.readers.guessing import column_values, filled_down
from corpora.readers.layout import Layout, flat_fields, titles_of
from corpora.readers.messages import MessageColumns, fill_from_transcript, shared_fields, with_turns
from corpora.readers.narratives import WholeTexts
from corpora.readers.ordering import Chat, Order
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Record
from corpora.readers.replies import Replies
from corpora.readers.transcripts import read_transcript
from partwise.errors import Refused


class ChatRows:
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
        used = [*taken, id_column]
        # A number has done its job once the rows are in order. A time says more.
        if position and position not in names.TIME:
            used.append(position)
        read = []
        for key, chat in chats.items():
            first = min(chat, key=lambda row: row.row)
            raw = RawText(first.where, self.origin, key)
            turns = columns.fill(raw, chat) or [first.fields]
            raw.metadata = shared_fields(turns, without=used)
            if self.reading.kind == "conversation":
                raw.metadata = with_turns(raw.metadata, turns, position)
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
                chat[:] = replies.in_order(chat)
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
