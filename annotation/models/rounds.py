"""The plan: rounds of batches, and their seats."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from annotation.models.studies import Study
from annotation.models.tokens import new_codes, new_token
from annotation.protocols.loading import load_protocol
from annotation.protocols.schema import Protocol
from annotation.recruiters import Recruiter, recruiter_of
from corpora.models import Text
from partwise.heavy.models import Shown


class Round(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    codes = models.JSONField(default=new_codes, editable=False)
    paired = models.BooleanField(default=False)
    # Whether it adds one more opinion to texts that were planned or answered before.
    extra = models.BooleanField(default=False)
    # Whether only the invited get a seat: see annotation.people.invitations.
    by_invitation = models.BooleanField(default=False)
    invited = models.ManyToManyField("Annotator", blank=True, related_name="invitations")
    seats_per_batch = models.PositiveIntegerField(default=1)
    capacity = models.PositiveIntegerField()
    seed = models.BigIntegerField()
    # The key of the newest answer when it was planned: see annotation.planning.coming.
    planned_after = models.BigIntegerField(null=True, editable=False)
    minutes = models.PositiveIntegerField(help_text="The estimate for the largest batch.")
    reward = models.PositiveIntegerField(help_text="In pence or cents.")
    lease_minutes = models.FloatField()
    # The study's protocol as it was when the round first opened.
    protocol_source = models.TextField(blank=True, editable=False)
    opened_at = models.DateTimeField(null=True, blank=True)

    objects = Shown["Round"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_round_per_number")
        ]

    def __str__(self) -> str:
        return f"{self.study}, round {self.number}"

    @property
    def protocol(self) -> Protocol:
        return load_protocol(self.protocol_source or self.study.protocol_source)

    @property
    def recruiter(self) -> Recruiter:
        return recruiter_of(self.protocol)

    @property
    def entry_url(self) -> str:
        return settings.PARTWISE_URL + reverse("entry", args=[self.token])


class Batch(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="batches")
    # Counted through the whole study.
    number = models.PositiveIntegerField()
    parts = models.PositiveIntegerField()
    # Parts, each counted once for every experiencer known in advance.
    work = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"Batch {self.number}"


class Placement(models.Model):
    """A text's place in a batch."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="placements", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="placements")
    text = models.ForeignKey(Text, models.PROTECT, related_name="placements")
    position = models.PositiveIntegerField()
    # The round's number if it is an extra one, and otherwise 0.
    extra_round = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "text", "extra_round"], name="a_text_is_planned_once"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.text} in {self.batch}"


class Seat(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="seats")
    # Whether an active or finished assignment has it. annotation.work.seats keeps this, for speed.
    taken = models.BooleanField(default=False)

    class Meta:
        indexes = [
            # It has every column, or SQLite may rate the index of `round` as just as good, and
            # walk past all the taken seats for each arrival.
            models.Index(
                fields=["round", "id", "batch", "taken"],
                condition=Q(taken=False),
                name="free_seats",
            )
        ]

    def __str__(self) -> str:
        return f"Seat {self.pk}"
