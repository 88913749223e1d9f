import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Annotator
from annotation.people import erasure, identities
from annotation.review import decisions
from api.base import InStudy, MemberViewSet, NameFilter, StrictSerializer, member_study, validated


class AnnotatorSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")

    class Meta:
        model = Annotator
        fields = ["id", "study", "pseudonym", "blocked", "erased"]


class ErasureSerializer(StrictSerializer):
    answers = serializers.BooleanField(help_text="Also delete their answers, from frozen datasets too.")


class SearchSerializer(StrictSerializer):
    study = serializers.CharField()
    prolific_id = serializers.CharField()


class AnnotatorFilter(InStudy):
    pseudonym = NameFilter()
    blocked = django_filters.TypedChoiceFilter(choices=[("true", "true"), ("false", "false")], coerce="true".__eq__)


class AnnotatorViewSet(MemberViewSet):
    """The people who answered, by pseudonym. Each study has its own pseudonyms."""

    queryset = identities.people(Annotator.objects.prefetch_related("study"))
    serializer_class = AnnotatorSerializer
    filterset_class = AnnotatorFilter
    through = "study"

    @extend_schema(request=SearchSerializer)
    @action(["POST"], detail=False)
    def find(self, request: Request) -> Response:
        """Whom a Prolific ID belongs to. It is a POST, to keep the ID out of logs."""
        given = validated(SearchSerializer, request.data)
        annotator = identities.find(member_study(request, given["study"]), given["prolific_id"])
        if annotator is None:
            raise exceptions.NotFound("Nobody in this study has that ID. An erased ID cannot be found.")
        return Response(AnnotatorSerializer(annotator).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def block(self, request: Request, pk: str) -> Response:
        """Give them no further seat in the study."""
        decisions.set_blocked(self.get_object(), True, request.user)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def unblock(self, request: Request, pk: str) -> Response:
        """Let them take seats again."""
        decisions.set_blocked(self.get_object(), False, request.user)
        return self.retrieve(request)

    @extend_schema(request=ErasureSerializer)
    @action(["POST"], detail=True)
    def erase(self, request: Request, pk: str) -> Response:
        """Forget their Prolific ID or name, and their answers if asked. This cannot be undone, so pay them first."""
        erasure.erase(self.get_object(), validated(ErasureSerializer, request.data)["answers"], request.user)
        return self.retrieve(request)
