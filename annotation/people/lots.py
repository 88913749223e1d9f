"""The lot that decides a tie between equally good annotators of a text.

It is drawn from the text's id and the annotator's name, so every export gives the same labels, with
no leaning towards an annotator or a label. A name can be erased, and then its lots are kept.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.models import Annotator, Answer, Assignment, Lot, Study
from partwise.bulk import insert_rows

# By assignment and text id.
Kept = Mapping[tuple[int, str], str]
FIELDS = ("assignment", "text", "drawn")


class Drawn(NamedTuple):
    assignment: int
    text: int
    # The text's id, as it was imported.
    key: str
    drawn: str


def draw(text_id: str, name: str) -> str:
    """The greater lot wins."""
    return hashlib.sha256(f"{text_id}\n{name}".encode()).hexdigest()[:16]


def drawn_in(assignments: QuerySet[Assignment], name: str) -> list[Drawn]:
    answers = Answer.objects.filter(assignment__in=assignments)
    rated = answers.values_list("assignment", "text", "text__key").distinct()
    return [Drawn(assignment, text, key, draw(key, name)) for assignment, text, key in rated]


def as_rows(drawn: Iterable[Drawn]) -> Iterator[tuple[int, int, str]]:
    return ((each.assignment, each.text, each.drawn) for each in drawn)


def keep(annotator: Annotator) -> None:
    """Call this in a transaction, before the annotator's name changes."""
    drawn = drawn_in(annotator.assignments.all(), annotator.pseudonym)
    insert_rows(Lot, FIELDS, as_rows(drawn))


def kept(study: Study) -> Kept:
    lots = Lot.objects.filter(assignment__study=study)
    rows = lots.values_list("assignment", "text__key", "drawn")
    return {(assignment, text_id): drawn for assignment, text_id, drawn in rows}
