"""Progressions have no table of their own, so they are paged by assignment, text and experiencer."""

from typing import Any

from django.core import signing
from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import exceptions, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotation.models import Answer, Assignment, Study
from annotation.review.standing import INCLUDE
from api.base import LARGEST_ID, StrictSerializer, member_study, validated
from api.wire import Pagination
from results.exports.answers import answer_kinds, as_rows, by_id, described
from results.exports.choices import Export
from results.exports.progressions import progressions_table
from results.exports.table import Table

KEY = ("assignment", "text", "experiencer")
Key = tuple[int, int, str]
SALT = "progressions"


class ProgressionQuerySerializer(StrictSerializer):
    study = serializers.CharField(help_text="Its slug.")
    labels = serializers.ChoiceField(["raw", "adjudicated"], required=False)
    include = serializers.ChoiceField(INCLUDE, default="counted")
    assignment = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    round = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID, help_text="Its number.")
    annotator = serializers.CharField(required=False, help_text="The pseudonym.")
    text_id = serializers.CharField(required=False)
    limit = serializers.IntegerField(default=Pagination.page_size, min_value=1)
    cursor = serializers.CharField(required=False)


class ProgressionSerializer(serializers.Serializer):
    text_id = serializers.CharField()
    annotator = serializers.CharField()
    experiencer = serializers.CharField()
    experiencer_text = serializers.CharField(allow_blank=True)
    confidence = serializers.FloatField(allow_null=True)
    round = serializers.IntegerField(allow_null=True)
    batch = serializers.IntegerField(allow_null=True)
    status = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    arm = serializers.CharField(allow_null=True)
    assignment = serializers.IntegerField()
    parts = serializers.ListField(child=serializers.DictField(), help_text="Each part's text and answers, in order.")


@extend_schema_serializer(many=False)
class ProgressionPageSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    results = ProgressionSerializer(many=True)


class ProgressionViewSet(viewsets.ViewSet):
    @extend_schema(parameters=[ProgressionQuerySerializer], responses=ProgressionPageSerializer)
    def list(self, request: Request) -> Response:
        """One annotator's answers over one text, for one experiencer. To get them all, an export is faster."""
        given = validated(ProgressionQuerySerializer, request.query_params)
        study, limit = member_study(request, given["study"]), min(given["limit"], Pagination.max_page_size)
        filters = {"assignment": "pk", "round": "round__number", "annotator": "annotator__pseudonym"}
        assignments = Export(study, labels=given.get("labels", ""), include=given["include"]).assignments
        assignments = assignments.filter(**{field: given[name] for name, field in filters.items() if name in given})
        answers = Answer.objects.all()
        if "text_id" in given:
            answers = answers.filter(text=study.corpus.texts.filter(key=given["text_id"]).values("pk")[:1])
            assignments = assignments.filter(pk__in=answers.values("assignment"))
        keys = keys_after(read_cursor(given.get("cursor")), assignments, answers, limit + 1)
        next = None
        if len(keys) > limit:
            next = replace_query_param(
                request.build_absolute_uri(), "cursor", signing.dumps(keys[limit - 1], salt=SALT)
            )
        return Response({"next": next, "results": records(study, keys[:limit], assignments, answers)})


def read_cursor(cursor: str | None) -> Key:
    try:
        return tuple(signing.loads(cursor, salt=SALT)) if cursor else (0, 0, "")
    except signing.BadSignature:
        raise exceptions.NotFound(Pagination.invalid_cursor_message) from None


def after(key: Key) -> Q:
    assignment, text, experiencer = key
    within = Q(text__gt=text) | Q(text=text, experiencer__gt=experiencer)
    return Q(assignment__gt=assignment) | (Q(assignment=assignment) & within)


def keys_after(last: Key, assignments: QuerySet[Assignment], answers: QuerySet[Answer], count: int) -> list[Key]:
    answered = assignments.filter(Exists(answers.filter(assignment=OuterRef("pk"))), pk__gte=last[0])
    # Each of these has a progression left, except perhaps the one that the last page ended in.
    ids = list(answered.order_by("pk").values_list("pk", flat=True)[: count + 1])
    return list(answers.filter(after(last), assignment__in=ids).values_list(*KEY).distinct().order_by(*KEY)[:count])


def records(study: Study, keys: list[Key], assignments: QuerySet[Assignment], answers: QuerySet[Answer]) -> Any:
    if not keys:
        return []
    first = Q(**dict(zip(KEY, keys[0], strict=True)))
    ids = {key[0] for key in keys}
    wanted = answers.filter(first | after(keys[0]), ~after(keys[-1]), assignment__in=ids)
    rows = as_rows(study, wanted.order_by(*KEY, "part"), by_id(described(assignments.filter(pk__in=ids))))
    return list(progressions_table(Table(answer_kinds(study.protocol), iter([rows]))).records())
