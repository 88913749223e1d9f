"""A study's report, and importing answers."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis import reports
from analysis.options import MOST_RESAMPLES, ReportOptions
from api.base import StrictSerializer, member_study, validated
from api.jobs import JobSerializer, accepted
from partwise.membership import researcher
from results.exports.choices import LABELS
from results.importing.annotations import TABLES
from results.importing.uploads import queue_import

# A report this small takes about a second, so a notebook gets it without polling.
ANSWERS_AT_ONCE = 20_000
REPORT = OpenApiResponse(OpenApiTypes.OBJECT, "The same JSON as from `partwise report`.")


class ReportOptionsSerializer(StrictSerializer):
    labels = serializers.ChoiceField(
        list(LABELS),
        required=False,
        help_text="Raw, unless all are adjudicated.",
    )
    experiencer = serializers.CharField(
        required=False,
        help_text="The protocol's subject, a speaker's name, or `marked` for the spans.",
    )
    merge = serializers.CharField(
        required=False,
        max_length=2000,
        help_text="By default the study's. `none`, `thesis`, `paper` or `good=joy+relief`.",
    )
    resamples = serializers.IntegerField(required=False, min_value=0, max_value=MOST_RESAMPLES)
    seed = serializers.IntegerField(required=False, min_value=0)
    width = serializers.FloatField(required=False, help_text="Of alpha's interval, to plan for.")


class AnswersUploadSerializer(StrictSerializer):
    file = serializers.FileField(
        help_text="An export, a table of your own, or the x-enVENT release."
    )
    table = serializers.ChoiceField(list(TABLES), default="answers")
    adjudicated = serializers.BooleanField(default=False)
    encoding = serializers.CharField(required=False, max_length=40)
    sheet = serializers.CharField(required=False, max_length=100)


class ReportView(APIView):
    @extend_schema(
        operation_id="studies_report",
        parameters=[ReportOptionsSerializer],
        responses={200: REPORT, 202: JobSerializer},
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The report on the answers as they are now.

        Over 20,000 answers, a job computes it. Its `result.report` is then the id under `reports/`.
        """
        study = member_study(request, slug)
        options = ReportOptions(**validated(ReportOptionsSerializer, request.query_params))
        found = reports.current(study, options)
        if found is None and reports.size(study, options) > ANSWERS_AT_ONCE:
            return accepted(request, reports.queue(study, options, researcher(request)))
        report = found or reports.store(study, options)
        return HttpResponse(report.content, content_type="application/json")


class StoredReportView(APIView):
    @extend_schema(responses={200: REPORT})
    def get(self, request: Request, slug: str, id: int) -> HttpResponse:
        """A report as it was computed. A study keeps its latest ten."""
        found = get_object_or_404(member_study(request, slug).reports, pk=id)
        reports.refresh(found)
        return HttpResponse(found.content, content_type="application/json")


class AnnotationsView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=AnswersUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Import all of a file's answers, or none. For x-enVENT, a new slug creates the study."""
        given = validated(AnswersUploadSerializer, request.data)
        return accepted(request, queue_import(user=researcher(request), study=slug, **given))


urlpatterns = [
    path("studies/<slug:slug>/report/", ReportView.as_view(), name="report"),
    path("studies/<slug:slug>/reports/<int:id>/", StoredReportView.as_view(), name="stored-report"),
    path("studies/<slug:slug>/annotations/", AnnotationsView.as_view(), name="annotations"),
]
