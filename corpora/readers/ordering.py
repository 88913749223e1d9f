"""The order of a chat's messages: by a number, by the time, or as written."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby, pairwise

from corpora.asking import Question, placed
from corpora.options import DAY_FIRST
from corpora.readers import names, times
from corpora.readers.fields import Json, is_blank, number_of
from corpora.readers.guessing import column_values
from corpora.readers.layout import Layout
from corpora.readers.records import Record
from partwise.errors import Refused

Chat = list[Record]
_AS_WRITTEN = "or keep the file's order with --order-column none."


class Order:
    """How the chats of one layout are ordered. `taken` are the columns that have another job."""

    def __init__(self, layout: Layout, taken: Sequence[str | None]) -> None:
        self.layout = layout
        self.free = [name for name in layout.titles if name not in taken]
        self.named = layout.named("order_column")
        self.is_as_written = layout.is_declined("order_column")
        self.numbers = names.POSITION.among(self.free)
        self.times = names.TIME.among(self.free)
        self.has_replies = bool(layout.find("reply_column") or names.REPLY.among(self.free))

    def arrange(self, chats: list[Chat]) -> str | None:
        """Sorts each chat in place. Returns the column that says their order, if one does."""
        if self.is_as_written:
            return None
        column = self.named or self._numbered(chats) or self._timed(chats)
        self.layout.took("order_column", column)
        if column is None:
            return None
        values = _values(chats, column)
        is_number = column not in self.times and _are_mostly_numbers(values)
        if is_number:
            places_of = partial(self._by_number, column=column)
        else:
            places_of = partial(self._by_time, column=column, readings=self._readings(values))
        for chat in chats:
            if len(chat) > 1:
                chat[:] = [chat[place] for place in places_of(chat)]
        if not self.named and column in names.ROW_NUMBER:
            self._check_times(chats, column)
        return column

    def check_others(self, chats: list[Chat]) -> None:
        """Where no common name says the order, a column with another name may contradict it."""
        if self.is_as_written:
            return
        for name in self.free:
            if name in self.layout.titles and self._contradicts(chats, name):
                title = self.layout.title(name)
                cause = f"the rows are not in the order of the column {title}."
                message = f"{cause} Sort them with --order-column {title!r}, {_AS_WRITTEN}"
                raise self._in_file(Question("order_column", message), name, chats)

    def _contradicts(self, chats: list[Chat], name: str) -> bool:
        sample = column_values(self.layout.sample, name)
        if all(map(times.looks_like_time, sample)):
            readings = times.day_first_readings(sample)
            return any(not _may_be_in_time(chat, name, readings) for chat in chats)
        if not all(number_of(value) is not None for value in sample):
            return False
        is_stamp = all(map(times.looks_like_stamp, sample)) and name not in names.SPEAKER
        may_order = (
            is_stamp
            or name in names.MESSAGE_ID
            or all(map(_is_counter, _numbers(chats, name)))
            or (max(map(len, chats)) > 2 and all(map(_falls, _numbers(chats, name))))
        )
        return may_order and any(numbers != sorted(numbers) for numbers in _numbers(chats, name))

    def _check_times(self, chats: list[Chat], column: str) -> None:
        """A column such as "No." may only count the rows of a file that has the newest first."""
        timed = self._timed(chats)
        if timed and self._contradicts(chats, timed):
            question = self.layout.either("order_column", [column, timed], "give the order")
            raise self._in_file(question, timed, chats)

    def _in_file(self, question: Question, guess: str, chats: list[Chat]) -> Refused:
        """A list of messages gets its place from the record that holds it."""
        question.guess = {"order_column": self.layout.path(guess)}
        return question if self.layout.within else placed(question, chats[0][0].file)

    def _numbered(self, chats: list[Chat]) -> str | None:
        for name in self.numbers:
            if _are_mostly_numbers(_values(chats, name)) and _varies(chats, name):
                return name
        return None

    def _timed(self, chats: list[Chat]) -> str | None:
        return next((name for name in self.times if _varies(chats, name)), None)

    def _readings(self, values: list[Json]) -> list[bool]:
        chosen = self.layout.reading.options.dates
        return [chosen == DAY_FIRST] if chosen else times.day_first_readings(values)

    def _by_number(self, chat: Chat, column: str) -> list[int]:
        numbers = []
        for row in chat:
            number = number_of(row.fields.get(column))
            if number is None:
                raise self._question(row, column, "is not a number")
            numbers.append(number)
        is_scattered = len(list(groupby(numbers))) > len(set(numbers))
        if is_scattered and not self.named:
            cause = "repeats numbers within one chat, so two chats may share an id"
            raise self._question(chat[0], column, cause)
        return _sorted_places(numbers)

    def _by_time(self, chat: Chat, column: str, readings: list[bool]) -> list[int]:
        candidates = [self._moments(chat, column, day_first) for day_first in readings]
        # Of two ways to read the dates, the one that leaves the file in order is meant.
        orderly = [each for each in candidates if each in (sorted(each), sorted(each)[::-1])]
        orders = [_sorted_places(moments) for moments in orderly or candidates]
        if orders[0] != orders[-1]:
            cause = f"the order depends on how the dates in {self.layout.title(column)} are read."
            remedy = "Give --dates day-first or --dates month-first."
            raise Question("dates", f"{chat[0].where}: {cause} {remedy}")
        return orders[0]

    def _moments(self, chat: Chat, column: str, day_first: bool) -> list[float]:
        moments: list[float | None] = []
        for row, value in zip(chat, self._written_times(chat, column), strict=True):
            moment = None if is_blank(value) else times.seconds(value, day_first)
            if moment is None and not is_blank(value):
                raise self._question(row, column, f"is {value!s:.40}, which is no known time")
            moments.append(moment)
        filled = _filled(moments)
        is_clock = times.is_only_a_clock(self._written_times(chat[:1], column)[0])
        return _past_midnight(filled) if is_clock else filled

    def _written_times(self, chat: Chat, column: str) -> list[Json]:
        """A time takes its day from a column of dates."""
        dates = [name for name in self.times if name != column and "date" in name]
        written = []
        for row in chat:
            value = row.fields.get(column)
            day = row.fields.get(dates[0]) if dates and times.is_only_a_clock(value) else None
            written.append(f"{day} {value}" if day else value)
        return written

    def _question(self, row: Record, column: str, cause: str) -> Question:
        title = self.layout.title(column)
        remedy = f"Name the column of the messages' order with --order-column, {_AS_WRITTEN}"
        return Question("order_column", f"{row.where}: {title} {cause}. {remedy}")


def _values(chats: list[Chat], name: str) -> list[Json]:
    return [row.fields.get(name) for row in chain.from_iterable(chats)]


def _numbers(chats: list[Chat], name: str) -> Iterator[list[float]]:
    return ([number_of(row.fields.get(name)) or 0.0 for row in chat] for chat in chats)


def _is_counter(numbers: list[float]) -> bool:
    return all(other == one + 1 for one, other in pairwise(sorted(numbers)))


def _falls(numbers: list[float]) -> bool:
    return all(one > other for one, other in pairwise(numbers))


def _are_mostly_numbers(values: list[Json]) -> bool:
    """The rest are then faults to ask about, and no reason to ignore the column."""
    given = [value for value in values[:1000] if not is_blank(value)]
    return 2 * sum(number_of(value) is not None for value in given) >= len(given)


def _varies(chats: list[Chat], name: str) -> bool:
    for chat in chats:
        given = [row.fields[name] for row in chat if not is_blank(row.fields.get(name))]
        if given and given.count(given[0]) < len(given):
            return True
    return False


def _sorted_places(keys: list[float]) -> list[int]:
    """In a file that has the newest first, so have the messages of the same minute."""
    places = list(range(len(keys)))
    if keys[0] > keys[-1] and all(one >= other for one, other in pairwise(keys)):
        places.reverse()
    return sorted(places, key=keys.__getitem__)


def _filled(moments: list[float | None]) -> list[float]:
    """A message with no time stays with the one before it."""
    last = next((moment for moment in moments if moment is not None), 0.0)
    filled = []
    for moment in moments:
        last = last if moment is None else moment
        filled.append(last)
    return filled


def _past_midnight(clocks: list[float]) -> list[float]:
    """With no date, 00:01 comes two minutes after 23:59."""
    moments = clocks[:1]
    for before, clock in pairwise(clocks):
        step = clock - before
        if abs(step) > times.DAY * 3 / 4 and max(before, clock) < times.DAY:
            step -= times.DAY if step > 0 else -times.DAY
        moments.append(moments[-1] + step)
    return moments


def _may_be_in_time(chat: Chat, name: str, readings: list[bool]) -> bool:
    for day_first in readings:
        moments = _filled([times.seconds(row.fields.get(name), day_first) for row in chat])
        if times.is_only_a_clock(chat[0].fields.get(name)):
            moments = _past_midnight(moments)
        if moments == sorted(moments):
            return True
    return False
