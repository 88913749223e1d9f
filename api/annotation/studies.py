from typing import Any

import django_filters
from django.db import transaction
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import studies
from annotation.models import Study
from annotation.planning import plans
from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.loading import PRESETS, preset, with_settings
from api.base import MemberViewSet, NameFilter, StrictSerializer, validated
from corpora.models import Corpus
from partwise.errors import Refused
from partwise.membership import researcher, visible


class StudySerializer(serializers.ModelSerializer):
    corpus = serializers.CharField(source="corpus.name")

    class Meta:
        model = Study
        fields = ["slug", "corpus", "simulated", "created_at"]


class StudyDetailSerializer(StudySerializer):
    protocol = serializers.CharField(source="protocol_source", help_text="As YAML.")
    codebook = serializers.ListField(source="protocol.codebook", child=serializers.DictField())

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "protocol", "codebook"]


class ChangedStudySerializer(StudyDetailSerializer):
    notice = serializers.SerializerMethodField(
        help_text="The new time and reward of planned rounds, or empty."
    )

    class Meta(StudyDetailSerializer.Meta):
        fields = [*StudyDetailSerializer.Meta.fields, "notice"]

    def get_notice(self, study: Study) -> str:
        return self.context["notice"]


class ProtocolSerializer(StrictSerializer):
    protocol = serializers.CharField(
        required=False, trim_whitespace=False, help_text="A preset's name, or YAML."
    )
    set = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        max_length=100,
        help_text="Changes to it, each as KEY=VALUE.",
    )


class NewStudySerializer(ProtocolSerializer):
    slug = serializers.CharField(max_length=50)
    corpus = serializers.CharField(help_text="Its name.")
    protocol = serializers.CharField(
        trim_whitespace=False, help_text=f"{', '.join(PRESETS)}, or YAML."
    )


def plan_option(name: str, meaning: str) -> serializers.IntegerField:
    least, most = plans.LIMITS[name]
    default = getattr(plans.Options, name)
    absent = {"required": False} if default is None else {"default": default}
    return serializers.IntegerField(min_value=least, max_value=most, help_text=meaning, **absent)


class PlanOptionsSerializer(StrictSerializer):
    capacity = plan_option(
        "capacity", "The most parts in a batch. By default the protocol's, or 24."
    )
    rounds = plan_option("rounds", "How many rounds to release the batches in.")
    paired = plan_option("paired", "How many double batches to set aside for agreement.")
    annotators = plan_option(
        "annotators", "Seats on every batch (1), or with `paired` on those (2)."
    )
    more = plan_option(
        "more", "Plan one more opinion each for this many texts that have some, and no new texts."
    )
    texts = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="With `more`: their ids, the most wanted first. By default, "
        "those where it is expected to help most.",
    )
    seed = plan_option("seed", "The same seed gives the same plan.")


class PlannedBatchSerializer(serializers.Serializer):
    texts = serializers.ListField(child=serializers.CharField())
    parts = serializers.IntegerField()
    work = serializers.IntegerField(
        help_text="Parts, each counted once for every known experiencer."
    )
    seats = serializers.IntegerField()


class PlannedRoundSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    paired = serializers.BooleanField()
    extra = serializers.BooleanField(help_text="Whether it adds one more opinion to its texts.")
    minutes = serializers.IntegerField()
    reward = serializers.IntegerField(help_text="For one seat, in pence or cents.")
    cost = serializers.IntegerField(help_text="For all seats, with the platform's fee.")
    gain = serializers.FloatField(
        allow_null=True,
        help_text="With `more`: the share of the consensus labels' error that it should remove.",
    )
    batches = PlannedBatchSerializer(many=True)


class PlanSerializer(serializers.Serializer):
    rounds = PlannedRoundSerializer(many=True)


class StudyFilter(django_filters.FilterSet):
    corpus = NameFilter("corpus__name", help_text="Its name.")


def protocol_source(given: dict[str, Any], otherwise: str = "") -> str:
    source = given.get("protocol", otherwise)
    if source not in PRESETS and ":" not in source:
        raise Refused(f"The protocol is neither YAML nor one of {', '.join(PRESETS)}.")
    if source in PRESETS:
        source = preset(source)
    refuse_doubtful(source, known=otherwise)
    return with_settings(source, given["set"])


class StudyViewSet(MemberViewSet):
    """A study is a corpus with its own copy of a protocol."""

    queryset = Study.objects.select_related("corpus")
    serializer_class = StudySerializer
    detail_serializer_class = StudyDetailSerializer
    filterset_class = StudyFilter
    lookup_field = "slug"
    lookup_value_regex = "[A-Za-z0-9_-]+"

    @extend_schema(request=NewStudySerializer, responses={201: StudyDetailSerializer})
    def create(self, request: Request) -> Response:
        """Create a study, and become its member."""
        given = validated(NewStudySerializer, request.data)
        corpus = visible(Corpus.objects.filter(name=given["corpus"]), researcher(request)).first()
        if corpus is None:
            raise Refused(f"You have no corpus named '{given['corpus']}'. Import its texts first.")
        study = studies.create_study(
            given["slug"], corpus, protocol_source(given), researcher(request)
        )
        return Response(StudyDetailSerializer(study).data, status.HTTP_201_CREATED)

    @extend_schema(request=ProtocolSerializer, responses=ChangedStudySerializer)
    @transaction.atomic
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change the protocol. Rounds that have opened keep theirs."""
        study = studies.lock(self.get_object().pk)
        source = protocol_source(validated(ProtocolSerializer, request.data), study.protocol_source)
        notice = studies.new_terms(studies.update_protocol(study, source, researcher(request)))
        return Response(ChangedStudySerializer(self.get_object(), context={"notice": notice}).data)

    @extend_schema(request=PlanOptionsSerializer, responses={201: PlanSerializer})
    @action(["POST"], detail=True)
    def plan(self, request: Request, slug: str) -> Response:
        """Pack the texts that are not yet planned into batches and rounds, or plan more opinions."""
        study = self.get_object()
        plan = plans.make_plan(
            study,
            plans.Options(**validated(PlanOptionsSerializer, request.data)),
            researcher(request),
        )
        return Response(plans.plan_as_json(plan), status.HTTP_201_CREATED)

    @extend_schema(
        responses={200: inline_serializer("Discarded", {"discarded": serializers.IntegerField()})}
    )
    @plan.mapping.delete
    def discard(self, request: Request, slug: str) -> Response:
        """Delete the rounds that never opened."""
        return Response({"discarded": plans.discard_plan(self.get_object(), researcher(request))})

    @extend_schema(parameters=[PlanOptionsSerializer], responses=PlanSerializer)
    @action(["GET"], detail=True, url_path="plan/preview")
    def preview(self, request: Request, slug: str) -> Response:
        """The plan that these options would make. Nothing is stored."""
        options = plans.Options(**validated(PlanOptionsSerializer, request.query_params))
        return Response(plans.plan_as_json(plans.preview_plan(self.get_object(), options)))
