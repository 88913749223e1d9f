from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.models import Round
from annotation.review.standing import STANDINGS
from partwise.membership import researcher, visible
from recruiting.link.participants import participants


class ParticipantSerializer(serializers.Serializer):
    outside_id = serializers.CharField()
    assignment = serializers.IntegerField()
    status = serializers.ChoiceField(STANDINGS, source="standing")
    completed = serializers.BooleanField(help_text="Whether they reached the end, counted or not.")


class ParticipantsView(APIView):
    @extend_schema(responses=ParticipantSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """The ids that came with a round's open link. This needs the permission to pay."""
        user = researcher(request)
        round = get_object_or_404(visible(Round.objects.all(), user, "study"), pk=id)
        return Response(ParticipantSerializer(participants(round, user), many=True).data)


urlpatterns = [path("rounds/<int:id>/participants/", ParticipantsView.as_view())]
