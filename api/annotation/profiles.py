"""The table of a study's annotators, and the parts on which the reliable ones disagree."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.models import Profile
from annotation.review import assessing
from annotation.review.findings import Found
from api.base import member_study
from api.wire import Pagination

UP_TO_DATE = "False while a job works out newer figures, as it does for a large study."


class BiasSerializer(serializers.Serializer):
    question = serializers.CharField()
    option = serializers.CharField(allow_blank=True, help_text="Empty for a rating.")
    value = serializers.FloatField(help_text="In points, or as a share of answers.")
    margin = serializers.FloatField(help_text="Half the width of the 95% interval.")


class ReasonedFlagSerializer(serializers.Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()


class ProfileSerializer(serializers.ModelSerializer):
    annotator = serializers.CharField(source="annotator.pseudonym")
    annotator_id = serializers.IntegerField()
    biases = BiasSerializer(many=True)
    flags = ReasonedFlagSerializer(many=True)

    class Meta:
        model = Profile
        fields = ["annotator", "annotator_id", *assessing.Work._fields, *Found._fields]


class ProfilePagination(Pagination):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        page["properties"]["up_to_date"] = {"type": "boolean", "description": UP_TO_DATE}
        return page


class ProfilesView(ListAPIView):
    serializer_class = ProfileSerializer
    pagination_class = ProfilePagination
    queryset = Profile.objects.select_related("annotator")

    def get(self, request: Request, slug: str) -> Response:
        """Everyone who has finished work, with their figures across rounds and their flags."""
        study = member_study(request, slug)
        state = assessing.refresh(study)
        profiles = self.filter_queryset(self.get_queryset().filter(annotator__study=study))
        page = ProfileSerializer(self.paginate_queryset(profiles), many=True)
        response = self.get_paginated_response(page.data)
        response.data["up_to_date"] = state.is_current
        return response


class GivenSerializer(serializers.Serializer):
    answer = serializers.CharField()
    people = serializers.IntegerField()


class DisputeSerializer(serializers.Serializer):
    question = serializers.CharField()
    text_id = serializers.CharField()
    part = serializers.IntegerField(allow_null=True, help_text="Null for a whole text.")
    experiencer = serializers.CharField()
    disagreement = serializers.FloatField(help_text="Their variance, where the usual one is 1.")
    answers = GivenSerializer(many=True)


class DisputesSerializer(serializers.Serializer):
    up_to_date = serializers.BooleanField(help_text=UP_TO_DATE)
    results = DisputeSerializer(many=True)


class DisputesView(APIView):
    @extend_schema(responses=DisputesSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """For each question, the twenty parts on which reliable people disagree most."""
        state = assessing.refresh(member_study(request, slug))
        disputes = state.assessment.disputes if state.assessment else []
        return Response({"up_to_date": state.is_current, "results": disputes})


urlpatterns = [
    path("studies/<slug:slug>/annotators/", ProfilesView.as_view()),
    path("studies/<slug:slug>/disagreements/", DisputesView.as_view()),
]
