"""The main table: one row per annotator, text, part and experiencer.

Rows are built a column at a time, from JSON that is parsed once per chunk. Work per row would take most of the time.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
from django.db import connection
from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast

from annotation.exports.selection import in_chunks, included, with_standing
from annotation.exports.table import Kind, Row, Table
from annotation.models import Answer, Assignment, Study
from annotation.protocols.schema import Protocol
from annotation.spans import parse_span, span_text
from corpora.models import Text
from corpora.parts import part_text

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
QUESTION_KINDS: dict[str, Kind] = {"single": "text", "multiple": "list", "scale": "number", "text": "text"}
CHUNK_ROWS = 4000
IDS_PER_QUERY = 2000


def rows(study: Study, include: str = "counted") -> Iterator[dict[str, Any]]:
    return answers_table(study, included(study, include)).records()


def answer_kinds(protocol: Protocol) -> dict[str, Kind]:
    return LEADING | {question.key: QUESTION_KINDS[question.type] for question in protocol.questions} | TRAILING


def answers_table(study: Study, assignments: QuerySet[Assignment]) -> Table:
    """By assignment, in the order of answering. A progression is never split between chunks."""
    chunks = (as_rows(study, answers, assignments) for answers in by_assignment(assignments))
    count = Answer.objects.filter(assignment__in=assignments).count
    return Table(answer_kinds(study.protocol), filter(None, chunks), count)


def answers_by_text(study: Study, assignments: QuerySet[Assignment]) -> Iterator[list[Row]]:
    """The same rows, with all that are about one text in one chunk."""
    for chunk in in_chunks(study.corpus.texts.values_list("pk"), IDS_PER_QUERY):
        for ids, _ in portions(Answer.objects.filter(text__in=[pk for (pk,) in chunk]), "text"):
            answers = Answer.objects.filter(text__in=ids).order_by("text", "pk")
            if found := as_rows(study, answers, assignments):
                yield found


def by_assignment(assignments: QuerySet[Assignment]) -> Iterator[QuerySet[Answer]]:
    for chunk in in_chunks(assignments.values_list("pk"), IDS_PER_QUERY):
        for ids, size in portions(Answer.objects.filter(assignment__in=[pk for (pk,) in chunk]), "assignment"):
            answers = Answer.objects.filter(assignment__in=ids)
            if size <= CHUNK_ROWS:
                yield answers.order_by("assignment", "pk")
            else:  # One imported assignment can hold a whole corpus.
                for texts, _ in portions(answers, "text"):
                    yield answers.filter(text__range=(texts[0], texts[-1])).order_by("text", "pk")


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


def as_rows(study: Study, answers: QuerySet[Answer], assignments: QuerySet[Assignment]) -> list[Row]:
    """The rows of those answers that belong to one of the assignments."""
    stored = ("assignment", "text", "part", "experiencer", as_text("values"), "confidence", "prefilled")
    found = fetch(answers.values_list(*stored, as_text("changed"), "seconds"))
    about = describe(assignments.filter(pk__in={answer[0] for answer in found}))
    found = [answer for answer in found if answer[0] in about]
    if not found:
        return []
    owners, text_pks, numbers, experiencers, values, confidences, prefilled, changed, seconds = zip(*found, strict=True)
    pks, keys, stored_parts = zip(
        *fetch(Text.objects.filter(pk__in=set(text_pks)).values_list("pk", "key", as_text("parts"))), strict=True
    )
    key_of, parts_of = dict(zip(pks, keys, strict=True)), dict(zip(pks, parse_all(stored_parts), strict=True))
    parts = [parts_of[pk][number - 1] for pk, number in zip(text_pks, numbers, strict=True)]
    names, rounds, batches, standings, sources, arms = zip(*map(about.__getitem__, owners), strict=True)
    given = parse_all(values)
    whole = {value: int(value) for value in set(confidences) if value is not None and value.is_integer()}
    spans = set(filter(parse_span, set(experiencers)))
    columns: list[Iterable[Any]] = [
        *(map(key_of.__getitem__, text_pks), numbers, names, experiencers, map(part_text, parts)),
        *([answer.get(key) for answer in given] for key in study.protocol.by_key),
        *(map(whole.get, confidences, confidences), rounds, batches, standings, sources),
        map({0: False, 1: True}.get, prefilled),
        *(parse_all([cell or "null" for cell in changed]), seconds, arms, owners),
        [span_text(who, parts_of[pk]) if who in spans else "" for who, pk in zip(experiencers, text_pks, strict=True)],
    ]
    return list(zip(*columns, strict=True))


def describe(assignments: QuerySet[Assignment]) -> dict[int, tuple[Any, ...]]:
    fields = ("annotator__pseudonym", "round__number", "batch__number", "provenance", "standing", "source", "arm")
    found = with_standing(assignments).values_list("pk", *fields)
    return {
        pk: (name, round or given.get("round"), batch or given.get("batch"), standing, source, arm or None)
        for pk, name, round, batch, given, standing, source, arm in found
    }


def as_text(field: str) -> Cast:
    return Cast(field, TextField())


def parse_all(documents: Sequence[str]) -> list[Any]:
    return orjson.loads(f"[{','.join(documents)}]")


def fetch(wanted: QuerySet[Any, Any]) -> list[Any]:
    """Without the ORM's conversion of each row. The query is over before a slow reader gets any of it."""
    with connection.cursor() as cursor:
        cursor.execute(*wanted.query.sql_with_params())
        return cursor.fetchall()
