"""Who is owed what, and paying them. These are the only endpoints that show Prolific IDs."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django_filters import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Round
from api.access import Researcher
from api.base import IntegerFilter, MemberViewSet, StrictSerializer, validated
from api.recruiting.prolific import ActionSerializer, CostSerializer, Payer, RoundActions, prolific_action
from api.wire import Pagination
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.following import handover
from recruiting.prolific.models import Kind, Payout, State
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts, reconciling
from recruiting.prolific.readings import importing


class LastActionSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk", help_text="Of the action.")
    kind = serializers.ChoiceField(Kind.values)
    state = serializers.ChoiceField(State.values)
    note = serializers.CharField()


class EntrySerializer(serializers.Serializer):
    assignment = serializers.IntegerField(source="assignment.pk", allow_null=True)
    submission = serializers.IntegerField(source="submission.pk", allow_null=True, help_text="Our number for it.")
    prolific_id = serializers.CharField(help_text="Empty if erased, or if they never took a seat.")
    submission_id = serializers.CharField(source="submission.remote_id", allow_null=True, help_text="On Prolific.")
    status_here = serializers.CharField(source="assignment.status", allow_null=True)
    status_on_prolific = serializers.CharField(source="status")
    standing = serializers.ChoiceField(list(ledger.STANDINGS))
    rejectable = serializers.BooleanField()
    grounds = serializers.DictField(child=serializers.CharField(), help_text="Rejection categories, with reasons.")
    doubts = serializers.ListField(child=serializers.CharField(), help_text="Why paying them may need a decision.")
    owed = serializers.BooleanField(allow_null=True, help_text="What a researcher decided, if anything.")
    decision = LastActionSerializer(allow_null=True, help_text="The last approval, rejection or request for a return.")


class DisagreementSerializer(serializers.Serializer):
    kind = serializers.CharField()
    finding = serializers.CharField()
    advice = serializers.CharField()
    person = EntrySerializer(source="entry", allow_null=True)


class ProposalSerializer(serializers.Serializer):
    purpose = serializers.CharField()
    amount = serializers.IntegerField(help_text="For each person, in pence or cents.")
    assignments = serializers.ListField(child=serializers.IntegerField())
    estimated_cost = serializers.IntegerField()


class LedgerSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True, help_text="The next page of people, with their disagreements.")
    people = EntrySerializer(many=True)
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="The whole round, by standing.")
    approval_list = serializers.CharField(help_text="The payable participants, for Prolific's bulk approval.")
    proposals = ProposalSerializer(many=True, help_text="Late finishers' rewards and the top-up, where due.")
    disagreements = DisagreementSerializer(many=True, help_text="This page's people's, and first the round's own.")


class LedgerQuerySerializer(StrictSerializer):
    standing = serializers.ChoiceField(list(ledger.STANDINGS), required=False)
    limit = serializers.IntegerField(default=Pagination.page_size, min_value=1)
    cursor = serializers.RegexField(r"^[01]-[0-9]{1,18}$", required=False)


class ApprovalSerializer(StrictSerializer):
    submissions = serializers.ListField(child=serializers.IntegerField(), allow_empty=False)
    only_payable = serializers.BooleanField(default=False, help_text="Refuse if any needs a decision.")
    despite_bonus = serializers.BooleanField(
        default=False, help_text="Approve even those who have had as much as the reward in bonuses from elsewhere."
    )


class RulingSerializer(StrictSerializer):
    assignment = serializers.IntegerField()
    owed = serializers.BooleanField(allow_null=True, help_text="Null takes the decision back.")


class ReturnSerializer(StrictSerializer):
    submission = serializers.IntegerField()
    reason = serializers.CharField(max_length=decisions.LONGEST_MESSAGE)


class RejectionSerializer(StrictSerializer):
    submission = serializers.IntegerField()
    category = serializers.CharField(help_text="One of the submission's `grounds`.")
    message = serializers.CharField(min_length=decisions.SHORTEST_REJECTION, max_length=decisions.LONGEST_MESSAGE)


class ProlificExportSerializer(StrictSerializer):
    file = serializers.FileField()


class BonusSerializer(StrictSerializer):
    purpose = serializers.CharField(max_length=bonuses.LONGEST_PURPOSE, help_text="reward, top-up, or your own name.")
    amount = serializers.IntegerField(required=False, help_text="For a bonus of your own, in pence or cents.")
    assignments = serializers.ListField(child=serializers.IntegerField(), default=list)


class SettlingSerializer(StrictSerializer):
    paid = serializers.BooleanField()


class PayoutSerializer(serializers.ModelSerializer):
    state = serializers.ChoiceField(Payout.State.values, read_only=True)
    problem = serializers.CharField(read_only=True)
    sent_at = serializers.DateTimeField(source="sending.sent_at", allow_null=True, read_only=True)
    action = ActionSerializer(source="sending", allow_null=True, read_only=True, help_text="Null while it is prepared.")

    class Meta:
        model = Payout
        fields = ["id", "round", "purpose", "state", "by_hand", "amount", "cost", "problem", "created_at", "sent_at"]
        fields += ["action"]


class PayoutDetailSerializer(PayoutSerializer):
    lines = serializers.SerializerMethodField(
        help_text="Participant IDs, with pounds or dollars, as Prolific reads them."
    )
    objection = serializers.SerializerMethodField(help_text="Why a prepared payout must no longer be paid.")

    class Meta(PayoutSerializer.Meta):
        fields = [*PayoutSerializer.Meta.fields, "lines", "objection"]

    def get_lines(self, payout: Payout) -> str:
        return payouts.list_to_paste(payouts.lines_of(payout))

    def get_objection(self, payout: Payout) -> str:
        return payouts.objection(payouts.lines_of(payout)) if payout.state == Payout.State.PREPARED else ""


class PreparedPayoutSerializer(PayoutDetailSerializer):
    left_out = serializers.SerializerMethodField(
        help_text="How many people did not fit in, or are not known to Prolific."
    )

    class Meta(PayoutSerializer.Meta):
        fields = [*PayoutDetailSerializer.Meta.fields, "left_out"]

    def get_left_out(self, payout: Payout) -> int:
        return payouts.count_left_out(self.context["proposal"], payout)


def place_of(entry: ledger.Entry) -> tuple[int, int]:
    """The ledger's order. Unlike an offset, it stays as people arrive."""
    return (0, entry.assignment.pk) if entry.assignment else (1, entry.submission.pk if entry.submission else 0)


