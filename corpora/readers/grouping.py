"""Which rows of a table of messages make up one chat."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from corpora.asking import Question, placed
from corpora.readers import names
from corpora.readers.fields import number_of
from corpora.readers.guessing import column_values, filled_down, forms_runs
from corpora.readers.layout import Ids, Layout
from corpora.readers.records import Record
from partwise.errors import Refused

_PURPOSE = "be the chat's id"


def chat_id_column(
    layout: Layout,
    rows: Sequence[Record],
    taken: Sequence[str | None],
) -> str | None:
    """The column that says which chat a row is in. Asks where two could, and differ."""
    named = layout.named("id_column")
    if named or layout.is_declined("id_column"):
        return named
    fields = [row.fields for row in rows]
    free = [name for name in layout.titles if name not in taken]
    columns = {}
    for name in names.CHAT_ID.among(free) + names.TEXT_ID.among(free):
        values = filled_down(column_values(fields, name))
        if any(values):
            columns[name] = values
    of_chats = [name for name in columns if name not in names.TEXT_ID]
    if not of_chats:
        return _plain_id(layout, rows, columns, free)
    chat = columns[of_chats[0]]
    for name, values in list(columns.items()):
        # An id that no two messages of a chat share is the message's own.
        numbers_messages = len(set(zip(chat, values, strict=True))) == len(rows)
        if name not in of_chats and (numbers_messages or name not in names.CHAT_ID):
            del columns[name]
    first, *others = columns
    for other in others:
        if not _group_alike(columns[first], columns[other]):
            raise layout.either("id_column", [first, other], _PURPOSE)
    return first


def _plain_id(
    layout: Layout,
    rows: Sequence[Record],
    columns: dict[str, list[str]],
    free: list[str],
) -> str | None:
    """A column called id or nr may just as well number the messages."""
    if len(rows) == 1:
        return next(iter(columns), None)
    shared = [name for name, values in columns.items() if len(set(values)) < len(values)]
    if not shared:
        return None
    name, values = shared[0], columns[shared[0]]
    if forms_runs(values):
        return name
    fields = [row.fields for row in rows]
    for other in free:
        grouped = column_values(fields, other)
        if other != name and all(grouped) and len(set(grouped)) > 1 and forms_runs(grouped):
            question = layout.either("id_column", [name, other], _PURPOSE)
            question.guess = {"id_column": other} if _counts_up(values) else {}
            raise question
    if _counts_up(values):
        cause = f"{layout.title(name)} seems to number the messages, and not the chats."
        raise layout.question("id_column", cause)
    return name


def _counts_up(values: list[str]) -> bool:
    """As in 1, 2, 3, 1, 2."""
    numbers = list(map(number_of, values))
    for previous, number in pairwise(numbers):
        if previous is None or number not in (numbers[0], previous + 1):
            return False
    return True


def _group_alike(one: list[str], other: list[str]) -> bool:
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def with_ids(layout: Layout, rows: Iterable[Record], column: str) -> Iterator[tuple[str, Record]]:
    ids, key = Ids(layout.sample, column), ""
    for row in rows:
        try:
            key = ids.read(row.fields.get(column)) or key  # Often only on the chat's first row.
        except Refused as error:
            raise placed(error, row.where) from None
        if not key:
            raise placed(no_chat_id(layout, [row]), row.where)
        yield key, row


def no_chat_id(layout: Layout, rows: Sequence[Record]) -> Question:
    cause = "the message has no id that says which chat it is in."
    if names.TEXT_ID.among(layout.titles) and all(rows[0].fields.values()):
        cause = "no two messages share an id."
    question = layout.question("id_column", cause, guess=True)
    message = f"{question} If the file is one chat, give --text-per file."
    return Question("id_column", message, question.guess or {"text_per": "file"})
