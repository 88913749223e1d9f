"""The main table: one row per annotator, text, part and experiencer.

Rows are built a column at a time, from JSON that is parsed once per chunk. Work per row would take most of the time.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import orjson
from django.db import connection
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from annotation.models import Answer, Assignment, Study
from annotation.protocols.questions.base import Shape
from annotation.protocols.schema import Protocol
from annotation.review.standing import in_chunks, included, with_standing
from annotation.work.spans import parse_span, span_text
from corpora.models import Text
from corpora.parts import Part, part_text
from results.exports.table import Chunk, Columns, Kind, Table, columns_of

LEADING: dict[str, Kind] = {
    "text_id": "text",
    "part": "integer",
    "annotator": "text",
    "experiencer": "text",
    "text": "text",
}
TRAILING: dict[str, Kind] = {
    "confidence": "number",
    "round": "integer",
    "batch": "integer",
    "status": "text",
    "source": "text",
    "prefilled": "boolean",
    "changed": "list",
    "seconds": "number",
    "arm": "text",
    "assignment": "integer",
    "experiencer_text": "text",
}
SHAPE_KINDS: dict[Shape, Kind] = {
    Shape.OPTION: "text",
    Shape.OPTIONS: "choices",
    Shape.NUMBER: "number",
    Shape.WORDS: "text",
}
CHUNK_ROWS = 3000
IDS_PER_QUERY = 1000
# For each assignment, what all its rows share.
About = dict[int, tuple[Any, ...]]


def rows(study: Study, include: str = "counted") -> Iterator[dict[str, Any]]:
    return answers_table(study, included(study, include)).records()


def answer_kinds(protocol: Protocol) -> dict[str, Kind]:
    return LEADING | {question.key: SHAPE_KINDS[question.shape] for question in protocol.questions} | TRAILING


def answers_table(study: Study, assignments: QuerySet[Assignment]) -> Table:
    """By assignment, in the order of answering. A progression is never split between chunks."""
    count = Answer.objects.filter(assignment__in=assignments).count
    return Table(answer_kinds(study.protocol), filter(None, answers_by_assignment(study, assignments)), count)


def answers_by_assignment(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    for chunk in in_chunks(described(assignments), IDS_PER_QUERY):
        about = by_id(chunk)
        for ids, size in portions(Answer.objects.filter(among("assignment", about)), "assignment"):
            answers = Answer.objects.filter(among("assignment", ids))
            if size <= CHUNK_ROWS:
                yield as_rows(study, answers.order_by("assignment", "pk"), about)
                continue
            # One imported assignment can hold a whole corpus.
            for texts, _ in portions(answers, "text"):
                yield as_rows(study, answers.filter(among("text", texts)).order_by("text", "pk"), about)


def answers_by_text(study: Study, assignments: QuerySet[Assignment]) -> Iterator[Chunk]:
    """The same rows, with all that are about one text in one chunk."""
    for chunk in in_chunks(study.corpus.texts.values_list("pk"), IDS_PER_QUERY):
        for ids, _ in portions(Answer.objects.filter(among("text", [pk for (pk,) in chunk])), "text"):
            answers = Answer.objects.filter(among("text", ids))
            owners = {pk for (pk,) in fetch(answers.values_list("assignment").distinct())}
            about = by_id(described(assignments.filter(among("pk", owners)))) if owners else {}
            if found := as_rows(study, answers.order_by("text", "pk"), about):
                yield found


def portions(answers: QuerySet[Answer], field: str) -> Iterator[tuple[list[int], int]]:
    """Runs of the field's values, each with its number of answers. Only a run of one can exceed CHUNK_ROWS."""
    ids, size = list[int](), 0
    for pk, count in answers.values_list(field).annotate(Count("pk")).order_by(field):
        if ids and size + count > CHUNK_ROWS:
            yield ids, size
            ids, size = [], 0
        ids.append(pk)
        size += count
    if ids:
        yield ids, size


def as_rows(study: Study, answers: QuerySet[Answer], about: About) -> Chunk:
    """The rows of those answers whose assignment is described in `about`."""
    stored = ("assignment", "text", "part", "experiencer", as_text("values"), "confidence", "prefilled")
    found = [row for row in fetch(answers.values_list(*stored, as_text("changed"), "seconds")) if row[0] in about]
    if not found:
        return []
    owners, text_pks, numbers, experiencers, values, confidences, prefilled, changed, seconds = columns_of(found)
    key_of, parts_of = load_texts(set(text_pks))
    parts = [parts_of[pk][number - 1] for pk, number in zip(text_pks, numbers, strict=True)]
    names, rounds, batches, standings, sources, arms = columns_of(look_up(about, owners))
    given = parse_all(values)
    whole = {value: int(value) if value is not None and value.is_integer() else value for value in set(confidences)}
    marked = [""] * len(found)
    if any(map(parse_span, set(experiencers))):
        marked = list(map(span_text, experiencers, look_up(parts_of, text_pks)))
    return Columns(
        [
            *(look_up(key_of, text_pks), numbers, names, experiencers, list(map(part_text, parts))),
            *(list(map(dict.get, given, repeat(key))) for key in study.protocol.by_key),
            *(look_up(whole, confidences), rounds, batches, standings, sources),
            look_up({0: False, 1: True, None: None}, prefilled),
            *(parse_all([cell or "null" for cell in changed]), seconds, arms, owners, marked),
        ]
    )


def look_up(mapping: dict[Any, Any], keys: Iterable[Any]) -> list[Any]:
    return list(map(mapping.__getitem__, keys))


def load_texts(ids: set[int]) -> tuple[dict[int, str], dict[int, list[Part]]]:
    texts = Text.objects.filter(among("pk", ids))
    pks, keys, parts = columns_of(fetch(texts.values_list("pk", "key", as_text("parts"))))
    return dict(zip(pks, keys, strict=True)), dict(zip(pks, parse_all(parts), strict=True))


def described(assignments: QuerySet[Assignment]) -> QuerySet[Any, Any]:
    fields = ("annotator__pseudonym", "round__number", "batch__number", as_text("provenance"), "standing", "source")
    return with_standing(assignments).values_list("pk", *fields, "arm")


def by_id(assignments: Iterable[Any]) -> About:
    return {
        pk: (name, round or given.get("round"), batch or given.get("batch"), standing, source, arm or None)
        for pk, name, round, batch, provenance, standing, source, arm in assignments
        for given in [orjson.loads(provenance)]
    }


def among(field: str, ids: Collection[int]) -> Q:
    """Like `in`, without the ORM's check of each value, which takes longer than the query.

    The bounds keep PostgreSQL on the index while it has no statistics, as after a large import.
    """
    listed = RawSQL(", ".join(["%s"] * len(ids)), list(ids))
    return Q(**{f"{field}__in": listed, f"{field}__gte": min(ids), f"{field}__lte": max(ids)})


def as_text(field: str) -> Cast:
    return Cast(field, TextField())


def parse_all(documents: Sequence[str]) -> list[Any]:
    return orjson.loads(f"[{','.join(documents)}]")


def fetch(wanted: QuerySet[Any, Any]) -> list[Any]:
    """Without the ORM's conversion of each row. The query is over before a slow reader gets any of it."""
    with connection.cursor() as cursor:
        cursor.execute(*wanted.query.sql_with_params())
        return cursor.fetchall()
