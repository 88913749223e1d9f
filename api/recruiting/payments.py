"""Who is owed what, and paying them. Only these endpoints and `payouts` show Prolific IDs."""

from collections import Counter

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Round
from api.base import StrictSerializer, validated
from api.recruiting.payouts import BonusSerializer, PreparedPayoutSerializer
from api.recruiting.prolific import (
    RoundActions,
    prolific_action,
)
from api.wire import Pagination
from partwise.membership import researcher
from recruiting.prolific.following import handover
from recruiting.prolific.models import Kind, State
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts, reconciling
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.readings import importing


class LastActionSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk", help_text="Of the action.")
    kind = serializers.ChoiceField(Kind.values)
    state = serializers.ChoiceField(State.values)
    note = serializers.CharField()


class EntrySerializer(serializers.Serializer):
    assignment = serializers.IntegerField(source="assignment.pk", allow_null=True)
    submission = serializers.IntegerField(
        source="submission.pk", allow_null=True, help_text="Our number for it."
    )
    prolific_id = serializers.CharField(help_text="Empty if erased, or if they never took a seat.")
    submission_id = serializers.CharField(
        source="submission.remote_id", allow_null=True, help_text="On Prolific."
    )
    status_here = serializers.CharField(source="assignment.status", allow_null=True)
    status_on_prolific = serializers.CharField(source="status")
    standing = serializers.ChoiceField(Standing.values)
    rejectable = serializers.BooleanField()
    grounds = serializers.DictField(
        child=serializers.CharField(), help_text="Rejection categories, with reasons."
    )
    doubts = serializers.ListField(
        child=serializers.CharField(), help_text="Why paying them may need a decision."
    )
    owed = serializers.BooleanField(
        allow_null=True, help_text="What a researcher decided, if anything."
    )
    decision = LastActionSerializer(
        allow_null=True, help_text="The last approval, rejection or request for a return."
    )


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
    next = serializers.URLField(
        allow_null=True, help_text="The next page of people, with their disagreements."
    )
    people = EntrySerializer(many=True)
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text="The whole round, by standing."
    )
    approval_list = serializers.CharField(
        help_text="The payable participants, for Prolific's bulk approval."
    )
    proposals = ProposalSerializer(
        many=True, help_text="Late finishers' rewards and the top-up, where due."
    )
    disagreements = DisagreementSerializer(
        many=True, help_text="This page's people's, and first the round's own."
    )


class LedgerQuerySerializer(StrictSerializer):
    standing = serializers.ChoiceField(Standing.values, required=False)
    limit = serializers.IntegerField(default=Pagination.page_size, min_value=1)
    cursor = serializers.RegexField(r"^[01]-[0-9]{1,18}$", required=False)


