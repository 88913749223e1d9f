"""A corpus as JSON Lines, in the form that an import reads back."""

from collections.abc import Iterator
from typing import Any

import orjson

from corpora.models import LIST_ORDER, Corpus
from corpora.parts import part_text


def text_records(corpus: Corpus, originals: bool = False) -> Iterator[dict[str, Any]]:
    """Every text, in rank order. Originals come only when asked for, since they hold the replaced names."""
    fields = ["parts", "status", "reason", "score", "experiencers", "metadata", *["original"] * originals]
    for row in corpus.texts.order_by(*LIST_ORDER).values("key", *fields).iterator():
        yield {"id": row.pop("key"), **row, "parts": [part_text(part) for part in row["parts"]]}


def text_lines(corpus: Corpus, originals: bool = False) -> Iterator[bytes]:
    return (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in text_records(corpus, originals))
