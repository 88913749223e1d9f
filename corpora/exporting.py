"""A corpus as JSON Lines, in the form that an import reads back."""

from collections.abc import Iterator

import orjson

from corpora.models import LIST_ORDER, Corpus
from corpora.parts import part_text, speakers_of
from corpora.readers.fields import Fields


def text_records(corpus: Corpus, originals: bool = False) -> Iterator[Fields]:
    """Every text, in rank order. Originals hold the replaced names, so they come only if asked."""
    fields = ["parts", "status", "reason", "score", "experiencers", "metadata"]
    if originals:
        fields.append("original")
    for row in corpus.texts.order_by(*LIST_ORDER).values("key", *fields).iterator():
        record = {"id": row.pop("key"), **row, "parts": list(map(part_text, row["parts"]))}
        if corpus.kind == Corpus.Kind.CONVERSATION:
            record["speakers"] = speakers_of(row["parts"])
        yield record


def text_lines(corpus: Corpus, originals: bool = False) -> Iterator[bytes]:
    for record in text_records(corpus, originals):
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
