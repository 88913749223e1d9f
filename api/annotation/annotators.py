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
from partwise.membership import researcher


class AnnotatorSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.slug")

    class Meta:
        model = Annotator
        fields = ["id", "study", "pseudonym", "blocked", "erased"]


class ErasureSerializer(StrictSerializer):
    answers = serializers.BooleanField(
        help_text="Also delete their answers, from frozen datasets too."
    )


class SearchSerializer(StrictSerializer):
    study = serializers.CharField()
    outside_id = serializers.CharField(
        required=False, help_text="A Prolific ID, a link's id or a team member's name."
    )
    prolific_id = serializers.CharField(required=False, help_text="Another name for `outside_id`.")

    def validate(self, given: dict[str, str]) -> dict[str, str]:
        if ("outside_id" in given) == ("prolific_id" in given):
            raise serializers.ValidationError("Give either outside_id or prolific_id.")
        return {"study": given["study"], "who": given.get("outside_id") or given["prolific_id"]}


class AnnotatorFilter(InStudy):
    pseudonym = NameFilter()
    blocked = django_filters.TypedChoiceFilter(
        choices=[("true", "true"), ("false", "false")], coerce="true".__eq__
    )


class AnnotatorViewSet(MemberViewSet):
    """The people who answered, by pseudonym. Each study has its own pseudonyms."""

    queryset = identities.people(Annotator.objects.prefetch_related("study"))
    serializer_class = AnnotatorSerializer
    filterset_class = AnnotatorFilter
    through = "study"

    @extend_schema(request=SearchSerializer)
    @action(["POST"], detail=False)
    def find(self, request: Request) -> Response:
        """Whom an outside ID belongs to. It is a POST, to keep the ID out of logs."""
        given = validated(SearchSerializer, request.data)
        annotator = identities.find(member_study(request, given["study"]), given["who"])
        if annotator is None:
            raise exceptions.NotFound(
                "Nobody in this study has that ID. An erased ID cannot be found."
            )
        return Response(AnnotatorSerializer(annotator).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def block(self, request: Request, pk: str) -> Response:
        """Give them no further seat in the study."""
        decisions.set_blocked(self.get_object(), True, researcher(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def unblock(self, request: Request, pk: str) -> Response:
        """Let them take seats again."""
        decisions.set_blocked(self.get_object(), False, researcher(request))
        return self.retrieve(request)

    @extend_schema(request=ErasureSerializer)
    @action(["POST"], detail=True)
    def erase(self, request: Request, pk: str) -> Response:
        """Forget their ID or name, and their answers if asked. This cannot be undone, so pay them first."""
        erasure.erase(
            self.get_object(),
            validated(ErasureSerializer, request.data)["answers"],
            researcher(request),
        )
        return self.retrieve(request)
