from collections.abc import Callable
from typing import Any

import django_filters
from django.db.models import OuterRef
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Assignment, Round, Seat, Status
from annotation.planning import checklist, rounds
from annotation.review import assessing, monitoring, profiles
from api.base import InStudy, IntegerFilter, MemberViewSet
from partwise.bulk import count_of
from partwise.membership import researcher


class RoundSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")
    entry_url = serializers.URLField(
        help_text="The link for annotators, without its parameters. "
        "A team has personal links instead."
    )
    codes = serializers.DictField(
        child=serializers.CharField(), help_text="The completion code for each outcome."
    )
    seats = serializers.IntegerField(source="seat_count")
    seats_done = serializers.IntegerField()

    class Meta:
        model = Round
        fields = [
            "id",
            "study",
            "number",
            "status",
            "paired",
            "capacity",
            "minutes",
            "reward",
            "lease_minutes",
        ]
        fields += [
            "extra",
            "seats_per_batch",
            "seats",
            "seats_done",
            "opened_at",
            "entry_url",
            "codes",
        ]


class FiguresSerializer(serializers.Serializer):
    free = serializers.IntegerField()
    held = serializers.IntegerField()
    done = serializers.IntegerField()
    counted = serializers.IntegerField(help_text="Done, and neither excluded nor failed.")
    undecided = serializers.IntegerField(help_text="Finished assignments that nobody has reviewed.")
    complete_pairs = serializers.IntegerField(
        allow_null=True,
        help_text="Batches that count an opinion on every seat. Null with one seat to a batch.",
    )
    median_seconds = serializers.FloatField(allow_null=True)
    hourly_pay = serializers.FloatField(
        allow_null=True, help_text="At the median time, in pence or cents."
    )


class RoundDetailSerializer(RoundSerializer):
    figures = serializers.SerializerMethodField()
    notices = serializers.SerializerMethodField(
        help_text="Until it first opens, and as it does: what to look at, and what opening freezes."
    )

    class Meta(RoundSerializer.Meta):
        fields = [*RoundSerializer.Meta.fields, "figures", "notices"]

    def get_notices(self, round: Round) -> list[str]:
        return checklist.notices(round)

    @extend_schema_field(FiguresSerializer)
    def get_figures(self, round: Round) -> Any:
        tally = monitoring.tallies(Round.objects.filter(pk=round.pk))[round.pk]
        pairs = (
            monitoring.complete_pairs(round)[0]
            if round.paired or round.seats_per_batch > 1
            else None
        )
        figures = {
            **vars(tally),
            "free": tally.free,
            "complete_pairs": pairs,
            **monitoring.timing(round)._asdict(),
        }
        return FiguresSerializer(figures).data


class FlagSerializer(serializers.Serializer):
    assignment = serializers.IntegerField()
    name = serializers.CharField()
    reason = serializers.CharField()


class RoundFilter(InStudy):
    number = IntegerFilter()
    status = django_filters.ChoiceFilter(choices=Round.Status.choices)


class RoundViewSet(MemberViewSet):
    """A round is a set of batches that are released together, with one reward."""

    queryset = Round.objects.select_related("study").annotate(
        seat_count=count_of(Seat.objects.filter(round=OuterRef("pk"))),
        seats_done=count_of(
            Assignment.objects.filter(round=OuterRef("pk"), status=Status.FINISHED)
        ),
    )
    serializer_class = RoundSerializer
    detail_serializer_class = RoundDetailSerializer
    filterset_class = RoundFilter
    through = "study"

    def change(self, rule: Callable[[Round, Any], bool]) -> Response:
        round = self.get_object()
        rounds.check_may_change(round, researcher(self.request))
        rule(round, researcher(self.request))
        return self.retrieve(self.request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def open(self, request: Request, pk: str) -> Response:
        """Let annotators in. The first opening freezes the round's texts and protocol."""
        notices = checklist.notices(self.get_object())
        response = self.change(rounds.open_round)
        response.data["notices"] = notices
        return response

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def pause(self, request: Request, pk: str) -> Response:
        """Seat nobody for now. Those who have a seat can finish."""
        return self.change(rounds.pause_round)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Seat nobody else. Those who have a seat can finish."""
        return self.change(rounds.close_round)

    @extend_schema(responses=FlagSerializer(many=True), filters=False)
    @action(["GET"], detail=True, pagination_class=None)
    def flags(self, request: Request, pk: str) -> Response:
        """Each assignment's own flags, and its annotator's. A flag decides nothing."""
        round = self.get_object()
        assessing.refresh(round.study)
        found = profiles.flags(round.assignments.all())
        return Response(
            [{"assignment": pk, **flag._asdict()} for pk in sorted(found) for flag in found[pk]]
        )
