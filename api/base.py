"""What endpoints are built from."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers, viewsets
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request

from annotation.models import Study
from partwise.membership import visible

ID = "[0-9]{1,18}"


class MemberViewSet(viewsets.ReadOnlyModelViewSet):
    """Lists and shows the rows of `queryset` that the researcher may see. `through` leads to the study or corpus."""

    through = ""
    lookup_value_regex = ID

    def get_queryset(self) -> QuerySet[Any]:
        return visible(super().get_queryset(), self.request.user, self.through)


def member_study(request: Request, slug: str) -> Study:
    """Someone else's study looks like one that does not exist."""
    return get_object_or_404(visible(Study.objects.all(), request.user), slug=slug)


def validated(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    given = serializer(data=data)
    given.is_valid(raise_exception=True)
    return given.validated_data
