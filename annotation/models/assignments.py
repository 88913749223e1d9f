"""One person's work on one batch, and whether it counts."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.annotators import Annotator
from annotation.models.rounds import Batch, Round, Seat
from annotation.models.studies import Study
from annotation.models.tokens import new_token
from partwise.heavy.models import Shown


class Assignment(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        FINISHED = "finished"
        # These three have lost their seat, and may still finish.
        EXPIRED = "expired"
        RETURNED = "returned"
        REPLACED = "replaced"
        # Finished, but the seat counts someone else or was reopened.
        SURPLUS = "surplus"
        WITHDRAWN = "withdrawn"
        SCREENED_OUT = "screened_out"

    class Source(models.TextChoices):
        ANNOTATOR = "annotator"
        SIMULATED = "simulated"
        IMPORTED = "imported"
        ADJUDICATED = "adjudicated"

    class Review(models.TextChoices):
        ACCEPTED = "accepted"
        EXCLUDED = "excluded"

    class Arm(models.TextChoices):
        PREFILL = "prefill"
        BLANK = "blank"

    study = models.ForeignKey(Study, models.PROTECT, related_name="assignments")
    annotator = models.ForeignKey(
        Annotator, models.PROTECT, related_name="assignments", db_index=False
    )
    # Imported and adjudicated assignments have no round, batch or seat.
    round = models.ForeignKey(
        Round, models.PROTECT, null=True, blank=True, related_name="assignments"
    )
    batch = models.ForeignKey(
        Batch, models.PROTECT, null=True, blank=True, related_name="assignments"
    )
    seat = models.ForeignKey(
        Seat, models.PROTECT, null=True, blank=True, related_name="assignments"
    )
    # The "round" and "batch" numbers that an imported file gave.
    provenance = models.JSONField(default=dict, blank=True)
    source = models.CharField(max_length=12, choices=Source, default=Source.ANNOTATOR)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)
    arm = models.CharField(max_length=10, choices=Arm, blank=True)
    # How much of a text the pages showed: one of the protocol's `reveal`. Empty if not known.
    reveal = models.CharField(max_length=10, blank=True)

    # The secret in the annotator's own address.
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    # The id of this visit where they were recruited, if it has one.
    session_id = models.CharField(max_length=64, blank=True, db_index=True)
    # A digest of the browser's cookie, which lets someone resume who came without a session.
    browser = models.CharField(max_length=64, blank=True, editable=False)
    started_at = models.DateTimeField(default=timezone.now, help_text="When consent was given.")
    expires_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    # The fields of an annotation.work.layout.Layout. Empty where there is no batch.
    layout = models.JSONField(default=dict, blank=True)
    # Where the annotator is: an annotation.work.flow.Place. `stage` and `work_done` describe it.
    position = models.PositiveIntegerField(default=0)
    memory = models.JSONField(default=dict, blank=True)
    shown_at = models.FloatField(
        default=0, help_text="When the current step was first shown, as Unix time."
    )
    stage = models.CharField(max_length=12, default="instructions")
    work_done = models.PositiveIntegerField(default=0)

    feedback = models.TextField(blank=True)
    failed_checks = models.BooleanField(default=False)
    # The annotator took their work back where they were recruited, and may not want it used.
    held_back = models.BooleanField(default=False)
    review = models.CharField(max_length=10, choices=Review, blank=True)
    review_reason = models.TextField(blank=True)

    # Stored on finishing, by annotation.work.measures. Null where undefined.
    duration = models.FloatField(
        null=True, blank=True, help_text="Seconds from consent to the last page."
    )
    pace = models.FloatField(null=True, blank=True, help_text="The median seconds per answer.")
    unchanged = models.FloatField(
        null=True, blank=True, help_text="The share of answers that equal the one before."
    )
    flat = models.FloatField(
        null=True, blank=True, help_text="The share of answers with one point on all scales."
    )

    objects = Shown["Assignment"]()

    class Meta:
        indexes = [
            models.Index(
                fields=["study", "expires_at"], condition=Q(status="active"), name="leases"
            )
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["seat"],
                condition=Q(status__in=["active", "finished"]),
                name="one_holder_per_seat",
            ),
            # The batch implies the round, which is here for the index to find someone's work in it.
            models.UniqueConstraint(
                fields=["annotator", "round", "batch"], name="nobody_sits_twice"
            ),
            models.UniqueConstraint(
                fields=["annotator", "round", "session_id"],
                condition=~Q(session_id=""),
                name="one_batch_per_session",
            ),
            models.UniqueConstraint(
                fields=["annotator"],
                condition=Q(status="active", seat__isnull=False),
                name="one_seat_at_a_time",
            ),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


Status = Assignment.Status
MAY_CONTINUE = (Status.ACTIVE, Status.EXPIRED, Status.RETURNED, Status.REPLACED)
COMPLETED = (Status.FINISHED, Status.SURPLUS)
HOLDING = (Status.ACTIVE, Status.FINISHED)
# The sources of answers that were given on the annotator's pages.
COLLECTED = (Assignment.Source.ANNOTATOR, Assignment.Source.SIMULATED)
# Work that is good enough to count. Accepting it overrides failed checks, and its being held back.
USABLE = Q(review="", failed_checks=False, held_back=False) | Q(review=Assignment.Review.ACCEPTED)
# The assignments whose answers are results.
COUNTED = Q(status=Status.FINISHED) & USABLE
