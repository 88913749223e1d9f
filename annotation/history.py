"""What was done to a study. The rules write it, so it reads the same whoever called them."""

from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Model, QuerySet
from django.utils import timezone

from annotation.models import Entry, Study
from partwise.bulk import insert_rows


def record(user: User | None, study: Study, message: str, about: Model | None = None) -> None:
    """Every member can read `message`, so it never holds an ID from outside.

    Without a user, a command did it, or Partwise itself.
    """
    about = about or study
    record_many(user, study, type(about), {about.pk: message})


def record_many(
    user: User | None, study: Study, model: type[Model], messages: Mapping[int, str]
) -> None:
    """`messages` are by the id of the row that each is about."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    shared = (study.pk, now, user.pk if user else None, model._meta.model_name)
    fields = ["study", "time", "user", "about", "about_id", "message"]
    insert_rows(Entry, fields, ((*shared, pk, message) for pk, message in messages.items()))


def of_study(study: Study) -> QuerySet[Entry]:
    return study.entries.select_related("user").order_by("-pk")


def of(about: Model) -> QuerySet[Entry]:
    entries = Entry.objects.filter(about=about._meta.model_name, about_id=about.pk)
    return entries.select_related("user").order_by("-pk")
