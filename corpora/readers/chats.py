"""Records as chats: each with a list of messages or a transcript, or each a message."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from corpora.asking import placed
from corpora.readers.chat_lists import ChatLists
from corpora.readers.chat_rows import ChatRows
from corpora.readers.disk import Spool, is_large
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Packed, Record
from partwise.errors import Refused


def read_chats(
    records: Iterable[Record],
    titles: Mapping[str, str],
    origin: Origin,
    reading: Reading,
    size: int,
) -> Iterator[RawText]:
    """In the order of the file, whose `size` says how much of it may be in memory at once."""
    lists = ChatLists(titles, origin, reading)
    chats, rows = Spool[tuple[int, RawText]](), Spool[Packed]()
    to_disk = is_large(size)
    for record in records:
        try:
            raw = lists.read(record)
        except Refused as error:
            if str(error).startswith(record.where):
                raise
            raise placed(error, record.where) from None
        if raw:
            chats.append((record.row, raw), to_disk)
        else:
            rows.append(record[:], to_disk)
    from_rows = ChatRows(rows, size, titles, origin, reading).chats() if rows else []
    for _, raw in heapq.merge(chats, from_rows, key=itemgetter(0)):
        yield raw
