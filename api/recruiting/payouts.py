"""Bonuses that are paid together. These endpoints show Prolific IDs."""

from django.db.models import QuerySet
from django_filters import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Round
from api.access import Researcher
from api.base import IntegerFilter, MemberViewSet, StrictSerializer, validated
from api.recruiting.prolific import ActionSerializer, CostSerializer, Payer
from partwise.membership import researcher
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.following import handover
from recruiting.prolific.models import Payout, State
from recruiting.prolific.paying import bonuses, payouts, settling


class BonusSerializer(StrictSerializer):
    purpose = serializers.CharField(
        max_length=bonuses.LONGEST_PURPOSE, help_text="reward, top-up, or your own name."
    )
    amount = serializers.IntegerField(
        required=False, help_text="For a bonus of your own, in pence or cents."
    )
    assignments = serializers.ListField(child=serializers.IntegerField(), default=list)


class SettlingSerializer(StrictSerializer):
    paid = serializers.BooleanField()


class PayoutSerializer(serializers.ModelSerializer):
    state = serializers.ChoiceField(Payout.State.values, read_only=True)
    problem = serializers.CharField(read_only=True)
    sent_at = serializers.DateTimeField(source="sending.sent_at", allow_null=True, read_only=True)
    action = ActionSerializer(
        source="sending", allow_null=True, read_only=True, help_text="Null while it is prepared."
    )

    class Meta:
        model = Payout
        fields = [
            "id",
            "round",
            "purpose",
            "state",
            "by_hand",
            "amount",
            "cost",
            "problem",
            "created_at",
            "sent_at",
            "action",
        ]


class PayoutDetailSerializer(PayoutSerializer):
    lines = serializers.SerializerMethodField(
        help_text="Participant IDs, with pounds or dollars, as Prolific reads them."
    )
    objection = serializers.SerializerMethodField(
        help_text="Why a prepared payout must no longer be paid."
    )

    class Meta(PayoutSerializer.Meta):
        fields = [*PayoutSerializer.Meta.fields, "lines", "objection"]

    def get_lines(self, payout: Payout) -> str:
        return payouts.list_to_paste(payouts.lines_of(payout))

    def get_objection(self, payout: Payout) -> str:
        if payout.state != Payout.State.PREPARED:
            return ""
        return payouts.objection(payouts.lines_of(payout))


class PreparedPayoutSerializer(PayoutDetailSerializer):
    left_out = serializers.SerializerMethodField(
        help_text="How many people did not fit in, or are not known to Prolific."
    )

    class Meta(PayoutSerializer.Meta):
        fields = [*PayoutDetailSerializer.Meta.fields, "left_out"]

    def get_left_out(self, payout: Payout) -> int:
        return payouts.count_left_out(self.context["proposal"], payout)


class PayoutFilter(FilterSet):
    round = IntegerFilter(help_text="Its id.")


@extend_schema(tags=["prolific"])
class PayoutViewSet(MemberViewSet):
    """Bonuses that are paid together."""

    queryset = Payout.objects.prefetch_related("action__round__study")
    serializer_class = PayoutSerializer
    detail_serializer_class = PayoutDetailSerializer
    permission_classes = [Researcher, Payer]
    filterset_class = PayoutFilter
    through = "round__study"

    def get_queryset(self) -> QuerySet[Payout]:
        found = super().get_queryset()
        # One that was sent may by now be in doubt.
        sent = found.filter(action__state=State.SENT)
        for round in Round.objects.filter(payouts__in=sent).distinct():
            lifecycle.lapse(round)
        return found

    @extend_schema(request=CostSerializer)
    @action(["POST"], detail=True)
    def confirm(self, request: Request, pk: str) -> Response:
        """Pay it, at most once. For a list that you pasted into Prolific, record it as paid."""
        payout = self.get_object()
        given = validated(CostSerializer, request.data)
        handover.confirm_payout(payout, user=researcher(request), **given)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Drop a payout that has not been sent."""
        payouts.cancel(self.get_object(), researcher(request))
        return self.retrieve(request)

    @extend_schema(request=SettlingSerializer)
    @action(["POST"], detail=True)
    def settle(self, request: Request, pk: str) -> Response:
        """Record what Prolific's transactions say of a payout that is still in doubt."""
        payout = self.get_object()
        given = validated(SettlingSerializer, request.data)
        settling.settle(payout, user=researcher(request), **given)
        return self.retrieve(request)
