"""What people said about themselves: one row for each person."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.models import Annotator, Questionnaire, Study
from annotation.protocols.questions.base import Value
from partwise.bulk import in_chunks
from partwise.errors import Refused
from results.exports.columns import SHAPE_KINDS
from results.exports.table import Kind, Row, Table

CHUNK = 1000


def questionnaire_table(study: Study, people: QuerySet[Annotator]) -> Table:
    questions = study.protocol.questionnaire
    if not questions:
        raise Refused(f"The protocol of '{study}' has no questionnaire.")
    kinds: dict[str, Kind] = {"annotator": "text"}
    kinds |= {question.key: SHAPE_KINDS[question.shape] for question in questions}
    return Table(kinds, filter(None, replies(people, [question.key for question in questions])))


def replies(people: QuerySet[Annotator], keys: list[str]) -> Iterator[list[Row]]:
    for chunk in in_chunks(people.values_list("pk", "pseudonym"), CHUNK):
        given: dict[int, dict[str, Value]] = defaultdict(dict)
        pages = Questionnaire.objects.filter(annotator__in=[pk for pk, _ in chunk])
        for pk, values in pages.values_list("annotator", "values"):
            given[pk] |= values
        yield [(name, *map(given[pk].get, keys)) for pk, name in chunk if pk in given]
