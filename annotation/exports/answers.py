"""The main table: one row per annotator, text, part and experiencer."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.exports.selection import in_chunks, included, with_standing
from annotation.exports.table import Row, Table
from annotation.models import Answer, Assignment, Study
from annotation.spans import span_text
from corpora.models import Text
from corpora.parts import part_text

LEADING = ("text_id", "part", "annotator", "experiencer", "text")
TRAILING = ("confidence", "round", "batch", "status", "source", "prefilled", "changed", "seconds", "arm", "assignment")
CHUNK = 100


def rows(study: Study, include: str = "counted") -> Iterator[dict[str, Any]]:
    return answers_table(study, included(study, include)).records()


def answers_table(study: Study, assignments: QuerySet[Assignment]) -> Table:
    keys = list(study.protocol.by_key)
    return Table([*LEADING, *keys, *TRAILING, "experiencer_text"], answer_chunks(study, assignments, keys))


def answer_chunks(study: Study, assignments: QuerySet[Assignment], keys: list[str]) -> Iterator[list[Row]]:
    fields = ("annotator__pseudonym", "round__number", "batch__number", "provenance", "standing", "source", "arm")
    subject = study.protocol.subject
    for chunk in in_chunks(with_standing(assignments).values_list("pk", *fields), CHUNK):
        about = {
            pk: (name, round or given.get("round"), batch or given.get("batch"), standing, source, arm or None)
            for pk, name, round, batch, given, standing, source, arm in chunk
        }
        for answers in stored_answers(list(about)):
            texts = load_texts({answer[1] for answer in answers})
            table = []
            for pk, text, part, experiencer, values, confidence, prefilled, changed, seconds in answers:
                name, round, batch, standing, source, arm = about[pk]
                key, parts = texts[text]
                table.append(
                    (
                        *(key, part, name, experiencer, part_text(parts[part - 1])),
                        *map(orjson.loads(values).get, keys),
                        int(confidence) if confidence is not None and confidence.is_integer() else confidence,
                        *(round, batch, standing, source, None if prefilled is None else bool(prefilled)),
                        *(changed and orjson.loads(changed), seconds, arm, pk),
                        "" if experiencer == subject else span_text(experiencer, parts),
                    )
                )
            yield table


def stored_answers(assignments: list[int]) -> Iterator[list[Any]]:
    """In the order given, with JSON as text. The ORM's conversion of each row would take most of the time."""
    answers = Answer.objects.filter(assignment__in=assignments).order_by("assignment", "pk")
    values, changed = Cast("values", TextField()), Cast("changed", TextField())
    wanted = answers.values_list(
        "assignment", "text", "part", "experiencer", values, "confidence", "prefilled", changed, "seconds"
    )
    with connection.chunked_cursor() as cursor:
        cursor.execute(*wanted.query.sql_with_params())
        while found := cursor.fetchmany(3000):
            yield found


def load_texts(ids: set[int]) -> dict[int, tuple[str, list[Any]]]:
    found = Text.objects.filter(pk__in=ids).values_list("pk", "key", Cast("parts", TextField()))
    return {pk: (key, orjson.loads(parts)) for pk, key, parts in found}
