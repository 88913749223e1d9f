"""The list of answered texts, with how far their annotators differ."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode

from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from annotation.protocols.questions.base import Question
from corpora.cleaning import one_line
from corpora.models import Text
from corpora.parts import part_words
from partwise.pages import number_in
from results.adjudication import cases as adjudication
from results.adjudication.cases import Case
from results.adjudication.settling import answered_texts

PAGE = 50


class Listed(NamedTuple):
    text: Text
    words: str
    annotators: int
    # Parts with several answers to the first question, and those where the answers differ.
    compared: int
    disputed: int
    experiencers: int
    adjudicated: int


@study_view
def text_list(request: HttpRequest, study: Study) -> HttpResponse:
    wanted, only_open = one_line(request.GET.get("id", "")), "open" in request.GET
    texts = answered_texts(study, only_open=only_open)
    texts = texts.filter(key__icontains=wanted, pk__gt=number_in(request.GET.get("after")))
    # One more than fits tells whether there is a next page.
    found = list(texts[: PAGE + 1])
    more = ""
    if len(found) > PAGE:
        found.pop()
        more = urlencode(request.GET.dict() | {"after": found[-1].pk})

    question = (study.protocol.part_questions or study.protocol.questions)[0]
    cases = adjudication.cases(study, [text.pk for text in found])
    # A text's answers can stop counting between the two queries.
    found = [text for text in found if text.pk in cases]
    still_open = answered_texts(study, only_open=True).filter(pk__in=list(cases))
    context = {
        "rows": [_listed(text, list(cases[text.pk].values()), question) for text in found],
        "still_open": set(still_open.values_list("pk", flat=True)),
        "more": more,
        "wanted": wanted,
        "only_open": only_open,
        "question": question,
    }
    template = "analysis/texts.html"
    return study_page(request, study, template, "Progressions", "progressions", **context)


def _listed(text: Text, cases: list[Case], question: Question) -> Listed:
    annotators: set[str] = set()
    compared = disputed = 0
    for case in cases:
        annotators.update(case.raw)
        for part in range(1, text.part_count + 1):
            if len(case.answers(part, question.key)) > 1:
                compared += 1
                disputed += case.is_disputed(part, question.key)
    return Listed(
        text=text,
        words=part_words(text.parts)[:200],
        annotators=len(annotators),
        compared=compared,
        disputed=disputed,
        experiencers=len(cases),
        adjudicated=sum(bool(case.adjudicated) for case in cases),
    )
