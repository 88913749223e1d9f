"""What researchers did to a study, kept in the admin's own log."""

from typing import Any

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, QuerySet

from annotation.models import Study


def record(user: Any, study: Study, message: str, about: Model | None = None) -> None:
    """Every member can read `message`, so it never holds a Prolific ID. Without a user there is no entry."""
    if user is not None:
        about = about or study
        LogEntry.objects.create(
            user_id=user.pk,
            content_type=ContentType.objects.get_for_model(about),
            object_id=about.pk,
            object_repr=study.slug,
            action_flag=CHANGE,
            change_message=message,
        )


def of_study(study: Study) -> QuerySet[LogEntry]:
    # A corpus or an account may have the study's name.
    entries = LogEntry.objects.filter(object_repr=study.slug).exclude(content_type__app_label__in=["corpora", "auth"])
    return entries.select_related("user").order_by("-pk")


def of(about: Model) -> QuerySet[LogEntry]:
    entries = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(about), object_id=str(about.pk))
    return entries.select_related("user").order_by("-pk")
