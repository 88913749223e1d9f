"""Threads, from a column that says which message each one answers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from corpora.asking import Question
from corpora.readers import names
from corpora.readers.guessing import column_values
from corpora.readers.layout import Ids, Layout
from corpora.readers.ordering import Chat
from corpora.readers.records import Record


class Replies:
    """A column that says which message each one answers, and the column of the messages' ids."""

    def __init__(self, column: str, id_column: str) -> None:
        self.column, self.id_column = column, id_column
        self.ids = Ids([], None)

    @classmethod
    def find(cls, layout: Layout, rows: Sequence[Record]) -> "Replies | None":
        named = layout.named("reply_column")
        candidates = [named] if named else names.REPLY.among(layout.titles)
        if layout.is_declined("reply_column"):
            candidates = []
        for column in candidates:
            if id_column := _column_replied_to(layout, rows, column):
                layout.took("reply_column", column)
                return cls(column, id_column)
        if named and not layout.within:
            cause = f"{rows[0].file}: no column holds the ids that {layout.title(named)} names."
            raise layout.question("reply_column", cause)
        layout.took("reply_column", None)
        return None

    def key(self, row: Record) -> str:
        return self.ids.read(row.fields.get(self.id_column))

    def threads(self, rows: Sequence[Record]) -> list[Chat]:
        """Each message that answers none of these, followed by all that hangs from it."""
        keys = set(map(self.key, rows))
        answers: dict[str, Chat] = defaultdict(list)
        threads = []
        for row in rows:
            parent = self.ids.read(row.fields.get(self.column))
            if parent and parent in keys and parent != self.key(row):
                answers[parent].append(row)
            else:
                threads.append([row])
        for thread in threads:
            waiting = [thread.pop()]
            while waiting:
                thread.append(waiting.pop())
                waiting += reversed(answers.pop(self.key(thread[-1]), []))
        if stranded := next(iter(answers.values()), None):
            cause = f"{stranded[0].where}: the message is in a circle of replies."
            raise Question("reply_column", f"{cause} Correct it, or give --reply-column none.")
        return threads

    def in_order(self, chat: Chat) -> Chat:
        return list(chain.from_iterable(self.threads(chat)))

    def is_chain(self, thread: Chat) -> bool:
        """Whether each message answers the one before, so that the replies alone give the order."""
        parents = [self.ids.read(row.fields.get(self.column)) for row in thread[1:]]
        return parents == list(map(self.key, thread[:-1]))


def _column_replied_to(layout: Layout, rows: Sequence[Record], column: str) -> str | None:
    fields = [row.fields for row in rows]
    parents = {value.removesuffix(".0") for value in column_values(fields, column)} - {""}
    if not parents:
        return None
    common = names.MESSAGE_ID.among(layout.titles)
    for name in dict.fromkeys([*common, *layout.titles]):
        values = [value.removesuffix(".0") for value in column_values(fields, name)]
        is_id = name in common or (all(values) and len(set(values)) == len(values))
        if name != column and is_id and not parents.isdisjoint(values):
            return name
    return None
