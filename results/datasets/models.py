from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models import Study
from annotation.protocols.loading import load_protocol
from annotation.protocols.schema import Protocol
from partwise.heavy.models import Shown
from results.exports.table import Kind


class Finished(Shown["Dataset"]):
    def get_queryset(self) -> models.QuerySet["Dataset"]:
        return super().get_queryset().exclude(sha256="")


class Dataset(models.Model):
    """An export that is fixed, and needs nothing else. Only an erasure changes it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="datasets")
    name = models.CharField(max_length=100, blank=True)
    labels = models.CharField(max_length=12, default="raw")
    include = models.CharField(max_length=12, default="counted")
    # Of the content as JSON Lines. Empty while it is being frozen.
    sha256 = models.CharField(max_length=64, blank=True)
    rows = models.PositiveBigIntegerField(default=0)
    simulated = models.BooleanField(default=False)
    protocol_source = models.TextField()
    # Pairs of a name and a kind, as they were when it was frozen. An object would lose their order.
    columns = models.JSONField(default=list)
    # What the data card says and the rows cannot: a results.datasets.facts.Facts.
    facts = models.JSONField(default=dict)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)
    # When an erasure last changed it, and the hash that it was frozen with.
    changed_at = models.DateTimeField(null=True, blank=True)
    original_sha256 = models.CharField(max_length=64, blank=True)

    objects = Finished()
    with_unfinished = Shown["Dataset"]()

    def __str__(self) -> str:
        return self.name or f"Dataset {self.pk}"

    @property
    def protocol(self) -> Protocol:
        return load_protocol(self.protocol_source)

    @property
    def kinds(self) -> dict[str, Kind]:
        return dict(self.columns)

    @property
    def file_name(self) -> str:
        name = f"{self.study.slug}-dataset-{self.pk}"
        return f"{name}-simulated" if self.simulated else name


class Chunk(models.Model):
    """A few thousand rows. They live in the database, so that a worker needs no shared disk."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="chunks")
    # JSON Lines, compressed with zlib.
    content = models.BinaryField()
    # The raw rows that combined labels came from, so that an erasure can choose them again.
    votes = models.BinaryField(null=True)
    # [text id, number, text] of each part that these rows skip. It belongs to their text so far.
    skipped_parts = models.JSONField(default=list)

    objects = Shown["Chunk"]()

    def __str__(self) -> str:
        return f"Chunk {self.pk}"
