"""The report's pages in the admin."""

from typing import Any

import orjson
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header, urlencode

from analysis import merges, rendering, reports
from analysis.models import Report
from analysis.options import MARKED, ReportOptions, experiencers
from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from partwise.errors import Refused
from results.exports.choices import LABELS


class OptionsForm(forms.Form):
    labels = forms.ChoiceField(choices=[(name, name.capitalize()) for name in LABELS], required=False)
    experiencer = forms.ChoiceField(required=False)
    merge = forms.CharField(label="Merge labels", required=False, max_length=2000)
    resamples = forms.IntegerField(required=False)
    seed = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        people = [
            (name, "Marked spans" if name == MARKED else name.capitalize()) for name in experiencers(study.protocol)
        ]
        self.fields["experiencer"].choices = [("", "Everyone"), *people]  # type: ignore[attr-defined]
        offered = [option.key for question in study.protocol.questions for option in question.options]
        example = f"both={offered[0]}+{offered[1]}" if offered else ""
        self.fields["merge"].widget.attrs["placeholder"] = " or ".join(filter(None, [merges.suggest(offered), example]))


@study_view
def report(request: HttpRequest, study: Study) -> HttpResponse:
    """Shows the report if it is up to date, and otherwise the progress of the job that computes it."""
    form = OptionsForm(study, request.GET)
    if form.is_valid():
        options = ReportOptions(**{name: value for name, value in form.cleaned_data.items() if value is not None})
        try:
            if found := reports.current(study, options):
                return _show(request, study, found, is_current=True)
            if reports.size(study, options):
                return redirect(reports.queue(study, options, request.user))
        except Refused as error:
            form.add_error(None, str(error))
    return study_page(request, study, "analysis/report.html", "Report", "report", form=form)


@study_view
def stored_report(request: HttpRequest, study: Study, pk: int, ending: str = "") -> HttpResponse:
    found = study.reports.filter(pk=pk).first()
    if found is None:  # Only the latest few are kept.
        return redirect("report", study.slug)
    is_current = reports.refresh(found)
    if not ending:
        return _show(request, study, found, is_current=is_current)
    if ending == "json":
        response = HttpResponse(found.content, content_type="application/json")
    else:
        response = HttpResponse(rendering.as_html(orjson.loads(found.content)))
    response["Content-Disposition"] = content_disposition_header(True, f"{study.slug}-report.{ending}") or ""
    return response


def _show(request: HttpRequest, study: Study, found: Report, *, is_current: bool) -> HttpResponse:
    options = found.options
    return study_page(
        request,
        study,
        "analysis/report.html",
        "Report",
        "report",
        form=OptionsForm(study, options),
        stored=found,
        update="" if is_current else urlencode(options),
        **rendering.context(orjson.loads(found.content)),
    )
