"""The texts that a file's rows are about, fetched as the rows come."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import orjson

from corpora.freezing import Edits
from corpora.models import Corpus
from corpora.parts import Part
from corpora.readers.fields import identifier
from corpora.readers.records import Record
from partwise.bulk import batched
from partwise.errors import Refused
from results.exports.fetching import fetch, unparsed

RECORDS_AHEAD = 1000
CHARACTERS_KEPT = 10_000_000


class Known(NamedTuple):
    pk: int
    parts: list[Part]


class KnownTexts:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.by_key: dict[str, Known] = {}
        self.characters = 0
        self.edits = Edits(corpus)

    def ahead_of(self, records: Iterable[Record]) -> Iterator[Record]:
        """The same records, each once `by_key` holds its text, if there is one."""
        for some in batched(records, RECORDS_AHEAD):
            if self.characters > CHARACTERS_KEPT:
                self.by_key, self.characters = {}, 0
            if missing := keys_in(some) - self.by_key.keys():
                self.load(missing)
            yield from some

    def load(self, keys: set[str]) -> None:
        texts = self.corpus.texts.filter(key__in=keys)
        for key, pk, parts in fetch(texts.values_list("key", "pk", unparsed("parts"))):
            self.by_key[key] = Known(pk, orjson.loads(parts))
            self.characters += len(parts)

    def examples(self) -> list[str]:
        return list(self.corpus.texts.order_by("pk").values_list("key", flat=True)[:3])


def keys_in(records: list[Record]) -> set[str]:
    keys = set()
    previous = None
    for record in records:
        cell = record.fields["text_id"]
        if cell != previous or not isinstance(cell, str):
            with suppress(Refused):  # The row's reader will say what is wrong.
                keys.add(identifier(cell))
        previous = cell
    return keys
