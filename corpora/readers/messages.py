"""One chat's messages, from their fields or from a transcript, as a raw text."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain

from corpora import markup
from corpora.asking import Question, placed
from corpora.cleaning import one_line, visible
from corpora.dialogues import Message, script
from corpora.filtering import Conditions
from corpora.parts import AGENT, CUSTOMER
from corpora.readers import names
from corpora.readers.fields import Fields, identifier, is_blank, sheet_fault, truth_of, words_of
from corpora.readers.guessing import column_values
from corpora.readers.layout import Layout
from corpora.readers.reading import RawText, Reading
from corpora.readers.records import Record
from corpora.readers.transcripts import is_labelled, read_transcript
from corpora.speakers import INTERNAL_NOTE, MAX_NAME_LENGTH, NO_NAME, taking_turns
from partwise.errors import Refused

_NOTES = ("note", "internalnote", "privatenote", "internal", "private", "whisper")
MESSAGES_DROPPED = "Left out # message(s) by --drop-messages."
MARKUP_REMOVED = "Removed HTML from # text(s). To keep it, give --keep-markup."


class MessageColumns:
    """Where a message's words and speaker are."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.reading = layout, layout.reading
        self.text = layout.text()
        # In JSON one message may have "content", and the next "content.text" or "body".
        self.other_texts = [name for name in layout.titles if self._may_hold_words(name)]
        self.speaker = self._speaker_column()
        layout.took("speaker_column", self.speaker)
        # For a column of true and false, the side that each stands for.
        self.flag_sides = self._flag_sides(self.speaker) if self.speaker else None
        self.types = names.MESSAGE_TYPE.among(layout.titles)
        self.privacy = dict.fromkeys(names.IS_NOTE.among(layout.titles), True)
        self.privacy |= dict.fromkeys(names.IS_PUBLIC.among(layout.titles), False)
        self.unwanted = Conditions(self.reading.options.drop_messages)
        for column in self.unwanted.columns:
            if column not in layout.titles and not layout.within:
                raise layout.question("drop_messages", f"there is no column named {column}.")

    def _may_hold_words(self, name: str) -> bool:
        is_related = name.startswith(f"{self.text}.") or self.text.startswith(f"{name}.")
        return name in names.MESSAGE and (is_related or not self.reading.options.text_column)

    def _speaker_column(self) -> str | None:
        layout = self.layout
        named = layout.named("speaker_column")
        if named or layout.is_declined("speaker_column"):
            return named
        given = [name for name in layout.titles if name != self.text and self._values(name)]
        found = names.SPEAKER.among(given)
        # Beside a whole transcript, a column such as user_id says whose chat it is.
        if not layout.within and self._holds_transcripts():
            return None
        if self.reading.kind == "conversation":
            return max(found, key=lambda name: len(self._values(name)) > 1, default=None)
        sided = [name for name in found if self._tells_sides(name)]
        flags = [name for name in given if self._flag_sides(name)]
        return next(iter(sided + flags + found), None)

    def _values(self, name: str) -> set[str]:
        return set(column_values(self.layout.sample, name)) - {""}

    def _holds_transcripts(self) -> bool:
        texts = list(filter(None, column_values(self.layout.sample[:10], self.text)))
        if "speaker" in self.layout.titles or not all(map(is_labelled, texts)):
            return False
        speakers = self.reading.speakers
        return any(len(read_transcript(text, speakers, "dialogue")) > 1 for text in texts)

    def _tells_sides(self, name: str) -> bool:
        return {AGENT, CUSTOMER} <= set(map(self.reading.speakers.side, self._values(name)))

    def _flag_sides(self, name: str) -> dict[bool | None, str] | None:
        is_flag = name in names.IS_CUSTOMER or name in names.IS_AGENT
        if not is_flag or None in map(truth_of, self._values(name)):
            return None
        if name in names.IS_CUSTOMER:
            return {True: CUSTOMER, False: AGENT, None: NO_NAME}
        return {True: AGENT, False: CUSTOMER, None: NO_NAME}

    def message(self, fields: Fields) -> Message:
        column = self.text
        if column not in fields:
            column = next((name for name in self.other_texts if name in fields), column)
        words = fields.get(column)
        if not words:  # An empty "text" may stand beside the pieces under "content".
            others = map(fields.get, self.other_texts)
            words = next((pieces for pieces in others if isinstance(pieces, list)), words)
        if not isinstance(words, str):
            words = words_of(words, "a message")
        if (self.types or self.privacy) and self._is_note(fields):
            return INTERNAL_NOTE, words
        if self.speaker is None:
            return NO_NAME, words
        if self.flag_sides:
            return self.flag_sides[truth_of(fields.get(self.speaker))], words
        speaker = fields.get(self.speaker)
        name = _name(speaker) if isinstance(speaker, str) else identifier(speaker)
        return name or NO_NAME, words

    def _is_note(self, fields: Fields) -> bool:
        if any(names.bare(str(fields.get(name))[:30]) in _NOTES for name in self.types):
            return True
        return any(truth_of(fields.get(name)) is private for name, private in self.privacy.items())

    def fill(self, raw: RawText, rows: Sequence[Record]) -> list[Fields]:
        """Gives the text the rows' messages. Returns the fields of those that describe it."""
        if self.unwanted.columns:
            wanted = [row for row in rows if not self.unwanted.match(row.fields)]
            if len(wanted) < len(rows):
                self.reading.counts[MESSAGES_DROPPED] += len(rows) - len(wanted)
            rows = wanted
        messages = []
        for row in rows:
            try:
                messages.append(self.message(row.fields))
            except Refused as error:
                raise placed(error, row.where) from None
        if fault := _first_fault(messages):
            if rows[0].unit == "row":
                raw.fault, raw.messages, raw.text = fault, [], script(messages, self.reading.kind)
                return []
            # Outside a table it may be what someone typed, or what a corpus was published with.
            self.reading.counts[f"Kept # chat(s) with a message that looks like {fault}."] += 1
        if self.speaker is None and messages:
            messages = self._with_names(messages, raw)
        kept = set_messages(raw, messages, self.reading)
        return [rows[place].fields for place in kept]

    def _with_names(self, messages: list[Message], raw: RawText) -> list[Message]:
        """With no column of speakers, each message begins with a name, or they take turns."""
        speakers, kind = self.reading.speakers, self.reading.kind
        named = []
        for _, words in messages:
            # With a second line, it is not taken for a whole chat on one line.
            parsed = read_transcript(words + "\n-", speakers, kind) if is_labelled(words) else []
            if len(parsed) == 1 and parsed[0][0] != NO_NAME:
                named.append((parsed[0][0], parsed[0][1].removesuffix("\n-")))
        if len(named) == len(messages):
            return named
        try:
            return taking_turns([words for _, words in messages], self.reading.options.opener, kind)
        except Question as question:
            by_column = self.layout.question("speaker_column", "", guess=True).guess
            if by_column:
                question.option, question.guess = "speaker_column", by_column
            raise placed(question, raw.where) from None


