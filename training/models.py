from django.conf import settings as django_settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.models import Study
from partwise.heavy.models import Shown
from partwise.jobs.models import Job
from results.datasets.models import Dataset
from training.engine.families import Settings
from training.engine.settings import settings_for


class Run(models.Model):
    """One recipe trained on one dataset. `training.status` works out its state."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    # The job that freezes the answers and queues the folds. Until then there may be no dataset.
    preparation = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="runs")
    # The dataset's hash when the run began. Erasing an annotator changes the dataset's own.
    dataset_hash = models.CharField(max_length=64, blank=True)
    recipe = models.CharField(max_length=20)
    settings = models.JSONField()
    # See training.engine.scoring.records.Results.
    results = models.JSONField(null=True, blank=True)
    user = models.ForeignKey(
        django_settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True
    )
    created_at = models.DateTimeField(default=timezone.now)
    # When a worker first took it up, since it was created or last resumed.
    started_at = models.DateTimeField(null=True, blank=True)

    objects = Shown["Run"]()

    def __str__(self) -> str:
        return f"Run {self.pk}: {self.recipe}"

    def get_absolute_url(self) -> str:
        return reverse("training-run", args=[self.study.slug, self.pk])

    @property
    def recipe_settings(self) -> Settings:
        return settings_for(self.recipe, self.settings)

    @property
    def dataset_changed(self) -> bool:
        return self.dataset is not None and self.dataset_hash not in ("", self.dataset.sha256)

    @property
    def has_model(self) -> bool:
        return self.results is not None and self.settings["final_model"]


class Fold(models.Model):
    """What is saved and resumed. Number 0 is the final model, which trains on all texts."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="folds")
    number = models.PositiveSmallIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    curves = models.JSONField(default=dict)
    notes = models.JSONField(default=dict)
    predictions = models.BinaryField(default=b"")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="one_fold_per_number")
        ]

    def __str__(self) -> str:
        return f"Fold {self.number}" if self.number else "Final model"


class ModelChunk(models.Model):
    """A piece of a final model's file. In the database, it needs no disk that workers share."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks")
    # Keeps apart the files of two attempts at one fold.
    upload = models.CharField(max_length=32)
    name = models.CharField(max_length=200)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name
