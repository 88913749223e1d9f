"""Records as texts: each a whole text, or each one part of a text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from corpora.asking import Question, placed
from corpora.readers import names
from corpora.readers.disk import Groups, is_large
from corpora.readers.fields import Fields, as_list, number_of, sheet_fault, words_of
from corpora.readers.layout import SAMPLE_ROWS, Ids, Layout, flat_fields, titles_of
from corpora.readers.messages import shared_fields
from corpora.readers.reading import Origin, RawText, Reading
from corpora.readers.records import Record
from partwise.errors import Refused

STRETCH_PARTS = 50_000
# What R, pandas and databases write for a missing value.
_MISSING = ("NA", "<NA>", "N/A", "n/a", "nan", "NaN", "NULL", "null")


class _Columns(NamedTuple):
    is_nested: bool
    # The column of a list of parts, where it is not empty, comes before that of the text.
    parts: str | None
    text: str | None
    id: str | None
    ids: Ids
    # The column that numbers the parts, where each row is one.
    position: str | None


class WholeTexts:
    """Reads one record as one text. Those of a JSON file need not all have the same fields."""

    def __init__(
        self,
        first: Sequence[Record],
        titles: Mapping[str, str],
        origin: Origin,
        reading: Reading,
    ) -> None:
        self.titles, self.origin, self.reading = titles, origin, reading
        self.sample = [dict(record.fields) for record in first[:SAMPLE_ROWS]]
        self.by_shape: dict[tuple[str, ...], _Columns] = {}

    def columns(self, record: Record) -> _Columns:
        shape = () if self.titles else tuple(record.fields)
        if shape not in self.by_shape:
            try:
                self.by_shape[shape] = self._find_columns(record.fields)
            except Refused as error:
                raise placed(error, record.file if self.titles else record.where) from None
        return self.by_shape[shape]

    def _find_columns(self, fields: Fields) -> _Columns:
        options = self.reading.options
        layout = Layout(self.titles or titles_of([fields]), self.sample, self.reading)
        texts = [layout.find("text_column")] if options.text_column else layout.common_texts()
        texts += names.PARTS.among(fields)
        is_flat = any(name and not isinstance(fields[name], dict) for name in texts)
        is_nested = not self.titles and (not is_flat or "." in options.id_column)
        if is_nested:
            sample = list(map(flat_fields, self.sample))
            layout = Layout(titles_of([flat_fields(fields)]), sample, self.reading)
        self.reading.show(titles_of(layout.sample, layout.titles), layout.sample)
        parts = None if options.text_column else next(iter(names.PARTS.among(layout.titles)), None)
        text = layout.text() if not parts or layout.common_texts() else None
        id_column = layout.text_id(text or "")
        position = layout.named("order_column")
        if position is None and not layout.is_declined("order_column"):
            position = next(iter(names.PART_NUMBER.among(layout.titles)), None)
        layout.took("order_column", position)
        return _Columns(is_nested, parts, text, id_column, Ids(layout.sample, id_column), position)

    def read(self, record: Record) -> RawText:
        columns = self.columns(record)
        fields = flat_fields(record.fields) if columns.is_nested else record.fields
        try:
            key = columns.ids.read(fields.pop(columns.id, None)) if columns.id else ""
            raw = RawText(record.where, self.origin, key, metadata=fields)
            self._take_words(raw, columns)
        except Refused as error:
            raise placed(error, record.where) from None
        return raw

    def _take_words(self, raw: RawText, columns: _Columns) -> None:
        fields = raw.metadata
        name, listed = columns.parts, None
        if name:
            listed = as_list(fields.get(name), expected=True)
        if listed is None and columns.text:
            name = columns.text
            value = fields.get(name)
            # A text that only looks like a list stays a text, unless its column was named.
            if not isinstance(value, str) or self.reading.options.text_column:
                listed = as_list(value, expected=False)
        if name is None or (listed is None and name == columns.parts):
            raise Refused(f"{name} must be a list.")
        value = fields.pop(name, None)
        if listed is not None and name != "messages" and all(isinstance(s, str) for s in listed):
            raw.parts = list(map(str, listed))
        elif listed is not None and name == columns.parts:
            remedy = "If these are chats, import them with the kind dialogue or conversation."
            raise Refused(f"{name} is not a list of strings. {remedy}")
        else:
            raw.text = words_of(value, name)
            raw.fault = sheet_fault(raw.text)
            if raw.text in _MISSING:
                remedy = "If that stands for no answer, reject them in review."
                self.reading.counts[f"Kept # text(s) that say only {raw.text}. {remedy}"] += 1


def read_narratives(
    records: Iterator[Record],
    titles: Mapping[str, str],
    origin: Origin,
    reading: Reading,
) -> Iterator[RawText]:
    first = list(islice(records, SAMPLE_ROWS))
    texts = WholeTexts(first, titles, origin, reading)
    joins_ids = reading.options.text_per == "id"
    # Rows that are one part of a text. They need not be next to each other.
    groups, to_disk = Groups[_Part](STRETCH_PARTS), is_large(reading.size)
    last = None
    for record in chain(first, records):
        columns = texts.columns(record)
        position = columns.position
        raw = texts.read(record)
        number = number_of(raw.metadata.get(position)) if position else None
        if raw.text is None or (number is None and not joins_ids):
            last = None if raw.id else last
            yield raw
            continue
        # A cell that was merged leaves the id on the text's first row only.
        if not raw.id and last and (number is None or number > (last.number or 0)):
            raw.id = last.raw.id
        if raw.id:
            last = _Part(number, position, raw)
            groups.add(raw.id, last, to_disk)
        elif columns.id and number and number > 1:
            cause = f"{raw.where}: part {number:g} has no id, and follows no earlier part."
            remedy = "Number every part, or read each row as a text with --order-column none."
            raise Question("order_column", f"{cause} {remedy}")
        else:
            yield raw
    joins = joins_ids or groups.has_repeats()
    for stretch in groups.take_stretches():
        for parts in stretch.values():
            yield _joined(parts) if joins else parts[0].raw


class _Part(NamedTuple):
    number: float | None
    column: str | None
    raw: RawText


def _joined(parts: list[_Part]) -> RawText:
    head = parts[0].raw
    numbers = [part.number for part in parts if part.number is not None]
    if len(set(numbers)) < len(numbers):
        raise Refused(f"{head.where}: the text {head.id} has two rows with the same part number.")
    if len(numbers) == len(parts):
        parts = sorted(parts, key=lambda part: part.number or 0)
    rows = [part.raw for part in parts]
    return RawText(
        head.where,
        head.origin,
        head.id,
        parts=[row.text or "" for row in rows],
        metadata=shared_fields([row.metadata for row in rows], without=[parts[0].column]),
        fault=next((row.fault for row in rows if row.fault), ""),
    )
