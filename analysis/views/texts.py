"""The pages that show each text's progressions, and take an adjudicated one."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import urlencode

from analysis.charts.progressions import progression_chart
from analysis.rendering import download
from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from annotation.protocols.questions.base import Question, Shape, Value, as_posted, in_words
from annotation.protocols.questions.cells import NO_CHOICE
from annotation.work.spans import span_text
from corpora.cleaning import one_line
from corpora.models import Text
from corpora.parts import part_text, part_words
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from results.adjudication import cases as adjudication
from results.adjudication.cases import Case
from results.adjudication.forms import AdjudicationForm

PAGE = 50


@study_view
def text_list(request: HttpRequest, study: Study) -> HttpResponse:
    wanted, only_open, after = one_line(request.GET.get("id", "")), "open" in request.GET, request.GET.get("after", "")
    texts = adjudication.answered_texts(study, only_open=only_open)
    texts = texts.filter(key__icontains=wanted, pk__gt=int(after) if after.isdecimal() and len(after) < 19 else 0)
    found = list(texts[: PAGE + 1])
    cases, question = adjudication.cases(study, [text.pk for text in found]), study.protocol.questions[0]
    rows = [_summary(text, list(cases[text.pk].values()), question) for text in found[:PAGE] if text.pk in cases]
    more = urlencode(request.GET.dict() | {"after": found[PAGE - 1].pk}) if len(found) > PAGE else ""
    context = {"rows": rows, "more": more, "wanted": wanted, "only_open": only_open, "question": question}
    return study_page(request, study, "analysis/texts.html", "Progressions", "progressions", **context)


def _summary(text: Text, cases: list[Case], question: Question) -> dict[str, Any]:
    parts = range(1, text.part_count + 1)
    compared = [(case, part) for case in cases for part in parts if len(case.answers(part, question.key)) > 1]
    return {
        "text": text,
        "words": part_words(text.parts)[:200],
        "annotators": len({name for case in cases for name in case.raw}),
        "compared": len(compared),
        "disputed": sum(case.is_disputed(part, question.key) for case, part in compared),
        "adjudicated": sum(bool(case.adjudicated) for case in cases),
        "experiencers": len(cases),
    }


@study_view
def text_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    text, protocol = get_object_or_404(study.corpus.texts, pk=pk), study.protocol
    cases = adjudication.cases(study, [pk]).get(pk, {})
    who = request.GET.get("experiencer") or next(iter(cases), "")
    if who not in cases:
        raise Http404
    form = AdjudicationForm(protocol, text, who, cases[who], request.POST if request.method == "POST" else None)
    if request.method == "POST" and (leaving := _save(request, study, text, who, form, list(cases))):
        return leaving

    drawn = {key: question for key, question in protocol.by_key.items() if question.shape is not Shape.WORDS}
    question = drawn.get(request.GET.get("question", "")) or next(iter(drawn.values()), None)
    chart = _chart(text, cases[who], question) if question else ""
    texts = adjudication.answered_texts(study).values_list("pk", flat=True)
    # Until someone's change has been pointed out, a form that comes back with errors is as stale as it was.
    is_unwarned = form.is_bound and not form.has_error(NON_FIELD_ERRORS, "changed")
    context = {
        "text": text,
        "form": form,
        "version": form.seen if is_unwarned else cases[who].version,
        "case": cases[who],
        "who": who,
        "experiencers": [(key, span_text(key, text.parts) or key, case) for key, case in cases.items()],
        "questions": drawn,
        "question": question,
        "chart": chart,
        "files": [download(f"{study} {text} {question.key}", "svg", chart)] if question else [],
        "previous": texts.filter(pk__lt=pk).last(),
        "next": texts.filter(pk__gt=pk).first(),
    }
    return study_page(request, study, "analysis/text.html", f"Text {text}", "progressions", **context)


def _save(
    request: HttpRequest, study: Study, text: Text, who: str, form: AdjudicationForm, everyone: list[str]
) -> HttpResponse | None:
    """Where to go next, or None to show the form again with what was entered."""
    is_removal = "remove" in request.POST
    if is_removal and not form.case.adjudicated:
        messages.warning(request, f"Nothing changed: the adjudication of text {text} was removed already.")
        return redirect(request.get_full_path())
    if is_removal:
        about = span_text(who, text.parts) or who
        consequence = f"Its labels for “{about}” are deleted for good. The annotators' answers stay."
        confirm(request, f"Remove the adjudication of text {text}?", consequence, "Remove the adjudication")
    elif not form.is_valid():
        return None
    try:
        adjudication.adjudicate(study, text, who, {} if is_removal else form.progression(), form.seen, request.user)
    except Refused as error:
        form.is_valid()
        form.add_error(None, ValidationError(str(error), "changed"))
        return None
    messages.success(request, f"{'Removed' if is_removal else 'Saved'} the adjudication of text {text}.")
    if "next" not in request.POST:
        return redirect(request.get_full_path())
    if later := everyone[everyone.index(who) + 1 :]:
        return redirect(f"{request.path}?{urlencode({'experiencer': later[0]})}")
    following = adjudication.answered_texts(study, only_open=True).filter(pk__gt=text.pk).first()
    return redirect("text", study.slug, following.pk) if following else redirect("progressions", study.slug)


def _chart(text: Text, case: Case, question: Question) -> str:
    lines = case.raw | ({"Adjudicated": case.adjudicated} if case.adjudicated else {})
    answers = {
        name: [given.get(part, {}).get(question.key) for part in range(1, text.part_count + 1)]
        for name, given in lines.items()
    }
    if question.shape is Shape.NUMBER:
        columns = list(question.choices)
        places = {name: [[] if a is None else [a - question.min] for a in row] for name, row in answers.items()}
    else:
        used = {key for row in answers.values() for answer in row for key in _chosen(answer)}
        names = question.option_names | {NO_CHOICE: in_words([])}
        order = [key for key in names if key in used]
        columns = [names[key] for key in order]
        places = {name: [list(map(order.index, _chosen(a))) for a in row] for name, row in answers.items()}
    title = f"Answers for {question.key} at each part of text {text}"
    return progression_chart(title, [part_text(part) for part in text.parts], columns, places)


def _chosen(answer: Value) -> list[str]:
    return [NO_CHOICE] if answer == [] else as_posted(answer)
