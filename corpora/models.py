import json
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone

from corpora.languages import code_of
from corpora.options import BUILTIN, ImportOptions
from corpora.readers.fields import Fields
from partwise.errors import Refused
from partwise.heavy.models import Shown

RANK_ORDER = (models.F("score").desc(nulls_last=True), "pk")
# A text of one word can have the best score of all, so those that were dropped come after the rest.
_DROPPED_LAST = models.Case(models.When(status="dropped", score__isnull=False, then=1), default=0)
LIST_ORDER = (_DROPPED_LAST.asc(), *RANK_ORDER)


class PlainLetters(json.JSONEncoder):
    """SQLite searches JSON as it is written, so "é" must not be written as an escape."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.ensure_ascii = False


class Corpus(models.Model):
    class Kind(models.TextChoices):
        NARRATIVE = "narrative"
        DIALOGUE = "dialogue"
        CONVERSATION = "conversation"
        EVENT = "event"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=12, choices=Kind)
    needs_review = models.BooleanField(
        default=False,
        help_text="Plan only texts that a researcher has accepted.",
    )
    review_target = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="How many accepted texts you aim for.",
    )
    min_parts = models.PositiveIntegerField("fewest parts", null=True, blank=True)
    max_parts = models.PositiveIntegerField("most parts", null=True, blank=True)
    language = models.CharField(max_length=12, default="en")
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="corpora")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = Shown["Corpus"]()

    class Meta:
        verbose_name_plural = "corpora"

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        try:
            ImportOptions(
                min_parts=self.min_parts,
                max_parts=self.max_parts,
                target=self.review_target,
                language=self.language,
            )
        except Refused as error:
            raise ValidationError(str(error).replace("--", "")) from error

    @property
    def usable_statuses(self) -> list[str]:
        if self.needs_review:
            return [Text.Status.ACCEPTED]
        return [Text.Status.ACCEPTED, Text.Status.KEPT]

    def status_counts(self) -> dict[str, int]:
        counted = dict(self.texts.values_list("status").annotate(models.Count("pk")).order_by())
        return {status: counted.get(status, 0) for status in Text.Status.values}

    def usable_texts(self) -> "models.QuerySet[Text]":
        """The texts that may be planned."""
        return self.texts.filter(status__in=self.usable_statuses)


def corpus_scope(name: str) -> str:
    """For partwise.heavy. It goes by name, since an import may be about to create the corpus."""
    return f"corpus {name}"


def corpus_named(name: str) -> Corpus:
    corpus = Corpus.objects.filter(name=name).first()
    if corpus is None:
        names = ", ".join(Corpus.objects.order_by("name").values_list("name", flat=True)[:30])
        remedy = f"There are: {names}." if names else "Import texts first."
        raise Refused(f"There is no corpus named {name}. {remedy}")
    return corpus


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
    parts = models.JSONField(encoder=PlainLetters)
    part_count = models.PositiveIntegerField()
    # Those that came with the text: "writer", or {"part": 1, "start": 0, "end": 9} in `part_text`.
    experiencers = models.JSONField(default=list, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.KEPT)
    reason = models.TextField(blank=True)
    # The step that dropped it: a key of corpora.selecting.STEPS, or "edit".
    dropped_by = models.CharField(max_length=10, blank=True)
    score = models.FloatField(null=True, blank=True)
    # Set after a round that uses it opens, or its annotations are imported: see corpora.freezing.
    frozen = models.BooleanField(default=False, editable=False)
    # Counts the changes in review, so that a page that has gone stale changes nothing.
    version = models.PositiveIntegerField(default=0, editable=False)

    file = models.CharField(max_length=255, blank=True)
    # The text as the file had it. Blank while the parts hold the same words.
    original = models.TextField(blank=True)
    # Of the id and the words in the file, to know the text when the file is imported again.
    fingerprint = models.CharField(max_length=32, blank=True, editable=False)
    # Of the prepared words, to find duplicates.
    digest = models.CharField(max_length=32, blank=True, editable=False)

    objects = Shown["Text"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "key"], name="one_text_per_key")]
        indexes = [models.Index(fields=["corpus", "status", "score"])]

    def __str__(self) -> str:
        return self.key

    @property
    def is_frozen(self) -> bool:
        """Whether its parts must stay."""
        if self.frozen:
            return True
        own = Text.objects.filter(pk=self.pk)
        opened = own.filter(placements__batch__round__opened_at__isnull=False)
        return own.filter(answers__isnull=False).exists() or opened.exists()

    @property
    def planned(self) -> bool:
        """Whether a batch holds this text."""
        return Text.objects.filter(pk=self.pk, placements__isnull=False).exists()


class Import(models.Model):
    """The record of one import: what was asked for, and where the texts went."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
    )
    # The upload that it came from, so that a job which runs again finds its result.
    upload = models.CharField(max_length=32, blank=True)
    files = models.JSONField(default=list)
    options = models.JSONField(default=dict)
    # Rows of {"step", "label", "dropped", "left"}.
    funnel = models.JSONField(default=list)
    notices = models.JSONField(default=list)
    added = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return ", ".join(self.files)

    def get_absolute_url(self) -> str:
        page = reverse("admin:corpora_corpus_change", args=[self.corpus_id])
        return f"{page}#import-{self.pk}"

    def options_in_words(self) -> str:
        return options_in_words(self.options)

    def summary(self) -> Fields:
        return {
            "added": self.added,
            "kept": self.kept,
            "funnel": self.funnel,
            "notices": self.notices,
        }

    @property
    def screened_in_wrong_language(self) -> bool:
        """The corpus's language was changed later, or an earlier version did not check it."""
        return self.options.get("blocklist") == BUILTIN and code_of(self.corpus.language) != "en"

    @property
    def kept(self) -> int:
        return self.funnel[-1]["left"]


def options_in_words(options: Fields) -> str:
    words = []
    for name, value in options.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        option = name.replace("_", "-")
        words.append(option if value is True else f"{option} {shown}")
    return "; ".join(words)


class WordList(models.Model):
    """A list that the corpus's last import used, kept for the next one."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="word_lists")
    # One of corpora.options.LISTS.
    role = models.CharField(max_length=12)
    name = models.CharField(max_length=255)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "role"], name="one_list_per_role")]

    def __str__(self) -> str:
        return self.name


class Revision(models.Model):
    """One step of a review, with what it takes to undo it."""

    text = models.ForeignKey(Text, models.CASCADE, related_name="revisions")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
    )
    action = models.CharField(max_length=20)
    before = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.action} {self.text}"
