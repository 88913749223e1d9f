"""What an assignment stores."""

from django.db import models
from django.db.models import Q

from annotation.models.assignments import Assignment
from corpora.models import Text
from partwise.heavy.models import M, Shown


class OfAssignments(Shown[M]):
    """An erasure hides all of an assignment's at once."""

    columns = ("id", "assignment")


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
