from typing import NamedTuple

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models import Assignment, Round
from annotation.planning import pay
from partwise.errors import Refused

# The purposes of payments that Partwise works out itself.
REWARD = "reward"
TOP_UP = "top-up"
# The category of a return that is asked for only so that the reward is not paid twice.
HAD_BONUS = "HAD_BONUS"
# A study's statuses on Prolific.
UNPUBLISHED = ("UNPUBLISHED", "SCHEDULED")
STOPPED = ("COMPLETED", "AWAITING REVIEW")
PUBLISHED = ("PUBLISHING", "ACTIVE", "PAUSED", *STOPPED)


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
    # When the reading began that gave the status and the places.
    read_at = models.DateTimeField(null=True, blank=True)
    # The state that the round last called for and got.
    # A pause that was made on Prolific itself is thereby told apart, and left alone.
    carried = models.CharField(max_length=30, default="ACTIVE")

    # Whether Prolific signs the study's links, and its public keys for that.
    secure = models.BooleanField(default=False)
    keys = models.JSONField(default=list)
    keys_read_at = models.DateTimeField(null=True, blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, blank=True)
    synced_at = models.DateTimeField(null=True, blank=True)
    # After a failure, arrivals do not wait for Prolific until this time.
    down_until = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.round} on Prolific"

    @property
    def published(self) -> bool:
        return self.status not in UNPUBLISHED

    @property
    def path(self) -> str:
        return f"/studies/{self.remote_id}/"

    def change(self, **fields: object) -> None:
        """Web requests and jobs write to one row, so each stores only what it has learnt."""
        Listing.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)

    def reload(self) -> bool:
        """Returns whether the listing still exists."""
        stored = Listing.objects.filter(pk=self.pk).values().first()
        vars(self).update(stored or {})
        return stored is not None


class Submission(models.Model):
    """Prolific's record of one visit.

    The participant's ID is not kept here, so someone who declines leaves none.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="submissions", db_index=False)
    assignment = models.OneToOneField(
        Assignment, models.PROTECT, null=True, blank=True, related_name="submission"
    )
    # Emptied by erasure. Its digest stays, or the next poll would bring it back.
    remote_id = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, db_index=True)
    status = models.CharField(max_length=30)
    # Whether it has ever been timed out or returned, when a bonus may have paid the reward.
    has_left = models.BooleanField(default=False)
    # Which of the round's codes was entered: an outcome, "other", or empty.
    # People paste all sorts into that box.
    outcome = models.CharField(max_length=20, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField(
        null=True, blank=True, help_text="The time taken, by Prolific's clock."
    )
    return_requested = models.BooleanField(default=False)
    # In pence or cents. They show only when the submission is read alone, as `bonuses_due` asks.
    bonuses = models.JSONField(default=list)
    bonuses_due = models.BooleanField(default=False)
    # Those of the bonuses that no payment of ours can explain.
    foreign_bonuses = models.JSONField(default=list)
    read_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "digest"], name="one_row_per_submission")
        ]

    def __str__(self) -> str:
        return f"Submission {self.pk}"


class Ruling(models.Model):
    """A researcher's word on whether someone is owed the reward, and not on what counts."""

    assignment = models.OneToOneField(
        Assignment, models.CASCADE, primary_key=True, related_name="ruling"
    )
    owed = models.BooleanField()

    def __str__(self) -> str:
        return f"Ruling on assignment {self.pk}"


