"""The report's pages in the admin."""

from collections.abc import Mapping

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header, urlencode

from analysis import rendering, reports
from analysis.models import Report
from analysis.options import MARKED, ReportOptions, experiencers
from annotation.admin.pages import study_page, study_view
from annotation.models import Study
from annotation.protocols import merges
from annotation.protocols.schema import Protocol
from partwise.errors import Refused
from partwise.membership import researcher
from results.exports.choices import LABELS

TEMPLATE = "analysis/report.html"


class OptionsForm(forms.Form):
    labels = forms.ChoiceField(choices={name: name.capitalize() for name in LABELS}, required=False)
    # The list may not hold every speaker, so it is the options that check the name.
    experiencer = forms.CharField(required=False, max_length=200)
    merge = forms.CharField(label="Merge labels", required=False, max_length=2000)
    resamples = forms.IntegerField(required=False)
    width = forms.FloatField(label="Interval to plan for", required=False)
    seed = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, study: Study, data: Mapping[str, object]) -> None:
        super().__init__(data)
        people = {"": "Everyone"}
        for name in filter(None, [*experiencers(study), str(data.get("experiencer", ""))]):
            people[name] = _shown(name, study.protocol)
        self.fields["experiencer"].widget = forms.Select(choices=list(people.items()))
        self.fields["merge"].widget.attrs["placeholder"] = _example_merges(study.protocol)

    def options(self) -> ReportOptions:
        given = {name: value for name, value in self.cleaned_data.items() if value is not None}
        return ReportOptions(**given)


@study_view
def report(request: HttpRequest, study: Study) -> HttpResponse:
    """Shows the report if it is up to date, and otherwise the job that computes it."""
    form = OptionsForm(study, request.GET)
    if form.is_valid():
        options = form.options()
        try:
            if found := reports.current(study, options):
                return _show(request, study, found, is_current=True)
            if reports.size(study, options):
                return redirect(reports.queue(study, options, researcher(request)))
        except Refused as error:
            form.add_error(None, str(error))
    return study_page(request, study, TEMPLATE, "Report", "report", form=form)


@study_view
def stored_report(request: HttpRequest, study: Study, pk: int, ending: str = "") -> HttpResponse:
    found = study.reports.filter(pk=pk).first()
    # Only the latest few are kept, and one of an older format cannot be shown.
    if found is None or (ending != "json" and not reports.is_readable(found)):
        return redirect("report", study.slug)
    is_current = reports.refresh(found)
    if not ending:
        return _show(request, study, found, is_current=is_current)
    if ending == "json":
        response = HttpResponse(found.content, content_type="application/json")
    else:
        response = HttpResponse(rendering.as_html(found.read()))
    name = f"{study.slug}-report.{ending}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def _show(request: HttpRequest, study: Study, found: Report, *, is_current: bool) -> HttpResponse:
    context = {
        "form": OptionsForm(study, found.options),
        "stored": found,
        "update": "" if is_current else urlencode(found.options),
        **rendering.page(found.read())._asdict(),
    }
    return study_page(request, study, TEMPLATE, "Report", "report", **context)


def _shown(experiencer: str, protocol: Protocol) -> str:
    if protocol.is_by_turns:
        return experiencer
    return "Marked spans" if experiencer == MARKED else experiencer.capitalize()


def _example_merges(protocol: Protocol) -> str:
    if protocol.merge not in merges.NO_MERGE:
        return f"The study's: {protocol.merge}. Or none"
    offered = []
    for question in protocol.questions:
        offered += [option.key for option in question.options]
    if not offered:
        return ""
    own = f"both={offered[0]}+{offered[1]}"
    named = merges.suggest(offered)
    return f"{named} or {own}" if named else own
