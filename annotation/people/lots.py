"""The lot that decides a tie between equally good annotators of a text.

It is drawn from the text's id and the annotator's name, so every export gives the same labels, with
no leaning towards an annotator or a label. A name can be erased, and then its lots are kept.
"""

import hashlib
from collections.abc import Mapping

from annotation.models import Annotator, Answer, Lot, Study

# By assignment and text id.
Kept = Mapping[tuple[int, str], str]


def draw(text_id: str, name: str) -> str:
    """The greater lot wins."""
    return hashlib.sha256(f"{text_id}\n{name}".encode()).hexdigest()[:16]


def keep(annotator: Annotator) -> None:
    """Call this before the annotator's name changes."""
    answers = Answer.objects.filter(assignment__annotator=annotator)
    rated = answers.values_list("assignment", "text", "text__key").distinct()
    Lot.objects.bulk_create(
        Lot(assignment_id=assignment, text_id=text, drawn=draw(key, annotator.pseudonym))
        for assignment, text, key in rated
    )


def kept(study: Study) -> Kept:
    lots = Lot.objects.filter(assignment__study=study)
    rows = lots.values_list("assignment", "text__key", "drawn")
    return {(assignment, text_id): drawn for assignment, text_id, drawn in rows}
