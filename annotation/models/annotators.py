"""The people of a study, and what is known of them."""

from django.db import models
from django.db.models import Q

from annotation.models.studies import Study
from annotation.models.tokens import new_pseudonym
from partwise.heavy.models import Shown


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
