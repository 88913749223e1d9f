from django.conf import settings
from django.db import models
from django.utils import timezone


class Corpus(models.Model):
    class Kind(models.TextChoices):
        NARRATIVE = "narrative"
        DIALOGUE = "dialogue"
        EVENT = "event"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    needs_review = models.BooleanField(default=False, help_text="Plan only texts that a researcher has accepted.")
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="corpora")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name_plural = "corpora"

    def __str__(self) -> str:
        return self.name

    def usable_texts(self) -> "models.QuerySet[Text]":
        """The texts that may be planned."""
        statuses = [Text.Status.ACCEPTED] if self.needs_review else [Text.Status.ACCEPTED, Text.Status.KEPT]
        return self.texts.filter(status__in=statuses)


class Text(models.Model):
    class Status(models.TextChoices):
        KEPT = "kept"
        DROPPED = "dropped"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="texts")
    # The researcher's own id, which exports call `text_id`.
    key = models.CharField(max_length=255)
    # A list of corpora.parts.Part.
    parts = models.JSONField()
    part_count = models.PositiveIntegerField()
    # Those that came with the text: "writer", or {"part": 1, "start": 0, "end": 9} in that part's `part_text`.
    experiencers = models.JSONField(default=list, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.KEPT)
    reason = models.TextField(blank=True)
    score = models.FloatField(null=True, blank=True)
    # Set when a round that uses the text opens, or annotations of it are imported. Its parts never change again.
    frozen = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "key"], name="one_text_per_key")]

    def __str__(self) -> str:
        return self.key

    @property
    def planned(self) -> bool:
        """Whether a batch holds this text."""
        return Text.objects.filter(pk=self.pk, placements__isnull=False).exists()
