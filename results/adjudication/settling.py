"""Which texts still need adjudicating. The list of texts and training go by this one rule.

A text is settled once it has an adjudicated answer for every part and experiencer that counts.
"""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import COUNTED, Answer, Assignment, Study
from annotation.work.spans import is_same_person
from corpora.models import Text

ADJUDICATED = Assignment.Source.ADJUDICATED


def counted_answers(study: Study) -> QuerySet[Answer]:
    # Asked of each answer, so that the database starts from the texts, and not from all of the
    # study's assignments.
    counted = Assignment.objects.filter(COUNTED, study=study, pk=OuterRef("assignment"))
    return Answer.objects.filter(Exists(counted))


def answered_texts(study: Study, *, only_open: bool = False) -> QuerySet[Text]:
    """In the corpus' order. An open text is not settled, though it may be in part."""
    texts = study.corpus.texts.order_by("pk")
    if not only_open:
        return texts.filter(Exists(counted_answers(study).filter(text=OuterRef("pk"))))
    texts = texts.filter(Exists(unmatched_answers(study).filter(text=OuterRef("pk"))))
    return texts.exclude(pk__in=settled_by_other_spans(study))


def is_settled(study: Study) -> bool:
    """Whether the study has adjudications, and they leave no text open."""
    adjudications = study.assignments.filter(COUNTED, source=ADJUDICATED)
    if not Answer.objects.filter(assignment__in=adjudications).exists():
        return False
    return not answered_texts(study, only_open=True).exists()


def adjudicated_answers(study: Study) -> QuerySet[Answer]:
    return counted_answers(study).filter(assignment__source=ADJUDICATED)


def unmatched_answers(study: Study) -> QuerySet[Answer]:
    """Those with no adjudicated answer for their part and their very experiencer."""
    matching = adjudicated_answers(study).filter(
        text=OuterRef("text"), part=OuterRef("part"), experiencer=OuterRef("experiencer")
    )
    return counted_answers(study).exclude(Exists(matching))


def settled_by_other_spans(study: Study) -> set[int]:
    """An adjudicator keeps only one of the spans that annotators marked for the same person."""
    adjudications = study.assignments.filter(COUNTED, source=ADJUDICATED)
    spans = Answer.objects.filter(assignment__in=adjudications, experiencer__contains=":")
    place = ("text", "part", "experiencer")
    kept = defaultdict(list)
    for text, part, span in spans.values_list(*place):
        kept[text, part].append(span)
    if not kept:
        return set()

    unmatched = unmatched_answers(study).filter(text__in=spans.values("text"))
    covered, still_open = set(), set()
    for text, part, experiencer in unmatched.values_list(*place).distinct():
        if any(is_same_person(experiencer, span) for span in kept[text, part]):
            covered.add(text)
        else:
            still_open.add(text)
    return covered - still_open