class ApprovalSerializer(StrictSerializer):
    submissions = serializers.ListField(child=serializers.IntegerField(), allow_empty=False)
    only_payable = serializers.BooleanField(
        default=False, help_text="Refuse if any needs a decision."
    )
    despite_bonus = serializers.BooleanField(
        default=False,
        help_text="Approve even those who have had as much as the reward in other bonuses.",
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
    message = serializers.CharField(
        min_length=decisions.SHORTEST_REJECTION, max_length=decisions.LONGEST_MESSAGE
    )


class ProlificExportSerializer(StrictSerializer):
    file = serializers.FileField()


def place_of(entry: Entry) -> tuple[int, int]:
    """The ledger's order. Unlike an offset, it stays as people arrive."""
    if entry.assignment:
        return (0, entry.assignment.pk)
    assert entry.submission
    return (1, entry.submission.pk)


def cursor_after(entry: Entry) -> str:
    group, number = place_of(entry)
    return f"{group}-{number}"


def from_cursor(people: list[Entry], cursor: str) -> list[Entry]:
    if not cursor:
        return people
    group, number = cursor.split("-")
    last_seen = (int(group), int(number))
    return [entry for entry in people if place_of(entry) > last_seen]


@extend_schema(tags=["prolific"], responses=LedgerSerializer)
class PaymentsViewSet(RoundActions):
    def state(
        self,
        code: int = status.HTTP_200_OK,
        *,
        standing: str = "",
        limit: int = Pagination.page_size,
        cursor: str = "",
    ) -> Response:
        round = self.get_object()
        people = ledger.entries(round)
        wanted = ledger.with_standing(people, standing) if standing else people
        rest = from_cursor(wanted, cursor)
        page = rest[: min(limit, Pagination.max_page_size)]
        disagreements = reconciling.disagreements(round, page)
        if cursor:  # The round's own were on the first page.
            disagreements = [each for each in disagreements if each.entry]
        proposals = [bonuses.late_rewards(round, people), bonuses.top_up(round, people)]
        shown = {
            "next": self.link(round, standing, limit, page[-1]) if len(rest) > len(page) else None,
            "people": page,
            "counts": Counter(entry.standing for entry in people),
            "approval_list": ledger.approval_list(people),
            "proposals": [proposal for proposal in proposals if proposal.people],
            "disagreements": disagreements,
        }
        return Response(LedgerSerializer(shown).data, code)

    def link(self, round: Round, standing: str, limit: int, after: Entry) -> str:
        """To the next page. It is on `payments`, whichever endpoint gave the first."""
        query = {"limit": str(limit), "cursor": cursor_after(after)}
        if standing:
            query["standing"] = standing
        path = reverse("api:paying-payments", args=[round.pk], query=query)
        return self.request.build_absolute_uri(path)

    @extend_schema(parameters=[LedgerQuerySerializer])
    @prolific_action("GET", "payments")
    def payments(self, request: Request, pk: str) -> Response:
        """The round's people a page at a time, what they are owed, and the disagreements."""
        return self.state(**validated(LedgerQuerySerializer, request.query_params))

    @extend_schema(request=ProlificExportSerializer)
    @prolific_action("POST", "import", parser_classes=[MultiPartParser])
    def import_export(self, request: Request, pk: str) -> Response:
        """Without a token: read the statuses from Prolific's export of the study."""
        round = self.get_object()
        given = validated(ProlificExportSerializer, request.data)
        importing.import_upload(round, given["file"])
        return self.state()

    @extend_schema(request=ApprovalSerializer, responses={202: LedgerSerializer})
    @prolific_action("POST", "approve")
    def approve(self, request: Request, pk: str) -> Response:
        """Pay the round's reward to each. They stand as `paying` until Prolific confirms it."""
        round = self.get_object()
        given = validated(ApprovalSerializer, request.data)
        handover.approve(round, user=researcher(request), **given)
        return self.state(status.HTTP_202_ACCEPTED)

    @extend_schema(request=RulingSerializer)
    @prolific_action("POST", "owed")
    def set_owed(self, request: Request, pk: str) -> Response:
        """Say whether someone is owed the reward.

        This pays nobody, and does not change whether their answers count.
        """
        round = self.get_object()
        given = validated(RulingSerializer, request.data)
        decisions.set_owed(round, user=researcher(request), **given)
        return self.state()

    @extend_schema(request=ReturnSerializer)
    @prolific_action("POST", "request-return")
    def request_return(self, request: Request, pk: str) -> Response:
        """Ask a participant to return their submission.

        A repeat sends it only if Prolific does not show it.
        """
        round = self.get_object()
        given = validated(ReturnSerializer, request.data)
        decisions.request_return(round, user=researcher(request), **given)
        return self.state()

    @extend_schema(request=RejectionSerializer)
    @prolific_action("POST", "reject")
    def reject(self, request: Request, pk: str) -> Response:
        """Reject a submission, where Prolific's rules allow it."""
        round = self.get_object()
        given = validated(RejectionSerializer, request.data)
        decisions.reject(round, user=researcher(request), **given)
        return self.state()

    @extend_schema(request=BonusSerializer, responses={201: PreparedPayoutSerializer})
    @prolific_action("POST", "payouts")
    def prepare(self, request: Request, pk: str) -> Response:
        """Prepare up to 200 bonuses and learn their cost. Nothing is paid until you confirm."""
        round = self.get_object()
        proposal = bonuses.propose(round, **validated(BonusSerializer, request.data))
        payout = payouts.prepare(round, proposal)
        shown = PreparedPayoutSerializer(payout, context={"proposal": proposal})
        return Response(shown.data, status.HTTP_201_CREATED)
