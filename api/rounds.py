from collections.abc import Callable

import django_filters
from django.db.models import OuterRef
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import history, rounds
from annotation.models import Assignment, Round, Seat, Status
from api.base import InStudy, IntegerFilter, MemberViewSet, count_of


class RoundSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")
    entry_url = serializers.URLField(help_text="The link for annotators, without Prolific's parameters.")
    codes = serializers.DictField(child=serializers.CharField(), help_text="The completion code for each outcome.")
    seats = serializers.IntegerField(source="seat_count")
    seats_done = serializers.IntegerField()

    class Meta:
        model = Round
        fields = ["id", "study", "number", "status", "paired", "capacity", "minutes", "reward", "lease_minutes"]
        fields += ["seats", "seats_done", "opened_at", "entry_url", "codes"]


class RoundFilter(InStudy):
    number = IntegerFilter()
    status = django_filters.ChoiceFilter(choices=Round.Status.choices)


class RoundViewSet(MemberViewSet):
    """A round is a set of batches that are released together, with one reward."""

    queryset = Round.objects.select_related("study").annotate(
        seat_count=count_of(Seat.objects.filter(round=OuterRef("pk"))),
        seats_done=count_of(Assignment.objects.filter(round=OuterRef("pk"), status=Status.FINISHED)),
    )
    serializer_class = RoundSerializer
    filterset_class = RoundFilter
    through = "study"

    def change(self, rule: Callable[[Round], None], done: str) -> Response:
        round = self.get_object()
        before = round.status
        rule(round)
        if round.status != before:
            history.record(self.request.user, round.study, f"{done} round {round.number}.", round)
        return self.retrieve(self.request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def open(self, request: Request, pk: str) -> Response:
        """Let annotators in. The first opening freezes the round's texts and protocol."""
        return self.change(rounds.open_round, "Opened")

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def pause(self, request: Request, pk: str) -> Response:
        """Seat nobody for now. Those who have a seat can finish."""
        return self.change(rounds.pause_round, "Paused")

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Seat nobody else. Those who have a seat can finish."""
        return self.change(rounds.close_round, "Closed")
