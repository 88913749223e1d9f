from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.models import Annotator, Assignment, Status


class Member(models.Model):
    """An annotator's personal link. Their name is the annotator's outside ID."""

    annotator = models.OneToOneField(
        Annotator, models.CASCADE, primary_key=True, related_name="member"
    )
    # Null while it is revoked.
    token = models.CharField(max_length=32, unique=True, null=True, blank=True, editable=False)
    issued_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.annotator)

    @property
    def name(self) -> str:
        return self.annotator.outside_id

    @property
    def link(self) -> str:
        if self.token is None:
            return ""
        return settings.PARTWISE_URL + reverse("team-link", args=[self.token])

    @property
    def version(self) -> str:
        """Changes with the link, and tells nothing of it."""
        return f"{self.issued_at.timestamp()}-{self.token is None}"

    def is_stopped_by(self, latest: Assignment | None) -> bool:
        """Failing the practice ends the work, until a new link lets them try again."""
        if latest is None or latest.status != Status.SCREENED_OUT:
            return False
        return latest.ended_at is not None and latest.ended_at > self.issued_at
