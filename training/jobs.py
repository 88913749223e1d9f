"""What the workers of the training queue do. All that they read and write is in the database."""

import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings as django_settings
from django.utils import timezone

from partwise.errors import Refused
from partwise.jobs import queue
from partwise.jobs.models import Job
from partwise.progress import Progress
from training import isolation, storage
from training.engine.outcomes import Curves, Outcome
from training.engine.texts import NewText
from training.isolation import Notice, Progressed, in_fresh_process
from training.models import Run
from training.sources import examples_from, with_agreement

if TYPE_CHECKING:
    from training.engine.examples import Data
    from training.engine.model import Prediction

QUEUE = "training"
STEPS = 1000
SECONDS_BETWEEN_CURVES = 2
ERASED = "An annotator has been erased from this run's dataset since it began. Start a new run."


def cache_folder() -> Path:
    return Path(django_settings.PARTWISE_HOME) / "cache"


def train_folds(progress: Progress, run: int, numbers: list[int]) -> None:
    """Train the unfinished ones. Whichever job finishes last also works out the results."""
    found = Run.objects.filter(pk=run).first()
    if found is None or found.dataset is None or found.results is not None:
        return
    Run.objects.filter(pk=run, started_at=None).update(started_at=timezone.now())
    unfinished = found.folds.filter(finished_at=None)
    try:
        if found.dataset_changed:
            raise Refused(ERASED)
        data = examples_from(found.dataset, found.recipe_settings)
        waiting = [number for number in numbers if unfinished.filter(number=number).exists()]
        if waiting:
            _train(progress, found, data, waiting)
    except Refused:
        # The other folds would fail in the same way.
        others = found.folds.exclude(number__in=numbers)
        for job in Job.objects.filter(pk__in=others.values("job")):
            queue.cancel(job)
        raise
    if not unfinished.exists():
        _summarise(found, with_agreement(data, found.dataset, found.recipe_settings))


def _train(progress: Progress, run: Run, data: "Data", numbers: list[int]) -> None:
    folds_done, finished, curves_saved_at = 0.0, 0, 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        work = partial(isolation.train, data, run.recipe_settings, numbers, folder, cache_folder())
        with closing(in_fresh_process(work)) as messages:
            for message in messages:
                if isinstance(message, Outcome):
                    storage.save_outcome(run, message, folder)
                    finished += 1
                elif isinstance(message, Notice):
                    # For the run's page, until the folds' outcomes take the place of these notes.
                    own = run.folds.filter(number__in=numbers, finished_at=None)
                    own.update(notes={"notices": [message.text]})
                elif isinstance(message, Progressed):
                    folds_done = message.share * len(numbers)
                    if time.monotonic() - curves_saved_at > SECONDS_BETWEEN_CURVES:
                        curves_saved_at = time.monotonic()
                        _save_curves(run, message.curves)
                # A job's progress is that of its unfinished folds. The others count by themselves.
                share = max(folds_done - finished, 0) / max(len(numbers) - finished, 1)
                progress(int(STEPS * share), STEPS, "Training")


def _save_curves(run: Run, by_fold: dict[int, Curves]) -> None:
    for number, curves in by_fold.items():
        run.folds.filter(number=number, finished_at=None).update(curves=curves)


def _summarise(run: Run, data: "Data") -> None:
    from training.engine.scoring.summary import summarise

    results = summarise(data, run.recipe_settings, storage.outcomes(run), run.dataset_hash)
    Run.objects.filter(pk=run.pk).update(results={"run": run.pk, **results})


def predict(progress: Progress, run: int, texts: list[NewText]) -> dict[str, list["Prediction"]]:
    found = Run.objects.filter(pk=run).first()
    if found is None:
        raise Refused(f"Run {run} has been deleted.")
    predictions: list[Prediction] = []
    with storage.unpacked(found) as folder:
        work = partial(isolation.predict, folder, texts, cache_folder())
        with closing(in_fresh_process(work)) as messages:
            for message in messages:
                progress(0, 0, "Predicting")
                predictions += message or []
    return {"predictions": predictions}
