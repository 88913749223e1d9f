from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models import Assignment, Round

REWARD, TOP_UP = "reward", "top-up"


class Listing(models.Model):
    """A round's study on Prolific."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="listing")
    # Finds the study again if the answer to its creation was lost.
    internal_name = models.CharField(max_length=120, unique=True)
    workspace = models.CharField(max_length=64)
    project = models.CharField(max_length=64)
    # Empty until Prolific has confirmed the draft.
    remote_id = models.CharField(max_length=64, blank=True, db_index=True)
    filters = models.JSONField(default=dict)
    status = models.CharField(max_length=30, default="UNPUBLISHED")
    places = models.PositiveIntegerField(default=0)
    # The state that the round last called for and got. A pause made on Prolific itself is therefore left alone.
    carried = models.CharField(max_length=30, default="ACTIVE")

    created_at = models.DateTimeField(default=timezone.now)
    creating_until = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, blank=True)
    synced_at = models.DateTimeField(null=True, blank=True)
    # After a failure, arrivals do not wait for Prolific until this time.
    down_until = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.round} on Prolific"

    @property
    def published(self) -> bool:
        return self.status not in ("UNPUBLISHED", "SCHEDULED")

    @property
    def path(self) -> str:
        return f"/studies/{self.remote_id}/"

    def change(self, **fields: object) -> None:
        """Web requests and jobs write to one row, so each stores only what it has learnt."""
        Listing.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)


class Submission(models.Model):
    """Prolific's record of one visit. The participant's ID is not kept here, so someone who declines leaves none."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="submissions", db_index=False)
    assignment = models.OneToOneField(Assignment, models.PROTECT, null=True, blank=True, related_name="submission")
    # Emptied by erasure. Its digest stays, or the next poll would bring it back.
    remote_id = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, db_index=True)
    status = models.CharField(max_length=30)
    # Which of the round's codes was entered: an outcome, "other", or empty. People paste all sorts into that box.
    outcome = models.CharField(max_length=20, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    return_requested = models.BooleanField(default=False)
    # In pence or cents, as of the last time that this submission was read alone.
    bonuses = models.JSONField(default=list)
    read_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "digest"], name="one_row_per_submission")]

    def __str__(self) -> str:
        return f"Submission {self.pk}"


class Payout(models.Model):
    """Bonuses that are paid together."""

    class State(models.TextChoices):
        PREPARED = "prepared", "Waiting for your confirmation"
        CONFIRMED = "confirmed", "Confirmed, about to be sent"
        # Stored before the call that pays. Nothing leads from here to a second call.
        UNCLEAR = "unclear", "Sent, with no answer from Prolific"
        SENT = "sent", "Accepted by Prolific"
        PAID = "paid", "Paid"
        CANCELLED = "cancelled", "Not paid"

    round = models.ForeignKey(Round, models.PROTECT, related_name="payouts")
    purpose = models.CharField(max_length=60)
    state = models.CharField(max_length=10, choices=State, default=State.PREPARED)
    # Whether the researcher pastes the list into Prolific.
    by_hand = models.BooleanField()
    remote_id = models.CharField(max_length=64, blank=True)
    amount = models.PositiveIntegerField(help_text="What participants get, in pence or cents.")
    cost = models.PositiveIntegerField(help_text="With fees and VAT, in pence or cents.")
    problem = models.TextField(blank=True)
    confirmed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Payout {self.pk}"


class Payment(models.Model):
    """A decision to pay one person for one purpose: a bonus in a payout or, with no payout, an approval.

    An approval and a late finisher's bonus both have the purpose "reward", so nobody can have both.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="payments")
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, blank=True, related_name="payments")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, blank=True, related_name="payments")
    payout = models.ForeignKey(Payout, models.PROTECT, null=True, blank=True, related_name="payments")
    purpose = models.CharField(max_length=60)
    amount = models.PositiveIntegerField(help_text="In pence or cents.")
    # The submission's bonuses before this one, by which to tell that it has arrived.
    earlier = models.JSONField(default=list)
    # Why Prolific refused an approval.
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "purpose"], name="an_assignment_is_paid_once"),
            models.UniqueConstraint(fields=["submission", "purpose"], name="a_submission_is_paid_once"),
            models.CheckConstraint(
                condition=Q(payout__isnull=False, assignment__isnull=False)
                | Q(payout__isnull=True, submission__isnull=False, purpose=REWARD),
                name="a_bonus_or_an_approval",
            ),
        ]

    def __str__(self) -> str:
        return f"Payment {self.pk}"


class Hook(models.Model):
    """A workspace that sends us events, and the secret that signs them."""

    workspace = models.CharField(max_length=64, primary_key=True)
    secret = models.TextField()

    def __str__(self) -> str:
        return self.workspace


def listing_of(round: Round) -> Listing | None:
    """The round's study, if the API manages it. Without a token this costs no query."""
    if not settings.PROLIFIC_API_TOKEN:
        return None
    listing = Listing.objects.filter(round=round).exclude(remote_id="").first()
    if listing:
        listing.round = round
    return listing
