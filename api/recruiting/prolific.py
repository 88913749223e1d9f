"""Getting a round onto Prolific. Sums are whole pence or cents."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.models import Round
from api.access import Researcher
from api.base import StrictSerializer, validated
from api.wire import ID, Pagination
from partwise.errors import Refused
from partwise.membership import researcher, visible
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.following import handover, webhooks
from recruiting.prolific.models import Action, Listing, listing_of
from recruiting.prolific.study import drafts, places, spending, terms


class Payer(BasePermission):
    message = "This needs the permission to see Prolific IDs and make payments."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return request.user.has_perm("annotation.pay")


def prolific_action(method: str, path: str, **options: Any) -> Callable[..., Any]:
    """An endpoint under rounds/ID/prolific/. Unless `options` say otherwise, it is for payers."""
    options = {"permission_classes": [Researcher, Payer], **options}
    url_path = f"prolific/{path}".rstrip("/")
    return action([method], detail=True, url_path=url_path, **options)  # type: ignore[list-item]


class RoundActions(viewsets.GenericViewSet):
    queryset = Round.objects.select_related("study")
    lookup_value_regex = ID
    pagination_class = None
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Round]:
        return visible(super().get_queryset(), self.request.user, "study")

    def get_object(self) -> Round:
        round = super().get_object()
        way = round.protocol.recruiting
        if way != "prolific":
            raise Refused(f"Round {round.number} has recruiting: {way}, and not Prolific.")
        return round


class CodeSerializer(serializers.Serializer):
    outcome = serializers.CharField()
    code = serializers.CharField()
    action = serializers.CharField(help_text="What Prolific should do on this code.")


class TermsSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="With Prolific's placeholders.")
    places = serializers.IntegerField()
    minutes = serializers.IntegerField()
    time_limit = serializers.IntegerField(help_text="In minutes.")
    reward = serializers.IntegerField(help_text="In pence or cents, like all sums.")
    currency = serializers.CharField()
    below_minimum = serializers.BooleanField()
    estimated_cost = serializers.IntegerField()
    codes = CodeSerializer(many=True)
    content_warnings = serializers.ListField(child=serializers.CharField())
    content_warning_details = serializers.CharField()
    submissions_each = serializers.IntegerField(help_text="The most for one participant.")


class ActionSerializer(serializers.ModelSerializer):
    words = serializers.CharField(
        help_text="What is known of it, as the pages and the history put it."
    )

    class Meta:
        model = Action
        fields = [
            "id",
            "kind",
            "state",
            "words",
            "submission",
            "payout",
            "attempts",
            "created_at",
            "sent_at",
        ]


class ListingSerializer(serializers.ModelSerializer):
    id = serializers.CharField(source="remote_id", help_text="On Prolific.")
    filters = serializers.DictField(child=serializers.CharField())
    missing_places = serializers.SerializerMethodField()
    spare_places = serializers.SerializerMethodField(
        help_text="Open places that have no free seat behind them."
    )

    class Meta:
        model = Listing
        fields = [
            "id",
            "internal_name",
            "status",
            "places",
            "missing_places",
            "filters",
            "synced_at",
            "error",
            "spare_places",
            "secure",
        ]

    def get_missing_places(self, listing: Listing) -> int:
        return places.missing(listing)

    def get_spare_places(self, listing: Listing) -> int:
        return places.spare(listing)


class RecruitingSerializer(serializers.Serializer):
    terms = TermsSerializer()
    study = ListingSerializer(
        allow_null=True, help_text="The study that Partwise manages on Prolific, if any."
    )
    unsettled = ActionSerializer(
        many=True, help_text="Actions on the study whose outcome `study` may not show yet."
    )


class DraftSerializer(StrictSerializer):
    project = serializers.CharField(
        default="", help_text="Its id or title. Not needed if the account has only one."
    )
    minutes = serializers.IntegerField(required=False, min_value=1, max_value=terms.LONGEST_MINUTES)
    hourly_rate = serializers.FloatField(
        required=False, min_value=0, max_value=1000, help_text="In pounds or dollars."
    )
    screening = serializers.DictField(
        child=serializers.CharField(max_length=5000),
        required=False,
        help_text='Filters by name, such as {"Age": "18-55", "First language": "English; Welsh"}.',
    )
    secure = serializers.BooleanField(
        default=False, help_text="Have Prolific sign the links, if the workspace can."
    )


class QuoteSerializer(serializers.Serializer):
    places = serializers.IntegerField(help_text="The places that this pays for.")
    total = serializers.IntegerField(help_text="The study's places afterwards.")
    reward = serializers.IntegerField()
    fees = serializers.IntegerField(help_text="With VAT.")
    cost = serializers.IntegerField()
    spare = serializers.IntegerField(help_text="Places that will have no seat behind them.")
    returning = serializers.IntegerField(
        help_text="Places that come back if those who were asked to return do."
    )
    balance = serializers.IntegerField(allow_null=True)
    currency = serializers.CharField()


class CostSerializer(StrictSerializer):
    cost = serializers.IntegerField(help_text="The cost that you were shown. Any other is refused.")


class PlacesSerializer(CostSerializer):
    total = serializers.IntegerField(help_text="From the quote.")


@extend_schema(tags=["prolific"], request=None, responses=RecruitingSerializer)
class RecruitingViewSet(RoundActions):
    def state(self, code: int = status.HTTP_200_OK) -> Response:
        round = self.get_object()
        lifecycle.lapse(round)
        listing = listing_of(round)
        shown = {
            "terms": terms.terms_of(round, listing.places if listing else None),
            "study": listing,
            "unsettled": lifecycle.unsettled_about_study(round),
        }
        return Response(RecruitingSerializer(shown).data, code)

    @prolific_action("GET", "", permission_classes=[Researcher])
    def prolific(self, request: Request, pk: str) -> Response:
        """What to enter on Prolific, and the state of the study there."""
        return self.state()

    @extend_schema(responses=ActionSerializer(many=True))
    @prolific_action("GET", "actions", permission_classes=[Researcher], pagination_class=Pagination)
    def list_actions(self, request: Request, pk: str) -> Response:
        """All that Partwise has done or tried on Prolific for this round, and what came of it."""
        round = self.get_object()
        lifecycle.lapse(round)
        page = self.paginate_queryset(round.actions.all())
        return self.get_paginated_response(ActionSerializer(page, many=True).data)

    @extend_schema(request=DraftSerializer, responses={201: RecruitingSerializer})
    @prolific_action("POST", "draft")
    def draft(self, request: Request, pk: str) -> Response:
        """Create the round's draft study. This costs nothing."""
        round = self.get_object()
        given = validated(DraftSerializer, request.data)
        drafts.create_draft(round, user=researcher(request), **given)
        return self.state(status.HTTP_201_CREATED)

    @extend_schema(responses={200: RecruitingSerializer})
    @draft.mapping.delete
    def delete_draft(self, request: Request, pk: str) -> Response:
        """Delete the draft."""
        drafts.delete_draft(self.get_object(), researcher(request))
        return self.state()

    @extend_schema(responses=QuoteSerializer)
    @prolific_action("GET", "publish")
    def publishing_quote(self, request: Request, pk: str) -> Response:
        """What publishing costs."""
        return Response(QuoteSerializer(spending.publishing_quote(self.get_object())).data)

    @extend_schema(request=CostSerializer)
    @publishing_quote.mapping.post
    def publish(self, request: Request, pk: str) -> Response:
        """Publish the study, which opens the round. A repeat changes nothing."""
        round = self.get_object()
        given = validated(CostSerializer, request.data)
        spending.publish(round, user=researcher(request), **given)
        return self.state()

    @extend_schema(responses=QuoteSerializer)
    @prolific_action("GET", "places")
    def places_quote(self, request: Request, pk: str) -> Response:
        """What a place for every free seat costs."""
        return Response(QuoteSerializer(spending.places_quote(self.get_object())).data)

    @extend_schema(request=PlacesSerializer)
    @places_quote.mapping.post
    def add_places(self, request: Request, pk: str) -> Response:
        """Add the quoted places. A repeat adds none."""
        round = self.get_object()
        given = validated(PlacesSerializer, request.data)
        spending.add_places(round, user=researcher(request), **given)
        return self.state()

    @prolific_action("POST", "refresh")
    def refresh(self, request: Request, pk: str) -> Response:
        """Read the study, its submissions and their bonuses now.

        The job reads the bonuses of a large round.
        """
        handover.refresh(self.get_object())
        return self.state()

    @prolific_action("POST", "webhooks")
    def subscribe(self, request: Request, pk: str) -> Response:
        """Have Prolific report changes in the study's workspace as they happen."""
        webhooks.subscribe(self.get_object())
        return self.state()
