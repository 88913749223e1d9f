from collections.abc import Callable
from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Assignment
from annotation.people.redacting import without_ids
from annotation.review import decisions
from annotation.review.standing import STANDINGS, with_standing
from api.base import InStudy, IntegerFilter, MemberViewSet, NameFilter, ReasonSerializer, validated
from partwise.membership import researcher


class TypedField(serializers.CharField):
    def to_representation(self, value: str) -> str:
        return without_ids(value)


class AssignmentSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")
    annotator = serializers.CharField(source="annotator.pseudonym")
    annotator_id = serializers.IntegerField()
    round = serializers.IntegerField(source="round.number", allow_null=True)
    batch = serializers.IntegerField(source="batch.number", allow_null=True)
    status = serializers.ChoiceField(
        STANDINGS, source="standing", help_text="`finished` if its answers count."
    )
    review_reason = TypedField(allow_blank=True)
    feedback = TypedField(allow_blank=True)

    class Meta:
        model = Assignment
        fields = [
            "id",
            "study",
            "annotator",
            "annotator_id",
            "round",
            "batch",
            "status",
            "source",
            "arm",
            "work_done",
        ]
        fields += [
            "failed_checks",
            "review",
            "review_reason",
            "feedback",
            "duration",
            "pace",
            "unchanged",
            "flat",
        ]
        fields += ["held_back", "started_at", "ended_at"]


class DecisionSerializer(AssignmentSerializer):
    changed = serializers.BooleanField(
        source="decision.changed", help_text="False if the call did nothing."
    )
    message = serializers.CharField(
        source="decision.message", help_text="What happened, and whether the answers count."
    )

    class Meta(AssignmentSerializer.Meta):
        fields = [*AssignmentSerializer.Meta.fields, "changed", "message"]


class AssignmentFilter(InStudy):
    round = IntegerFilter("round__number", help_text="Its number.")
    annotator = NameFilter("annotator__pseudonym", help_text="The pseudonym.")
    status = django_filters.ChoiceFilter("standing", choices=[(name, name) for name in STANDINGS])
    source = django_filters.ChoiceFilter(choices=Assignment.Source.choices)
    review = django_filters.ChoiceFilter(choices=Assignment.Review.choices)


class AssignmentViewSet(MemberViewSet):
    """An assignment is one annotator's hold on one seat, or a set of imported or adjudicated answers."""

    # Fetched apart from the rows, so that a page is not sorted with a copy of the protocol in each row.
    queryset = Assignment.objects.defer("memory").prefetch_related(
        "study", "round", "batch", "annotator"
    )
    serializer_class = AssignmentSerializer
    filterset_class = AssignmentFilter
    through = "study"

    def get_queryset(self) -> QuerySet[Any]:
        return with_standing(super().get_queryset())

    def decide(self, rule: Callable[..., decisions.Decision], *arguments: str) -> Response:
        decision = rule(self.get_object(), *arguments, researcher(self.request))
        assignment = self.get_object()
        assignment.decision = decision
        return Response(DecisionSerializer(assignment).data)

    @extend_schema(request=None, responses=DecisionSerializer)
    @action(["POST"], detail=True)
    def accept(self, request: Request, pk: str) -> Response:
        """Count the answers, even if the attention checks failed or they are held back. This pays nobody."""
        return self.decide(decisions.accept)

    @extend_schema(request=ReasonSerializer, responses=DecisionSerializer)
    @action(["POST"], detail=True)
    def exclude(self, request: Request, pk: str) -> Response:
        """Leave the answers out of exports and statistics. This decides nothing about pay."""
        return self.decide(decisions.exclude, validated(ReasonSerializer, request.data)["reason"])

    @extend_schema(request=None, responses=DecisionSerializer)
    @action(["POST"], detail=True)
    def undo(self, request: Request, pk: str) -> Response:
        """Take back an acceptance or exclusion, and a reopening too while the seat is still free."""
        return self.decide(decisions.undo)

    @extend_schema(request=None, responses=DecisionSerializer)
    @action(["POST"], detail=True)
    def reopen(self, request: Request, pk: str) -> Response:
        """Offer the seat to someone else. The answers are kept, and no longer count."""
        return self.decide(decisions.reopen_seat)
