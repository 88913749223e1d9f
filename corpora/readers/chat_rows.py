"""Records that are each a message, or each a transcript."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from operator import attrgetter, itemgetter

from corpora.asking import Question, placed
from corpora.readers import disk, names
from corpora.readers.disk import Groups, Spool, grouped
from corpora.readers.fields import Fields
from corpora.readers.grouping import chat_id_column, no_chat_id, with_ids
from corpora.readers.guessing import column_values, filled_down
from corpora.readers.layout import SAMPLE_ROWS, Layout, flat_fields, titles_of
from corpora.readers.messages import MessageColumns, fill_from_transcript, shared_fields, with_turns
from corpora.readers.narratives import WholeTexts
from corpora.readers.ordering import Chat, Order
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Packed, Record
from corpora.readers.replies import Replies
from corpora.readers.transcripts import read_transcript
from partwise.errors import Refused


class ChatRows:
    """A large file is read in stretches of whole chats. Its first rows decide on the columns."""

    def __init__(
        self,
        records: Spool[Packed],
        size: int,
        titles: Mapping[str, str],
        origin: Origin,
        reading: Reading,
    ) -> None:
        self.records, self.titles, self.origin, self.reading = records, titles, origin, reading
        self.first = list(islice(self._rows(), _rows_at_once(len(records), size)))
        self.has_all = len(self.first) == len(records)
        fields = [row.fields for row in self.first]
        self.layout = Layout(titles or self._json_titles(fields), fields, reading)
        reading.show(self.layout.titles, self.layout.sample)
        try:
            self.columns = MessageColumns(self.layout)
        except Question as question:
            raise placed(question, self.first[0].file) from None

    def _rows(self) -> Iterator[Record]:
        if self.titles:
            return self._as_written()
        return (row._replace(fields=flat_fields(row.fields)) for row in self._as_written())

    def _as_written(self) -> Iterator[Record]:
        return map(Record._make, self.records)

    def _json_titles(self, first: list[Fields]) -> dict[str, str]:
        titles = titles_of(first)
        if not self.has_all:
            for records in self.records.batches():
                titles |= titles_of([flat_fields(fields) for *_, fields in records])
        return titles

    def chats(self) -> Iterator[tuple[int, RawText]]:
        """Each with the number of its first row, and in that order."""
        if self.columns.speaker is None and not self._are_messages():
            yield from self._transcripts()
            return
        taken = [self.columns.text, self.columns.speaker]
        replies = Replies.find(self.layout, self.first)
        id_column = self._id_column(replies, taken)
        self.layout.took("id_column", id_column)
        order = Order(self.layout, [*taken, id_column])
        for stretch, chats in enumerate(self._stretches(id_column, replies)):
            position = _arrange(list(chats.values()), order, replies)
            if stretch == 0:
                self._check_speakers(list(chats.values()), id_column)
            used = [*taken, id_column]
            # A number has done its job once the rows are in order. A time says more.
            if position and position not in names.TIME:
                used.append(position)
            read = [self._read(key, chat, used, position) for key, chat in chats.items()]
            yield from sorted(read, key=itemgetter(0))

    def _read(
        self, key: str, chat: Chat, used: list[str | None], position: str | None
    ) -> tuple[int, RawText]:
        first = min(chat, key=attrgetter("row"))
        raw = RawText(first.where, self.origin, key)
        turns = self.columns.fill(raw, chat) or [first.fields]
        raw.metadata = shared_fields(turns, without=used)
        if self.reading.kind == "conversation":
            raw.metadata = with_turns(raw.metadata, turns, position)
        return first.row, raw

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

    def _transcripts(self) -> Iterator[tuple[int, RawText]]:
        first = list(islice(self._as_written(), SAMPLE_ROWS))
        texts = WholeTexts(first, self.titles, self.origin, self.reading)
        for record in self._as_written():
            raw = texts.read(record)
            try:
                fill_from_transcript(raw, self.reading)
            except Refused as error:
                raise placed(error, record.where) from None
            yield record.row, raw

    def _id_column(self, replies: Replies | None, taken: list[str | None]) -> str | None:
        """None where the file is one chat, or the replies make the chats."""
        if self.reading.options.text_per == "file":
            return None
        try:
            column = chat_id_column(self.layout, self.first, taken)
            if replies and column in (None, replies.id_column):
                return None
            if column is None:
                raise no_chat_id(self.layout, self.first)
        except Question as question:
            raise placed(question, self.first[0].file) from None
        return column

    def _stretches(self, column: str | None, replies: Replies | None) -> Iterable[dict[str, Chat]]:
        """The chats, by their ids."""
        if column and not self.has_all:
            return self._from_disk(column)
        rows = self.first if self.has_all else list(self._rows())
        if column:
            return [grouped(with_ids(self.layout, rows, column))]
        if replies and self.reading.options.text_per != "file":
            return [{replies.key(thread[0]): thread for thread in replies.threads(rows)}]
        return [{self.origin[1].rpartition(".")[0]: rows}]

    def _from_disk(self, column: str) -> Iterator[dict[str, Chat]]:
        chats = Groups[Packed](len(self.first))
        for key, row in with_ids(self.layout, self._rows(), column):
            chats.add(key, row[:], to_disk=True)
        for stretch in chats.take_stretches():
            yield {key: list(map(Record._make, rows)) for key, rows in stretch.items()}

    def _check_speakers(self, chats: list[Chat], id_column: str | None) -> None:
        """Grouping by the wrong column parts the speakers, and each chat would lose one side."""
        speaker = self.columns.speaker
        if id_column is None or len(chats) < 2:
            return
        if all(len(chat) == 1 for chat in chats):
            cause = "no two messages share an id."
        elif speaker and all(_has_one_value(chat, speaker) for chat in chats):
            if _has_one_value(self.first, speaker):
                return
            cause = f"grouped by {self.layout.title(id_column)}, no chat has two speakers."
        else:
            return
        raise self.layout.question("id_column", f"{chats[0][0].file}: {cause}")


def _rows_at_once(rows: int, size: int) -> int:
    if not disk.is_large(size):
        return rows
    return max(rows * disk.LARGE_BYTES // (4 * size), SAMPLE_ROWS)


def _arrange(chats: list[Chat], order: Order, replies: Replies | None) -> str | None:
    """Sorts each chat in place. Returns the column that says their order, if one does."""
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


def _has_one_value(rows: Sequence[Record], name: str) -> bool:
    return all(row.fields.get(name) == rows[0].fields.get(name) for row in rows)
