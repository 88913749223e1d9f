"""Who may see a corpus or a study: its members, and superusers."""

from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest

M = TypeVar("M", bound=Model)


def researcher(request: HttpRequest) -> User:
    """For a view that only someone who is logged in can reach."""
    assert isinstance(request.user, User)
    return request.user


def visible(rows: QuerySet[M], user: Any, through: str = "") -> QuerySet[M]:
    """`through` leads to the corpus or study, as in `visible(Round.objects.all(), user, "study")`."""
    if user.is_superuser:
        return rows
    return rows.filter(**{f"{through}__members" if through else "members": user.pk})
