"""What researchers did to a study, kept in the admin's own log."""

from typing import Any

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.db.models import Model, QuerySet
from django.utils import timezone

from annotation.models import Study
from partwise.bulk import insert_rows


def record(user: Any, study: Study, message: str, about: Model | None = None) -> None:
    """Every member can read `message`, so it never holds a Prolific ID. Without a user there is no entry."""
    about = about or study
    record_many(user, study, type(about), {about.pk: message})


def record_many(user: Any, study: Study, model: type[Model], messages: dict[int, str]) -> None:
    """`messages` are by the id of the row that each is about."""
    if user is not None:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        shared = (now, user.pk, ContentType.objects.get_for_model(model).pk, study.slug, CHANGE)
        fields = ["action_time", "user", "content_type", "object_repr", "action_flag", "object_id", "change_message"]
        insert_rows(LogEntry, fields, ((*shared, str(pk), message) for pk, message in messages.items()))


def of_study(study: Study) -> QuerySet[LogEntry]:
    # A corpus or an account may have the study's name.
    entries = LogEntry.objects.filter(object_repr=study.slug).exclude(content_type__app_label__in=["corpora", "auth"])
    return entries.select_related("user").order_by("-pk")


def of(about: Model) -> QuerySet[LogEntry]:
    entries = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(about), object_id=str(about.pk))
    return entries.select_related("user").order_by("-pk")
