import secrets

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotation.protocols.loading import load_protocol
from annotation.protocols.schema import Protocol
from annotation.recruiters import Recruiter, recruiter_of
from corpora.models import Corpus, Text
from partwise.heavy.models import M, Shown

OUTCOMES = ("done", "no_consent", "no_seat", "failed_practice")


def new_token() -> str:
    return secrets.token_urlsafe(18)


def new_pseudonym() -> str:
    return f"a-{secrets.token_hex(6)}"


def new_codes() -> dict[str, str]:
    """A completion code for each outcome."""
    return {outcome: new_code() for outcome in OUTCOMES}


def new_code() -> str:
    unmistakable = "ACDEFHJKMNPRTWXY3479"
    return "C" + "".join(secrets.choice(unmistakable) for _ in range(7))


class OfAssignments(Shown[M]):
    """An erasure hides all of an assignment's at once."""

    columns = ("id", "assignment")


class Study(models.Model):
    slug = models.SlugField(unique=True)
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="studies")
    protocol_source = models.TextField()
    # A digest of the protocol that a researcher last tried as an annotator.
    previewed = models.CharField(max_length=64, blank=True, editable=False)
    # Unknown until the first assignment. Real and simulated answers never share a study.
    simulated = models.BooleanField(null=True, editable=False)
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
            models.Index(fields=["round", "id"], condition=Q(taken=False), name="free_seats")
        ]

    def __str__(self) -> str:
        return f"Seat {self.pk}"


class Annotator(models.Model):
    class Erased(models.TextChoices):
        ID = "id"
        ANSWERS = "answers"

    study = models.ForeignKey(Study, models.PROTECT, related_name="annotators", db_index=False)
    pseudonym = models.CharField(max_length=100, default=new_pseudonym)
    # Who they are where they were recruited: a platform's ID, a team member's name, or a digest of
    # a browser. It never leaves in an export, a log or the history.
    # Empty when erased, simulated or imported.
    outside_id = models.CharField(max_length=64, blank=True, db_index=True, db_column="prolific_id")
    blocked = models.BooleanField(default=False)
    erased = models.CharField(max_length=10, choices=Erased, blank=True)
    # Of the names and IDs that are not stored: see annotation.people.identities.
    digests = models.JSONField(default=list, blank=True)

    objects = Shown["Annotator"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "pseudonym"], name="one_annotator_per_pseudonym"
            ),
            models.UniqueConstraint(
                fields=["study", "outside_id"],
                condition=~Q(outside_id=""),
                name="one_annotator_per_prolific_id",
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym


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


class Answer(models.Model):
    """One annotator's labels for one part and experiencer. Each page of the part adds its keys."""

    assignment = models.ForeignKey(
        Assignment, models.PROTECT, related_name="answers", db_index=False
    )
    text = models.ForeignKey(Text, models.PROTECT, related_name="answers")
    part = models.PositiveIntegerField()
    # The protocol's subject, or a span: see annotation.work.spans.
    experiencer = models.CharField(max_length=100)
    # The answers to questions about the whole text stand among these, on each of the text's rows.
    values = models.JSONField()
    # The text's place in the order in which the annotator met their batch, from 1.
    position = models.PositiveIntegerField(null=True, blank=True)
    # Asked once per text, and kept on each of its answers.
    confidence = models.FloatField(null=True, blank=True)
    prefilled = models.BooleanField(null=True)
    # The keys whose value differs from the previous part's; null where there is none.
    changed = models.JSONField(null=True, blank=True)
    seconds = models.FloatField(null=True, blank=True)

    objects = OfAssignments["Answer"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment", "text", "part", "experiencer"], name="one_answer_per_part"
            ),
            models.CheckConstraint(condition=Q(part__gte=1), name="parts_count_from_one"),
        ]

    def __str__(self) -> str:
        return f"{self.text}, part {self.part}"


class Lot(models.Model):
    """What an annotator's name drew for a text, kept once the name is gone.

    See annotation.people.lots.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="lots")
    text = models.ForeignKey(Text, models.CASCADE, related_name="+")
    drawn = models.CharField(max_length=16)

    objects = OfAssignments["Lot"]()

    def __str__(self) -> str:
        return self.drawn


class Check(models.Model):
    """An answer that is never a label: to an attention check, a practice part or a gold text."""

    class Kind(models.TextChoices):
        ATTENTION = "attention"
        PRACTICE = "practice"
        GOLD = "gold"

    assignment = models.ForeignKey(
        Assignment, models.PROTECT, related_name="checks", db_index=False
    )
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    # For each question, the answers that count as right.
    expected = models.JSONField()
    values = models.JSONField()
    # Null on a gold page that expects nothing.
    passed = models.BooleanField(null=True)
    seconds = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "position"], name="one_check_per_step")
        ]

    def __str__(self) -> str:
        return f"{self.kind} check of {self.assignment}"


class Questionnaire(models.Model):
    """What one person said about themselves. As personal data, it is kept apart from answers."""

    annotator = models.ForeignKey(
        Annotator, models.PROTECT, related_name="questionnaires", db_index=False
    )
    # "before" or "after" the work.
    when = models.CharField(max_length=10)
    values = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "when"], name="asked_once")]

    def __str__(self) -> str:
        return f"Questionnaire of {self.annotator}"


class Assessment(models.Model):
    """What a study's answers last said about its annotators: see annotation.review.assessing."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    as_of = models.DateTimeField()
    fingerprint = models.CharField(max_length=32)
    # Each is an annotation.review.findings.Dispute.
    disputes = models.JSONField()

    def __str__(self) -> str:
        return f"Assessment of {self.study}"


class Profile(models.Model):
    """One annotator's figures across rounds. It holds no name. Null stands for undefined."""

    annotator = models.OneToOneField(Annotator, models.CASCADE, primary_key=True)

    # Of their finished assignments, whether or not those count.
    assignments = models.PositiveIntegerField()
    rounds = models.PositiveIntegerField()
    checks_passed = models.PositiveIntegerField()
    checks_asked = models.PositiveIntegerField()
    gold_passed = models.PositiveIntegerField()
    gold_asked = models.PositiveIntegerField()

    # Of their answers that count.
    answers = models.PositiveIntegerField()
    pace = models.FloatField(null=True, help_text="The median seconds per answer.")
    same_choice = models.FloatField(null=True, help_text="The share of choices like a partner's.")
    scale_gap = models.FloatField(null=True, help_text="The mean points from a partner's rating.")
    reliability = models.FloatField(
        null=True, help_text="1 follows the texts as the crowd does, and 0 not at all."
    )
    reliability_margin = models.FloatField(null=True, help_text="Half of its 95% interval.")
    # Each is an annotation.review.findings.Bias.
    biases = models.JSONField()
    # Each has a name and a reason.
    flags = models.JSONField()

    def __str__(self) -> str:
        return f"Profile of {self.annotator}"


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