class Payout(models.Model):
    """Bonuses that are paid together. It gets its action when it is confirmed or cancelled."""

    class State(models.TextChoices):
        PREPARED = "prepared", "Waiting for your confirmation"
        CONFIRMED = "confirmed", "Confirmed, about to be sent"
        UNCLEAR = "unclear", "Sent, and not known to be paid"
        SENT = "sent", "Accepted by Prolific"
        PAID = "paid", "Paid"
        CANCELLED = "cancelled", "Not paid"

    round = models.ForeignKey(Round, models.PROTECT, related_name="payouts")
    purpose = models.CharField(max_length=60)
    # Whether the researcher pastes the list into Prolific.
    by_hand = models.BooleanField()
    remote_id = models.CharField(max_length=64, blank=True)
    amount = models.PositiveIntegerField(help_text="What participants get, in pence or cents.")
    cost = models.PositiveIntegerField(help_text="With fees and VAT, in pence or cents.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Payout {self.pk}"

    @property
    def sending(self) -> "Action | None":
        """Its action. Reading `action` itself raises while there is none."""
        return getattr(self, "action", None)

    @property
    def state(self) -> "Payout.State":
        action = self.sending
        if action is None:
            return self.State.PREPARED
        if action.state == State.SENT and action.answer == Action.Answer.ACCEPTED:
            return self.State.SENT
        return PAYOUT_STATES[action.state]

    @property
    def problem(self) -> str:
        action = self.sending
        if action is None or action.state == State.CONFIRMED:
            return ""
        return action.note


class Payment(models.Model):
    """Money for one person and one purpose: a bonus in a payout or, with no payout, an approval.

    The row exists for as long as the money may be paid, or has been. An approval and a late
    finisher's bonus both have the purpose "reward", so nobody can have both.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="payments")
    assignment = models.ForeignKey(
        Assignment, models.PROTECT, null=True, blank=True, related_name="payments"
    )
    submission = models.ForeignKey(
        Submission, models.PROTECT, null=True, blank=True, related_name="payments"
    )
    payout = models.ForeignKey(
        Payout, models.PROTECT, null=True, blank=True, related_name="payments"
    )
    purpose = models.CharField(max_length=60)
    amount = models.PositiveIntegerField(help_text="In pence or cents.")
    foreign_seen = models.PositiveIntegerField(
        default=0,
        help_text="The sum of the person's bonuses from elsewhere that was known when this was decided.",
    )
    arrived = models.BooleanField(
        default=False, help_text="Whether one of the bonuses on Prolific is this one."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment", "purpose"], name="an_assignment_is_paid_once"
            ),
            models.UniqueConstraint(
                fields=["submission", "purpose"], name="a_submission_is_paid_once"
            ),
            models.CheckConstraint(
                condition=Q(payout__isnull=False, assignment__isnull=False)
                | Q(payout__isnull=True, submission__isnull=False, purpose=REWARD),
                name="a_bonus_or_an_approval",
            ),
        ]

    def __str__(self) -> str:
        return f"Payment {self.pk}"


class State(models.TextChoices):
    INTENDED = "intended", "Not sent yet"
    SENT = "sent", "Sent"
    CONFIRMED = "confirmed", "Done"
    REFUSED = "refused", "Not done"
    UNKNOWN = "unknown", "Not known"


class Kind(models.TextChoices):
    DRAFT = "draft"
    DELETE = "delete"
    PUBLISH = "publish"
    PLACES = "places"
    PAUSE = "pause"
    RESUME = "resume"
    STOP = "stop"
    APPROVE = "approve"
    REJECT = "reject"
    RETURN = "return"
    BONUS = "bonus"


UNSETTLED = (State.INTENDED, State.SENT, State.UNKNOWN)
# Prolific may have acted on these.
UNDER_WAY = (State.SENT, State.UNKNOWN)
PAYOUT_STATES: dict[str, Payout.State] = {
    State.INTENDED: Payout.State.CONFIRMED,
    State.SENT: Payout.State.UNCLEAR,
    State.UNKNOWN: Payout.State.UNCLEAR,
    State.CONFIRMED: Payout.State.PAID,
    State.REFUSED: Payout.State.CANCELLED,
}


class Wording(NamedTuple):
    verb_once_done: str
    verb_until_then: str
    what: str


WORDING: dict[str, Wording] = {
    Kind.DRAFT: Wording("Created", "Creating", "the draft of round {round} on Prolific"),
    Kind.DELETE: Wording("Deleted", "Deleting", "the draft of round {round} on Prolific"),
    Kind.PUBLISH: Wording("Published", "Publishing", "round {round} on Prolific"),
    Kind.PLACES: Wording("Set", "Setting", "round {round} to {places} places on Prolific"),
    Kind.PAUSE: Wording("Paused", "Pausing", "the study of round {round} on Prolific"),
    Kind.RESUME: Wording("Resumed", "Resuming", "the study of round {round} on Prolific"),
    Kind.STOP: Wording("Stopped", "Stopping", "the study of round {round} on Prolific"),
    Kind.APPROVE: Wording("Approved", "Approving", "submission {submission}"),
    Kind.REJECT: Wording("Rejected", "Rejecting", "submission {submission} as {category}"),
    Kind.RETURN: Wording("Asked for", "Asking for", "the return of submission {submission}"),
    Kind.BONUS: Wording("Paid", "Paying", "the bonuses of payout {payout}"),
}
OUTCOMES: dict[str, str] = {
    State.INTENDED: "this has not been sent yet",
    State.SENT: "this was sent, and Prolific has not confirmed it yet",
    State.UNKNOWN: "it is not known whether this happened",
    State.REFUSED: "this did not happen",
}


class Action(models.Model):
    """One change at Prolific, and what is known of it. Only `lifecycle` changes its state."""

    class Answer(models.TextChoices):
        ACCEPTED = "accepted"
        DECLINED = "declined"

    round = models.ForeignKey(Round, models.CASCADE, related_name="actions")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.INTENDED)
    # Empty for what Partwise does by itself, or finds done.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    submission = models.ForeignKey(
        Submission, models.CASCADE, null=True, blank=True, related_name="actions"
    )
    payout = models.OneToOneField(
        Payout, models.CASCADE, null=True, blank=True, related_name="action"
    )
    places = models.PositiveIntegerField(null=True, blank=True)
    category = models.CharField(max_length=30, blank=True)
    cost = models.PositiveIntegerField(null=True, blank=True, help_text="In pence or cents.")

    attempts = models.PositiveIntegerField(default=0)
    # To the last attempt, if it was clear.
    answer = models.CharField(max_length=10, choices=Answer, blank=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    # By when the next step is due. After that, the process that was to take it counts as dead.
    expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["round", "state"], name="actions_by_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["round", "kind"],
                condition=Q(state__in=UNSETTLED, submission=None, payout=None),
                name="one_unsettled_action_of_a_kind",
            ),
            models.UniqueConstraint(
                fields=["submission"],
                condition=Q(state__in=UNSETTLED),
                name="one_unsettled_decision",
            ),
        ]

    def __str__(self) -> str:
        return f"Action {self.pk}"

    @property
    def words(self) -> str:
        """What pages, messages, the API and the history all say of it."""
        wording = WORDING[self.kind]
        what = wording.what.format(
            round=self.round.number,
            places=self.places,
            submission=self.submission_id,
            category=self.category,
            payout=self.payout_id,
        )
        if self.cost is not None:
            what += f", for {pay.money(self.cost, self.round.protocol.pay.currency)}"
        if self.state == State.CONFIRMED:
            sentence = f"{wording.verb_once_done} {what}."
        else:
            sentence = f"{wording.verb_until_then} {what}: {OUTCOMES[self.state]}."
        return f"{sentence} {self.note}".strip()


class Hook(models.Model):
    """A workspace that sends us events, and the secret that signs them."""

    workspace = models.CharField(max_length=64, primary_key=True)
    secret = models.TextField()

    def __str__(self) -> str:
        return self.workspace


def listing_of(round: Round, *, unconfirmed: bool = False) -> Listing | None:
    """The round's study, if the API manages it. Without a token this costs no query.

    With `unconfirmed`, also one that Prolific is not known to have created.
    """
    if not settings.PROLIFIC_API_TOKEN:
        return None
    listing = Listing.objects.filter(round=round).first()
    if listing is None or not (listing.remote_id or unconfirmed):
        return None
    listing.round = round  # So that the caller sees what is learnt of the round, such as its terms.
    return listing


def required_listing(round: Round) -> Listing:
    if listing := listing_of(round):
        return listing
    missing = f"Round {round.number} has no study that Partwise manages on Prolific."
    if settings.PROLIFIC_API_TOKEN:
        raise Refused(f"{missing} Create its draft first.")
    raise Refused(f"{missing} That needs PROLIFIC_API_TOKEN.")
