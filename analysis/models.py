import orjson
from django.db import models
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from analysis.contents import Contents
from annotation.models import Annotator, Study
from annotation.people.erasure import erased
from annotation.people.identities import claimed


class Report(models.Model):
    """A computed report, which is kept until the answers change."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    options = models.JSONField()
    # Of the answers that it was computed from.
    fingerprint = models.CharField(max_length=32)
    # JSON, but as text: PostgreSQL's JSON type would lose the order of labels and parts.
    content = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Report on {self.study}"

    def get_absolute_url(self) -> str:
        return reverse("stored_report", args=[self.study.slug, self.pk])

    def read(self) -> Contents:
        return orjson.loads(self.content)


@receiver([erased, claimed])
def forget_reports(annotator: Annotator, **arguments: object) -> None:
    """A report has figures for each pair of annotators, by names that must now stay inside."""
    Report.objects.filter(study=annotator.study_id).delete()
