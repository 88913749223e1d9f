"""Who may see a corpus or a study: its members, and superusers."""

from typing import TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Model, QuerySet
from django.http import HttpRequest

M = TypeVar("M", bound=Model)


def researcher(request: HttpRequest) -> User:
    """For a view that only someone who is logged in can reach."""
    assert isinstance(request.user, User)
    return request.user


def visible(rows: QuerySet[M], user: User | AnonymousUser, through: str = "") -> QuerySet[M]:
    """`through` leads to the corpus or study: `visible(Round.objects.all(), user, "study")`."""
    if user.is_superuser:
        return rows
    members = f"{through}__members" if through else "members"
    return rows.filter(**{members: user.pk})