@extend_schema(tags=["prolific"], responses=LedgerSerializer)
class PaymentsViewSet(RoundActions):
    def state(self, code: int = status.HTTP_200_OK, **query: Any) -> Response:
        round = self.get_object()
        people, cursor = ledger.entries(round), query.pop("cursor", "")
        after = tuple(map(int, cursor.split("-"))) if cursor else ()
        limit = min(query.get("limit", Pagination.page_size), Pagination.max_page_size)
        left = [each for each in people if place_of(each) > after and query.get("standing") in (None, each.standing)]
        page, next = left[:limit], None
        if len(left) > limit:
            query["cursor"] = "{}-{}".format(*place_of(page[-1]))
            next = self.request.build_absolute_uri(reverse("api:paying-payments", args=[round.pk], query=query))
        proposals = [bonuses.late_rewards(round, people), bonuses.top_up(round, people)]
        shown = {
            "next": next,
            "people": page,
            "counts": Counter(entry.standing for entry in people),
            "approval_list": ledger.approval_list(people),
            "proposals": [proposal for proposal in proposals if proposal.people],
            "disagreements": [each for each in reconciling.disagreements(round, page) if each.entry or not cursor],
        }
        return Response(LedgerSerializer(shown).data, code)

    @extend_schema(parameters=[LedgerQuerySerializer])
    @prolific_action("GET", "payments")
    def payments(self, request: Request, pk: str) -> Response:
        """The round's people a page at a time, what they are owed, and where our records and Prolific's disagree."""
        return self.state(**validated(LedgerQuerySerializer, request.query_params))

    @extend_schema(request=ProlificExportSerializer)
    @prolific_action("POST", "import", parser_classes=[MultiPartParser])
    def import_export(self, request: Request, pk: str) -> Response:
        """Without a token: read the statuses from Prolific's export of the study."""
        importing.import_upload(self.get_object(), validated(ProlificExportSerializer, request.data)["file"])
        return self.state()

    @extend_schema(request=ApprovalSerializer, responses={202: LedgerSerializer})
    @prolific_action("POST", "approve")
    def approve(self, request: Request, pk: str) -> Response:
        """Pay the round's reward to each. They stand as `paying` until Prolific confirms it."""
        handover.approve(self.get_object(), user=request.user, **validated(ApprovalSerializer, request.data))
        return self.state(status.HTTP_202_ACCEPTED)

    @extend_schema(request=RulingSerializer)
    @prolific_action("POST", "owed")
    def set_owed(self, request: Request, pk: str) -> Response:
        """Say whether someone is owed the reward. This pays nobody, and does not change whether their answers count."""
        decisions.set_owed(self.get_object(), user=request.user, **validated(RulingSerializer, request.data))
        return self.state()

    @extend_schema(request=ReturnSerializer)
    @prolific_action("POST", "request-return")
    def request_return(self, request: Request, pk: str) -> Response:
        """Ask a participant to return their submission. A repeat sends it only if Prolific does not show it."""
        decisions.request_return(self.get_object(), user=request.user, **validated(ReturnSerializer, request.data))
        return self.state()

    @extend_schema(request=RejectionSerializer)
    @prolific_action("POST", "reject")
    def reject(self, request: Request, pk: str) -> Response:
        """Reject a submission, where Prolific's rules allow it."""
        decisions.reject(self.get_object(), user=request.user, **validated(RejectionSerializer, request.data))
        return self.state()

    @extend_schema(request=BonusSerializer, responses={201: PreparedPayoutSerializer})
    @prolific_action("POST", "payouts")
    def prepare(self, request: Request, pk: str) -> Response:
        """Prepare up to 200 bonuses and learn their cost. Nothing is paid until the payout is confirmed."""
        round = self.get_object()
        proposal = bonuses.propose(round, **validated(BonusSerializer, request.data))
        shown = PreparedPayoutSerializer(payouts.prepare(round, proposal), context={"proposal": proposal})
        return Response(shown.data, status.HTTP_201_CREATED)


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
        for round in Round.objects.filter(payouts__in=found.filter(action__state=State.SENT)).distinct():
            lifecycle.lapse(round)
        return found

    @extend_schema(request=CostSerializer)
    @action(["POST"], detail=True)
    def confirm(self, request: Request, pk: str) -> Response:
        """Pay it, at most once. For a list that you pasted into Prolific, record that it is paid."""
        handover.confirm_payout(self.get_object(), user=request.user, **validated(CostSerializer, request.data))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Drop a payout that has not been sent."""
        payouts.cancel(self.get_object(), request.user)
        return self.retrieve(request)

    @extend_schema(request=SettlingSerializer)
    @action(["POST"], detail=True)
    def settle(self, request: Request, pk: str) -> Response:
        """Record what Prolific's transactions say of a payout that is still in doubt."""
        payouts.settle(self.get_object(), user=request.user, **validated(SettlingSerializer, request.data))
        return self.retrieve(request)
