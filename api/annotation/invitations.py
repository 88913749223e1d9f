"""Keeping a round for annotators who did well in earlier ones."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.models import Round
from annotation.people import invitations
from api.base import StrictSerializer, validated
from partwise.errors import Refused
from partwise.membership import researcher, visible


class WhomToInviteSerializer(StrictSerializer):
    best = serializers.IntegerField(
        required=False, min_value=1, max_value=invitations.MOST, help_text="How many of the best."
    )
    annotators = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Or these, by id."
    )


class InvitationsSerializer(serializers.Serializer):
    by_invitation = serializers.BooleanField(help_text="Whether only the invited get a seat.")
    annotators = serializers.ListField(child=serializers.IntegerField())
    outside_ids = serializers.ListField(
        child=serializers.CharField(),
        allow_null=True,
        help_text="To invite them with, in another order. Null without the permission to pay.",
    )
    seats_out_of_reach = serializers.IntegerField(help_text="That the invited cannot fill.")
    message = serializers.CharField(allow_blank=True)


class InvitationsView(APIView):
    def round(self, id: int) -> Round:
        return get_object_or_404(visible(Round.objects.all(), self.request.user, "study"), pk=id)

    def answer(self, round: Round, message: str = "") -> Response:
        user = researcher(self.request)
        may_see_ids = user.has_perm("annotation.pay")
        found = {
            "by_invitation": round.by_invitation,
            "annotators": sorted(invitations.invited(round).values_list("pk", flat=True)),
            "outside_ids": invitations.outside_ids_for(round, user) if may_see_ids else None,
            "seats_out_of_reach": invitations.seats_out_of_reach(round),
            "message": message,
        }
        return Response(found)

    @extend_schema(responses=InvitationsSerializer)
    def get(self, request: Request, id: int) -> Response:
        """Who is invited back for the round."""
        return self.answer(self.round(id))

    @extend_schema(request=WhomToInviteSerializer, responses=InvitationsSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Add to those who alone may take the round's seats. Partwise sends them no message."""
        round, given = self.round(id), validated(WhomToInviteSerializer, request.data)
        if len(given) != 1:
            raise Refused("Give either 'best' or 'annotators'.")
        if "best" in given:
            outcome = invitations.invite_best(round, given["best"], researcher(request))
        else:
            outcome = invitations.invite(round, given["annotators"], researcher(request))
        return self.answer(round, outcome.message)

    @extend_schema(responses={200: InvitationsSerializer})
    def delete(self, request: Request, id: int) -> Response:
        """Let everyone take the round's seats again."""
        round = self.round(id)
        return self.answer(round, invitations.open_to_everyone(round, researcher(request)).message)


urlpatterns = [path("rounds/<int:id>/invitations/", InvitationsView.as_view())]
