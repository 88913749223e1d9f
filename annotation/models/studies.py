"""A study, and its history."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.protocols.loading import load_protocol
from annotation.protocols.schema import Protocol
from annotation.recruiters import Recruiter, recruiter_of
from corpora.models import Corpus
from partwise.heavy.models import Shown


class Study(models.Model):
    slug = models.SlugField(unique=True)
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="studies")
    protocol_source = models.TextField()
    # A digest of the protocol that a researcher last tried as an annotator.
    previewed = models.CharField(max_length=64, blank=True, editable=False)
    # Unknown until the first assignment. Real and simulated answers never share a study.
    simulated = models.BooleanField(null=True, editable=False)
    # Goes up when answers or names change in bulk, which a long reading must notice.
    revision = models.PositiveIntegerField(default=0, editable=False)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="studies")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = Shown["Study"]()

    class Meta:
        verbose_name_plural = "studies"
        permissions = [("pay", "Can see annotators' IDs and make payments")]

    def __str__(self) -> str:
        return self.slug

    @property
    def protocol(self) -> Protocol:
        return load_protocol(self.protocol_source)

    @property
    def recruiter(self) -> Recruiter:
        return recruiter_of(self.protocol)


class Entry(models.Model):
    """A line of a study's history."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="entries")
    time = models.DateTimeField(default=timezone.now)
    # Null where a command did it, or Partwise itself.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # The name of a model, and the id of its row, which may be gone since.
    about = models.CharField(max_length=100)
    about_id = models.PositiveBigIntegerField()
    message = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        indexes = [models.Index(fields=["about", "about_id"], name="entries_about")]

    def __str__(self) -> str:
        return self.message