@lru_cache(maxsize=4096)
def _name(speaker: str) -> str:
    return one_line(speaker)


def _first_fault(messages: list[Message]) -> str:
    everything = "".join(chain.from_iterable(messages))
    if "#" not in everything and "Err:" not in everything:
        return ""
    for name, words in messages:
        if fault := sheet_fault(words) or sheet_fault(name):
            return fault
    return ""


def fill_from_transcript(raw: RawText, reading: Reading) -> None:
    text = raw.text or ""
    if raw.fault:
        raw.messages = []
        return
    if markup.is_markup(text) and not reading.options.keep_markup:
        text = markup.without_markup(text)
        reading.counts[MARKUP_REMOVED] += 1
    messages = read_transcript(visible(text), reading.speakers, reading.kind)
    if messages and all(name == NO_NAME for name, _ in messages):
        lines = [line for line in text.splitlines() if line.strip()]
        messages = taking_turns(lines, reading.options.opener, reading.kind)
    reading.findings.has_transcripts = True
    set_messages(raw, messages, reading)


def set_messages(raw: RawText, messages: list[Message], reading: Reading) -> list[int]:
    """Returns the places of the messages that count. In a conversation, each becomes a part."""
    is_verbatim = reading.options.keep_markup or raw.parts is not None
    cleaned = messages if is_verbatim else _plain(messages, reading)
    if reading.kind == "dialogue":  # Its notes stay, since they can be given a side.
        places = [at for at, (name, _) in enumerate(cleaned) if name != INTERNAL_NOTE]
        raw.messages = cleaned
    else:
        places = [at for at, message in enumerate(cleaned) if _is_turn(*message, raw, reading)]
        raw.messages = [cleaned[at] for at in places]
    if raw.text is None and raw.messages != messages:
        raw.text = script(messages, reading.kind)
    return places


def _plain(messages: list[Message], reading: Reading) -> list[Message]:
    everything = "".join([words for _, words in messages])
    if "<" not in everything and "&" not in everything:
        return messages
    # Once one message is plainly HTML, the <b> of another is too.
    if any(markup.is_markup(words) for _, words in messages):
        reading.counts[MARKUP_REMOVED] += 1
        return [(name, markup.without_markup(words)) for name, words in messages]
    return [(name, markup.without_entities(words)) for name, words in messages]


def _is_turn(name: str, words: str, raw: RawText, reading: Reading) -> bool:
    if not one_line(words):
        reading.counts["Left out # message(s) that have no words."] += 1
        return False
    if reading.speakers.is_left_out(name):
        reading.counts[f"Left out # message(s) of {name}."] += 1
        return False
    if len(name) > MAX_NAME_LENGTH:
        cause = f"a speaker's name is longer than the limit of {MAX_NAME_LENGTH} characters."
        raise Question("speaker_column", f"{raw.where}: {cause} Check --speaker-column.")
    return True


def shared_fields(rows: Sequence[Fields], without: Collection[str | None]) -> Fields:
    """A value that the rows agree on describes the text. Otherwise each row's value is kept."""
    metadata: Fields = {}
    for name in dict.fromkeys(chain.from_iterable(rows)):
        if name not in without:
            values = [row.get(name) for row in rows]
            given = [value for value in values if not is_blank(value)] or values
            metadata[name] = given[0] if given.count(given[0]) == len(given) else values
    return metadata


def with_turns(metadata: Fields, turns: Sequence[Fields], position: str | None) -> Fields:
    """A conversation keeps each turn's number, so that labels can find their part by it."""
    for name in [position] if position else names.POSITION.best(metadata):
        metadata[name] = [turn.get(name) for turn in turns]
    return metadata
