"""What endpoints are built from."""

from collections.abc import Mapping
from typing import Any, TypeVar

import django_filters
from django import forms
from django.db.models import Model, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request

from annotation.models import Study
from api.wire import ID, refuse_unknown
from partwise.membership import visible
from partwise.searching import named

M = TypeVar("M", bound=Model)
LARGEST_ID = 2**63 - 1


class StrictSerializer(serializers.Serializer):
    """For input. A misspelt option would otherwise be dropped, and its default used silently."""

    def to_internal_value(self, data: object) -> dict[str, Any]:
        if isinstance(data, Mapping):
            refuse_unknown(data, self.fields)
        return super().to_internal_value(data)


class ReasonSerializer(StrictSerializer):
    reason = serializers.CharField()


@extend_schema_field(OpenApiTypes.INT)
class IntegerFilter(django_filters.Filter):
    field_class = forms.IntegerField


class NameFilter(django_filters.CharFilter):
    """A whole name, in any case. Where names differ in case alone, the exact one is meant."""

    def filter(self, rows: QuerySet[M], value: str) -> QuerySet[M]:
        return named(rows, self.field_name, value) if value else rows


class InStudy(django_filters.FilterSet):
    study = django_filters.CharFilter("study__slug", help_text="Its slug.")


class MemberViewSet(viewsets.ReadOnlyModelViewSet):
    """Lists and shows the rows of `queryset` that the researcher may see."""

    # The way from a row to its study or corpus.
    through = ""
    lookup_value_regex = ID
    # For everything but the list, where it would cost a query for each row.
    detail_serializer_class: type[serializers.Serializer] | None = None

    def get_serializer_class(self) -> type[serializers.BaseSerializer]:
        if self.detail_serializer_class and self.action != "list":
            return self.detail_serializer_class
        return super().get_serializer_class()

    def get_queryset(self) -> QuerySet[Any]:
        return visible(super().get_queryset(), self.request.user, self.through)


def member_study(request: Request, slug: str) -> Study:
    """Someone else's study looks like one that does not exist."""
    return get_object_or_404(visible(Study.objects.all(), request.user), slug=slug)


def validated(serializer: type[serializers.Serializer], data: object) -> dict[str, Any]:
    given = serializer(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)
