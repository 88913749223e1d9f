"""Progressions have no table of their own, so they are paged by their answers' common fields."""

from typing import NamedTuple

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
from results.exports.answers import as_rows, described
from results.exports.choices import Export
from results.exports.columns import answer_kinds
from results.exports.progressions import progressions_table
from results.exports.table import Record, Table

SALT = "progressions"
# The parameters that choose assignments, and their fields.
FILTERS = {"assignment": "pk", "round": "round__number", "annotator": "annotator__pseudonym"}


class Key(NamedTuple):
    """What a progression is known by, and ordered by."""

    assignment: int = 0
    text: int = 0
    experiencer: str = ""


class ProgressionQuerySerializer(StrictSerializer):
    study = serializers.CharField(help_text="Its slug.")
    labels = serializers.ChoiceField(["raw", "adjudicated"], required=False)
    include = serializers.ChoiceField(INCLUDE, default="counted")
    assignment = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    round = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Its number."
    )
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
    reveal = serializers.CharField(allow_null=True, required=False)
    position = serializers.IntegerField(allow_null=True, required=False)
    parts = serializers.ListField(
        child=serializers.DictField(), help_text="Each part's text and answers, in order."
    )


@extend_schema_serializer(many=False)
class ProgressionPageSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    results = ProgressionSerializer(many=True)


class ProgressionViewSet(viewsets.ViewSet):
    @extend_schema(parameters=[ProgressionQuerySerializer], responses=ProgressionPageSerializer)
    def list(self, request: Request) -> Response:
        """One annotator's answers over one text, for one experiencer.

        To get them all, an export is faster.
        """
        given = validated(ProgressionQuerySerializer, request.query_params)
        study = member_study(request, given["study"])
        export = Export(study, labels=given.get("labels", ""), include=given["include"])
        filters = {field: given[name] for name, field in FILTERS.items() if name in given}
        assignments = export.assignments.filter(**filters)
        answers = Answer.objects.all()
        if "text_id" in given:
            text = study.corpus.texts.filter(key=given["text_id"]).values("pk")[:1]
            answers = answers.filter(text=text)
            assignments = assignments.filter(pk__in=answers.values("assignment"))

        limit = min(given["limit"], Pagination.max_page_size)
        # One more tells whether there is a next page.
        keys = keys_after(read_cursor(given.get("cursor")), assignments, answers, limit + 1)
        next = url_after(request, keys[limit - 1]) if len(keys) > limit else None
        results = progressions(study, keys[:limit], assignments, answers)
        return Response({"next": next, "results": results})


def url_after(request: Request, last: Key) -> str:
    cursor = signing.dumps(last, salt=SALT)
    return replace_query_param(request.build_absolute_uri(), "cursor", cursor)


def read_cursor(cursor: str | None) -> Key:
    try:
        return Key(*signing.loads(cursor, salt=SALT)) if cursor else Key()
    except signing.BadSignature:
        raise exceptions.NotFound(Pagination.invalid_cursor_message) from None


def after(key: Key) -> Q:
    within = Q(text__gt=key.text) | Q(text=key.text, experiencer__gt=key.experiencer)
    return Q(assignment__gt=key.assignment) | (Q(assignment=key.assignment) & within)


def keys_after(
    last: Key, assignments: QuerySet[Assignment], answers: QuerySet[Answer], count: int
) -> list[Key]:
    has_answers = Exists(answers.filter(assignment=OuterRef("pk")))
    answered = assignments.filter(has_answers, pk__gte=last.assignment).order_by("pk")
    # Each of these has a progression left, except perhaps the one that the last page ended in.
    ids = list(answered.values_list("pk", flat=True)[: count + 1])
    later = answers.filter(after(last), assignment__in=ids).order_by(*Key._fields)
    return [Key(*row) for row in later.values_list(*Key._fields).distinct()[:count]]


def progressions(
    study: Study, keys: list[Key], assignments: QuerySet[Assignment], answers: QuerySet[Answer]
) -> list[Record]:
    if not keys:
        return []
    first, last = keys[0], keys[-1]
    ids = {key.assignment for key in keys}
    wanted = answers.filter(Q(**first._asdict()) | after(first), ~after(last), assignment__in=ids)
    about = described(assignments.filter(pk__in=ids))
    rows = as_rows(study, wanted.order_by(*Key._fields, "part"), about)
    table = Table(answer_kinds(study.protocol), iter([rows]))
    return list(progressions_table(table, study.protocol).records())
