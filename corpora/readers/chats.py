"""Records as chats: each with a list of messages or a transcript, or each a message."""

from collections.abc import Iterable, Mapping

from corpora.asking import placed
from corpora.readers.chat_lists import ChatLists
from corpora.readers.chat_rows import ChatRows
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Record
from partwise.errors import Refused


def read_chats(
    records: Iterable[Record],
    titles: Mapping[str, str],
    origin: Origin,
    reading: Reading,
) -> list[RawText]:
    lists = ChatLists(titles, origin, reading)
    chats: list[tuple[int, RawText]] = []
    rows: list[Record] = []
    for record in records:
        try:
            raw = lists.read(record)
        except Refused as error:
            if str(error).startswith(record.where):
                raise
            raise placed(error, record.where) from None
        if raw:
            chats.append((record.row, raw))
        else:
            rows.append(record)
    if rows:
        chats += ChatRows(rows, titles, origin, reading).chats()
    return [raw for _, raw in sorted(chats, key=lambda chat: chat[0])]
