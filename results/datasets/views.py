"""The admin's Data tab."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Study
from annotation.review.standing import in_words
from partwise.membership import researcher
from results.datasets import freezing
from results.datasets.files import FILE_FORMATS, dataset_response
from results.exports.choices import LABELS, Export
from results.exports.formats import FORMATS
from results.exports.responses import export_response

# A study with more answers than this is frozen by a job.
AT_ONCE = 100_000
EXPORT_OPTIONS = ("table", "labels", "include")
FORMAT_NAMES = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines", "parquet": "Parquet"}
OTHER_TABLES = {
    "assignments": "One row for each annotator and batch, with its status, checks and review.",
    "checks": "What was expected and given in attention checks, practice and gold texts.",
    "feedback": "What annotators wrote about the study at the end, one row for each comment.",
}
QUESTIONNAIRE = {"questionnaire": "What each person said about themselves. It is personal data."}


class FreezeForm(forms.Form):
    name = forms.CharField(
        max_length=freezing.LONGEST_NAME, required=False, label="Name (optional)"
    )
    labels = forms.ChoiceField(choices=LABELS)


def data_tab(study: Study) -> HttpResponse:
    return redirect("study-data", study.slug)


@study_view
def data(request: HttpRequest, study: Study) -> HttpResponse:
    export = Export(study)
    left_out = export.left_out()
    datasets = study.datasets.select_related("created_by").defer("protocol_source", "facts")
    context = {
        "counted": export.assignments.count(),
        "left_out": left_out.total(),
        "left_out_words": in_words(left_out),
        "adjudicated": Export(study, labels="adjudicated").assignments.count(),
        "labels": LABELS,
        "formats": FORMAT_NAMES,
        "other_tables": OTHER_TABLES | (QUESTIONNAIRE if study.protocol.questionnaire else {}),
        "form": FreezeForm(label_suffix=""),
        "datasets": datasets.order_by("-pk"),
    }
    return study_page(request, study, "results/data.html", "Data", "data", **context)


@study_view
def download(request: HttpRequest, study: Study) -> HttpResponseBase:
    chosen = {name: request.GET[name] for name in EXPORT_OPTIONS if name in request.GET}
    format = request.GET.get("format", "csv")
    # The page offers this table among the formats, since it comes in only one.
    if format == "progressions":
        format = "jsonl"
        chosen["table"] = "progressions"
    if format not in FORMATS:
        raise Http404
    with showing_refusals(request):
        return export_response(Export(study, **chosen), format, bom=True)
    return data_tab(study)


@study_view
@require_POST
def freeze(request: HttpRequest, study: Study) -> HttpResponse:
    form = FreezeForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose the labels, and a name of up to 100 characters.")
        return data_tab(study)
    user = researcher(request)
    with showing_refusals(request):
        if study.assignments.filter(answers__isnull=False)[AT_ONCE:].exists():
            return redirect(freezing.queue_freezing(study, user, **form.cleaned_data))
        before = study.datasets.count()
        dataset = freezing.freeze(study, user, **form.cleaned_data)
        is_new = study.datasets.count() > before
        outcome = "is frozen" if is_new else "already holds exactly these answers"
        messages.success(request, f"{dataset} {outcome}. Download it below, with its data card.")
    return data_tab(study)


@study_view
def dataset_file(request: HttpRequest, study: Study, pk: int, format: str) -> HttpResponseBase:
    if format not in FILE_FORMATS:
        raise Http404
    with showing_refusals(request):
        dataset = get_object_or_404(study.datasets, pk=pk)
        is_wanted = "questionnaire" in request.GET
        return dataset_response(dataset, format, bom=True, questionnaire=is_wanted)
    return data_tab(study)


@study_view
def dataset_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    dataset = get_object_or_404(study.datasets, pk=pk)
    if request.method == "POST":
        with showing_refusals(request):
            freezing.delete(dataset, researcher(request))
            messages.success(request, f"{dataset} is deleted. The study's answers are untouched.")
        return data_tab(study)
    context = {
        "dataset": dataset,
        "labels": LABELS[dataset.labels],
        "left_out": in_words(dataset.facts["left_out"]),
        "formats": FORMAT_NAMES,
    }
    return study_page(request, study, "results/dataset.html", str(dataset), "data", **context)
