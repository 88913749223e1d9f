"""A corpus as JSON Lines, in the form that an import reads back."""

from collections.abc import Iterator
from typing import Any

import orjson

from corpora.models import LIST_ORDER, Corpus, Text
from corpora.parts import part_text, speakers_of
from corpora.readers.fields import Fields
from partwise.bulk import batched

TEXTS_AT_ONCE = 900


def text_records(corpus: Corpus, originals: bool = False) -> Iterator[Fields]:
    """Every text, in rank order. Originals hold the replaced names, so they come only if asked."""
    fields = ["parts", "status", "reason", "score", "experiencers", "metadata"]
    if originals:
        fields.append("original")
    for row in in_rank_order(corpus, ["key", *fields]):
        record = {"id": row.pop("key"), **row, "parts": list(map(part_text, row["parts"]))}
        if corpus.kind == Corpus.Kind.CONVERSATION:
            record["speakers"] = speakers_of(row["parts"])
        yield record


def in_rank_order(corpus: Corpus, fields: list[str]) -> Iterator[dict[str, Any]]:
    """In short queries, since a download may hold no cursor while it waits for its reader."""
    ranked = list(corpus.texts.order_by(*LIST_ORDER).values_list("pk", flat=True))
    for ids in batched(ranked, TEXTS_AT_ONCE):
        rows = {row.pop("pk"): row for row in Text.objects.filter(pk__in=ids).values("pk", *fields)}
        yield from (rows[pk] for pk in ids if pk in rows)


def text_lines(corpus: Corpus, originals: bool = False) -> Iterator[bytes]:
    for record in text_records(corpus, originals):
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
