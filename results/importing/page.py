"""The admin's page for uploading answers."""

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.models import Study
from corpora.uploads import Upload
from partwise.errors import Refused
from partwise.membership import researcher, visible
from partwise.pages import admin_page
from results.importing.annotations import TABLES
from results.importing.uploads import Imported, queue_import


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text="CSV, TSV, xlsx, JSON, JSON Lines, Parquet, or a dataset's or x-enVENT's zip."
    )
    study = forms.SlugField(
        max_length=50,
        help_text="One of your studies. For x-enVENT, a new name creates the study and its corpus.",
        widget=forms.TextInput({"list": "studies", "autocomplete": "off"}),
    )
    table = forms.ChoiceField(label="The file holds", choices=TABLES, required=False)
    adjudicated = forms.BooleanField(
        label="These are adjudicated labels",
        required=False,
        help_text=(
            "They are stored next to the raw ones. Of x-enVENT, this takes the aggregated labels."
        ),
    )
    encoding = forms.CharField(
        required=False, max_length=40, help_text="If not UTF-8, UTF-16 or Windows-1252."
    )
    sheet = forms.CharField(
        required=False, max_length=100, help_text="If a workbook has several tables."
    )


@admin.site.admin_view
def import_page(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    initial = {"study": request.GET.get("study")}
    form = ImportForm(request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        try:
            return redirect(queue_import(user=user, **form.cleaned_data))
        except Refused as error:
            form.add_error("file", str(error))
    context = {
        "form": form,
        "studies": visible(Study.objects.order_by("slug"), user).values_list("slug", flat=True),
        "result": result_of(Upload(user, request.GET.get("done", ""))),
    }
    return admin_page(request, "results/import.html", "Import answers", **context)


def result_of(upload: Upload) -> Imported | None:
    job = upload.job()
    # The token could also be that of an upload of texts.
    if job and job.result and "study" in job.result:
        return job.result
    return None
