"""The page that shows a text's progressions, and takes an adjudicated one."""

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import urlencode

from analysis.rendering import download
from analysis.views.text_chart import text_chart
from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from annotation.protocols.questions.base import Shape
from annotation.work.spans import span_text
from corpora.models import Text
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from partwise.membership import researcher
from results.adjudication import cases as adjudication
from results.adjudication.forms import AdjudicationForm
from results.adjudication.pages import Page, page_with, pages_of
from results.adjudication.settling import answered_texts


@study_view
def text_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    text = get_object_or_404(study.corpus.texts, pk=pk)
    cases = adjudication.cases(study, [pk]).get(pk, {})
    who = request.GET.get("experiencer") or next(iter(cases), "")
    if who not in cases:
        raise Http404
    case, protocol = cases[who], study.protocol
    pages = pages_of(protocol, text, who)
    if not pages:
        raise Http404
    page = page_with(pages, request.GET.get("part", ""))
    sent = request.POST if request.method == "POST" else None
    form = AdjudicationForm(protocol, text, who, case, page, sent)
    if form.is_bound and _save(request, study, text, who, form, _extent(page, pages)):
        return _onwards(request, study, text, _still_to_come(who, list(cases), page, pages))

    drawn = {each.key: each for each in protocol.part_questions if each.shape is not Shape.WORDS}
    question = drawn.get(request.GET.get("question", "")) or next(iter(drawn.values()), None)
    chart = text_chart(text, case, question, page) if question else ""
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
        "page": page,
        "pages": [(each, not case.adjudicated.keys().isdisjoint(each.rated)) for each in pages],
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


def _extent(page: Page, pages: list[Page]) -> str:
    return f", parts {page.first} to {page.last}" if len(pages) > 1 else ""


def _save(
    request: HttpRequest, study: Study, text: Text, who: str, form: AdjudicationForm, extent: str
) -> bool:
    """False if the form must be shown again, with what was entered."""
    is_removal = "remove" in request.POST
    if is_removal and not form.case.adjudicated:
        already = f"the adjudication of text {text} was removed already"
        messages.warning(request, f"Nothing changed: {already}.")
        return True
    if is_removal:
        question = f"Remove the adjudication of text {text}?"
        consequence = (
            f"Its labels for “{_named(who, text)}” are deleted for good, at every part. "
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
    if is_removal:
        messages.success(request, f"Removed the adjudication of text {text}.")
    else:
        messages.success(request, f"Saved the adjudication of text {text}{extent}.")
    return True


def _still_to_come(who: str, everyone: list[str], page: Page, pages: list[Page]) -> str:
    """The query that leads to this text's next page or next experiencer, if there is one."""
    if page != pages[-1]:
        return urlencode({"experiencer": who, "part": str(page.last + 1)})
    later = everyone[everyone.index(who) + 1 :]
    return urlencode({"experiencer": later[0]}) if later else ""


def _onwards(request: HttpRequest, study: Study, text: Text, to_come: str) -> HttpResponse:
    """Back to this page, or on through this text and then to the next open one."""
    if "next" not in request.POST:
        return redirect(request.get_full_path())
    if to_come:
        return redirect(f"{request.path}?{to_come}")
    following = answered_texts(study, only_open=True).filter(pk__gt=text.pk).first()
    if following:
        return redirect("text", study.slug, following.pk)
    return redirect("progressions", study.slug)
