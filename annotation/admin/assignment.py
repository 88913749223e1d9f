"""One assignment: each progression beside its text, with the partners' answers under it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import mark_safe

from annotation import history
from annotation.admin.pages import page_of, study_page, study_view
from annotation.admin.review import decide, described
from annotation.models import COUNTED, Answer, Assignment, Study
from annotation.people import identities
from annotation.protocols.questions.base import Question, in_words
from annotation.review import quality
from annotation.review.monitoring import UNDECIDED
from annotation.review.standing import raw_assignments
from annotation.work.pages.story import highlights, part_html
from annotation.work.script import main_experiencer
from annotation.work.spans import parse_span, span_text
from corpora.models import Text

TEXTS_PER_PAGE = 25


class Cell(NamedTuple):
    text: str
    style: str


@study_view
def assignment_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    assignment = get_object_or_404(raw_assignments(study), pk=pk)
    following = raw_assignments(study).filter(UNDECIDED, pk__gt=pk).order_by("pk").values_list("pk", flat=True).first()
    if request.method == "POST":
        # After an exclusion the page stays, since reopening the seat usually follows.
        if decide(request, [assignment]) and request.POST["decision"] == "accept" and following:
            return redirect("study_assignment", study.slug, following)
        return redirect(request.get_full_path())
    peers = Assignment.objects.filter(round=assignment.round_id or 0, arm=assignment.arm)
    (row,) = described(study, Assignment.objects.filter(pk=pk), quality.flags(peers))
    texts = assignment.answers.values_list("text", flat=True)
    # In the order shown to the annotator. An import has no such order, and can be too large to sort.
    texts = texts.annotate(first=Min("pk")).order_by("first" if assignment.round_id else "text")
    page, questions = page_of(request, texts, TEXTS_PER_PAGE), study.protocol.questions
    context = {
        "row": row,
        "is_a_person": row.annotator.pseudonym not in identities.NOT_PEOPLE,
        "following": following,
        "page": page,
        "questions": questions,
        "progressions": progressions(assignment, list(page), questions),
        "checks": [
            (check, [(key, right, in_words(check.values.get(key))) for key, right in check.expected.items()])
            for check in assignment.checks.exclude(passed=None).order_by("position")
        ],
        "entries": history.of(assignment)[:20],
    }
    return study_page(request, study, "annotation/admin/assignment.html", str(assignment), "review", **context)


def progressions(assignment: Assignment, ids: list[int], questions: Sequence[Question]) -> list[dict[str, Any]]:
    texts, own, others = Text.objects.only("key", "parts").in_bulk(ids), defaultdict(list), defaultdict(list)
    for answer in assignment.answers.filter(text__in=ids).order_by("pk"):
        own[answer.text_id, answer.experiencer].append(answer)
    given = Answer.objects.filter(text__in=ids).exclude(assignment=assignment)
    # Starting from the texts keeps the database from walking through every assignment of the study.
    candidates = Assignment.objects.filter(COUNTED, pk__in=set(given.values_list("assignment", flat=True)))
    partners = {
        pk: name
        for pk, name, study, source in candidates.values_list("pk", "annotator__pseudonym", "study", "source")
        if study == assignment.study_id and source != Assignment.Source.ADJUDICATED
    }
    for answer in given.filter(assignment__in=partners).order_by("assignment"):
        shown = (partners[answer.assignment_id], cells(answer, questions, mark_changes=False))
        others[answer.text_id, answer.experiencer, answer.part].append(shown)
    found, protocol = [], assignment.study.protocol
    for (pk, experiencer), answers in sorted(own.items(), key=lambda item: ids.index(item[0][0])):
        text, by_part = texts[pk], {answer.part: answer for answer in answers}
        parts = [
            {
                "html": mark_safe(part_html(part, str.capitalize, highlights([parse_span(experiencer)], number))),
                "answer": by_part.get(number),
                "is_anothers": protocol.is_by_turns and main_experiencer(protocol, part) != experiencer,
                "cells": cells(by_part[number], questions) if number in by_part else [],
                "partners": others[pk, experiencer, number] if number in by_part else [],
            }
            for number, part in enumerate(text.parts, 1)
        ]
        who = span_text(experiencer, text.parts) or experiencer
        found.append({"text": text, "who": who, "confidence": answers[0].confidence, "parts": parts})
    return found


def cells(answer: Answer, questions: Sequence[Question], mark_changes: bool = True) -> list[Cell]:
    changed = (answer.changed or ()) if mark_changes else ()
    return [
        Cell(in_words(answer.values.get(q.key)), q.shape.value + "-answer" + " changed" * (q.key in changed))
        for q in questions
    ]
