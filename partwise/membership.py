"""Who may see a corpus or a study: its members, and superusers."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


def visible(rows: QuerySet[M], user: Any, through: str = "") -> QuerySet[M]:
    """`through` leads to the corpus or study, as in `visible(Round.objects.all(), user, "study")`."""
    if user.is_superuser:
        return rows
    return rows.filter(**{f"{through}__members" if through else "members": user.pk})
