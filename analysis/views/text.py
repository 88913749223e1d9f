"""The page that shows a text's progressions, and takes an adjudicated one."""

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
from corpora.models import Text
from corpora.parts import part_text
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from partwise.membership import researcher
from results.adjudication import cases as adjudication
from results.adjudication.cases import Case
from results.adjudication.forms import AdjudicationForm
from results.adjudication.settling import answered_texts


@study_view
def text_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    text = get_object_or_404(study.corpus.texts, pk=pk)
    cases = adjudication.cases(study, [pk]).get(pk, {})
    who = request.GET.get("experiencer") or next(iter(cases), "")
    if who not in cases:
        raise Http404
    case, is_sent = cases[who], request.method == "POST"
    form = AdjudicationForm(study.protocol, text, who, case, request.POST if is_sent else None)
    if is_sent and _save(request, study, text, who, form):
        return _onwards(request, study, text, who, list(cases))

    drawn = {each.key: each for each in study.protocol.questions if each.shape is not Shape.WORDS}
    question = drawn.get(request.GET.get("question", "")) or next(iter(drawn.values()), None)
    chart = _chart(text, case, question) if question else ""
    texts = answered_texts(study).values_list("pk", flat=True)
    # A form that comes back with errors is as stale as it was, until it has said that someone else
    # made a change.
    is_unwarned = form.is_bound and not form.has_error(NON_FIELD_ERRORS, "changed")
    context = {
        "text": text,
        "form": form,
        "version": form.seen if is_unwarned else case.version,
        "case": case,
        "who": who,
        "experiencers": [(key, _named(key, text), each) for key, each in cases.items()],
        "questions": drawn,
        "question": question,
        "chart": chart,
        "files": [download(f"{study} {text} {question.key}", "svg", chart)] if question else [],
        "previous": texts.filter(pk__lt=pk).last(),
        "next": texts.filter(pk__gt=pk).first(),
    }
    template = "analysis/text.html"
    return study_page(request, study, template, f"Text {text}", "progressions", **context)


def _named(experiencer: str, text: Text) -> str:
    return span_text(experiencer, text.parts) or experiencer


def _save(request: HttpRequest, study: Study, text: Text, who: str, form: AdjudicationForm) -> bool:
    """False if the form must be shown again, with what was entered."""
    is_removal = "remove" in request.POST
    if is_removal and not form.case.adjudicated:
        already = f"the adjudication of text {text} was removed already"
        messages.warning(request, f"Nothing changed: {already}.")
        return True
    if is_removal:
        question = f"Remove the adjudication of text {text}?"
        consequence = (
            f"Its labels for “{_named(who, text)}” are deleted for good. "
            "The annotators' answers stay."
        )
        confirm(request, question, consequence, "Remove the adjudication")
    elif not form.is_valid():
        return False

    progression = {} if is_removal else form.progression()
    try:
        adjudication.adjudicate(study, text, who, progression, form.seen, researcher(request))
    except Refused as error:
        form.add_error(None, ValidationError(str(error), "changed"))
        return False
    done = "Removed" if is_removal else "Saved"
    messages.success(request, f"{done} the adjudication of text {text}.")
    return True


def _onwards(
    request: HttpRequest, study: Study, text: Text, who: str, everyone: list[str]
) -> HttpResponse:
    """Back to this page, or on to the text's next experiencer and then the next open text."""
    if "next" not in request.POST:
        return redirect(request.get_full_path())
    if later := everyone[everyone.index(who) + 1 :]:
        return redirect(f"{request.path}?{urlencode({'experiencer': later[0]})}")
    following = answered_texts(study, only_open=True).filter(pk__gt=text.pk).first()
    if following:
        return redirect("text", study.slug, following.pk)
    return redirect("progressions", study.slug)


def _chart(text: Text, case: Case, question: Question) -> str:
    progressions = dict(case.raw)
    if case.adjudicated:
        progressions["Adjudicated"] = case.adjudicated
    parts = range(1, text.part_count + 1)
    answers: dict[str, list[Value]] = {}
    for name, given in progressions.items():
        answers[name] = [given.get(part, {}).get(question.key) for part in parts]

    columns = _columns(question, answers)
    places = {}
    for name, line in answers.items():
        places[name] = [_places(answer, question, list(columns)) for answer in line]
    title = f"Answers for {question.key} at each part of text {text}"
    shown = [part_text(part) for part in text.parts]
    return progression_chart(title, shown, list(columns.values()), places)


def _columns(question: Question, answers: dict[str, list[Value]]) -> dict[str, str]:
    """By key: a rating's steps, or the options that anyone chose."""
    if question.shape is Shape.NUMBER:
        return {step: step for step in question.choices}
    used = set()
    for line in answers.values():
        for answer in line:
            used.update(_chosen(answer))
    names = question.option_names | {NO_CHOICE: in_words([])}
    return {key: name for key, name in names.items() if key in used}


def _places(answer: Value, question: Question, columns: list[str]) -> list[float]:
    if isinstance(answer, int | float):
        return [answer - question.min]
    return [columns.index(key) for key in _chosen(answer)]


def _chosen(answer: Value) -> list[str]:
    return [NO_CHOICE] if answer == [] else as_posted(answer)
