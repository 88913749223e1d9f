from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from annotation.models import Study
from api.base import LARGEST_ID, StrictSerializer, member_study, validated
from partwise.membership import researcher
from recruiting.team import members, progress
from recruiting.team.models import Member


class NamesSerializer(StrictSerializer):
    names = serializers.ListField(child=serializers.CharField())


class PersonalLinkSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk", help_text="The annotator's.")
    name = serializers.CharField()
    pseudonym = serializers.CharField(source="annotator.pseudonym")
    link = serializers.CharField(help_text="Empty once revoked.")


class MemberProgressSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="member.pk", help_text="The annotator's.")
    name = serializers.CharField(source="member.name")
    pseudonym = serializers.CharField(source="member.annotator.pseudonym")
    state = serializers.ChoiceField(list(progress.STATES))
    batches = serializers.IntegerField(help_text="Those that they have finished.")
    parts = serializers.IntegerField(help_text="In those batches.")
    last_active = serializers.DateTimeField(allow_null=True)


class TeamViewSet(ViewSet):
    """The people who are invited to a study with `recruiting: team`."""

    @extend_schema(responses=MemberProgressSerializer(many=True))
    def list(self, request: Request, slug: str) -> Response:
        """Everyone's progress. It holds no links, so a read-only token cannot answer as them."""
        team = progress.of_team(member_study(request, slug))
        return Response(MemberProgressSerializer(team, many=True).data)

    @extend_schema(request=NamesSerializer, responses={201: PersonalLinkSerializer(many=True)})
    def create(self, request: Request, slug: str) -> Response:
        """Invite people by name. Someone who has a link already keeps it."""
        study = member_study(request, slug)
        names = validated(NamesSerializer, request.data)["names"]
        invited = [each.member for each in members.invite(study, names, researcher(request))]
        return Response(PersonalLinkSerializer(invited, many=True).data, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses=PersonalLinkSerializer)
    def replace(self, request: Request, slug: str, id: int) -> Response:
        """Give them a new link, and end the old one."""
        member = member_of(member_study(request, slug), id)
        members.replace_link(member, researcher(request))
        return Response(PersonalLinkSerializer(member).data)

    @extend_schema(request=None, responses=PersonalLinkSerializer)
    def revoke(self, request: Request, slug: str, id: int) -> Response:
        """End their link, and free the seat that they hold. Their answers stay."""
        member = member_of(member_study(request, slug), id)
        members.revoke_link(member, researcher(request))
        return Response(PersonalLinkSerializer(member).data)


def member_of(study: Study, id: int) -> Member:
    member = members.team_of(study).filter(pk=min(id, LARGEST_ID)).first()
    if member is None:
        raise exceptions.NotFound("Nobody on this study's team has that id.")
    return member


urlpatterns = [
    path("studies/<slug:slug>/team/", TeamViewSet.as_view({"get": "list", "post": "create"})),
    path("studies/<slug:slug>/team/<int:id>/replace/", TeamViewSet.as_view({"post": "replace"})),
    path("studies/<slug:slug>/team/<int:id>/revoke/", TeamViewSet.as_view({"post": "revoke"})),
]
