"""What the workers of the training queue do. Everything they read and write is in the database."""

import io
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings as django_settings
from django.utils import timezone

from partwise.errors import Refused
from partwise.jobs import queue
from partwise.jobs.models import Job
from partwise.progress import Progress
from training import storage
from training.engine.settings import settings_for
from training.isolation import in_fresh_process
from training.models import Run
from training.sources import examples_from

if TYPE_CHECKING:
    from training.engine.examples import Data
    from training.engine.outcomes import Outcome

STEPS = 1000
SECONDS_BETWEEN_CURVES = 2


def cache_folder() -> Path:
    return Path(django_settings.PARTWISE_HOME) / "cache"


def train_folds(progress: Progress, run: int, numbers: list[int]) -> None:
    """Train those of the folds that are not finished. Whichever job finishes last also works out the results."""
    found = Run.objects.filter(pk=run).first()
    if found is None or found.results is not None:
        return
    Run.objects.filter(pk=run, started_at=None).update(started_at=timezone.now())
    settings = settings_for(found.recipe, found.settings)
    try:
        if found.dataset_changed:
            raise Refused("An annotator has been erased from this run's dataset since it began. Start a new run.")
        data = examples_from(found.dataset, settings)
        unfinished = set(found.folds.filter(finished_at=None).values_list("number", flat=True))
        if waiting := [number for number in numbers if number in unfinished]:
            _train(progress, found, data, waiting)
    except Refused:
        # The other folds would fail in the same way.
        for job in Job.objects.filter(pk__in=found.folds.exclude(number__in=numbers).values("job")):
            queue.cancel(job)
        raise
    if not found.folds.filter(finished_at=None).exists():
        _summarise(found, data)


def _train(progress: Progress, run: Run, data: "Data", numbers: list[int]) -> None:
    done, saved_at, finished = 0.0, 0.0, 0
    with tempfile.TemporaryDirectory() as name:
        arguments = (data, settings_for(run.recipe, run.settings), numbers, Path(name), cache_folder())
        with closing(in_fresh_process("training.isolation:train", *arguments)) as messages:
            for kind, value in messages:
                if kind == "outcome":
                    _save(run, value, Path(name))
                    finished += 1
                elif kind == "progress":
                    done = value[0] * len(numbers)
                    if time.monotonic() - saved_at > SECONDS_BETWEEN_CURVES:
                        saved_at = time.monotonic()
                        for number, curves in value[1].items():
                            run.folds.filter(number=number, finished_at=None).update(curves=curves)
                # A job's progress is that of its unfinished folds, since the finished ones count by themselves.
                progress(int(STEPS * max(done - finished, 0) / max(len(numbers) - finished, 1)), STEPS, "Training")


def _save(run: Run, outcome: "Outcome", model_folder: Path) -> None:
    import numpy as np

    from training.engine.folds import FINAL

    arrays = io.BytesIO()
    np.savez_compressed(arrays, allow_pickle=False, **outcome.predictions)
    upload = {"upload": storage.store(run, model_folder)} if outcome.fold == FINAL else {}
    first = run.folds.filter(number=outcome.fold, finished_at=None).update(
        predictions=arrays.getvalue(), curves=outcome.curves, notes=outcome.notes | upload, finished_at=timezone.now()
    )
    if upload:
        (run.chunks.exclude(**upload) if first else run.chunks.filter(**upload)).delete()


def _summarise(run: Run, data: "Data") -> None:
    import numpy as np

    from training.engine.outcomes import Outcome
    from training.engine.results import summarise

    outcomes = [
        Outcome(fold.number, dict(np.load(io.BytesIO(fold.predictions))), fold.curves, fold.notes)
        for fold in run.folds.all()
    ]
    results = summarise(data, settings_for(run.recipe, run.settings), outcomes)
    record = {"run": run.pk, "dataset_hash": run.dataset_hash, "settings": run.settings}
    Run.objects.filter(pk=run.pk).update(results=record | results)


def predict(progress: Progress, run: int, texts: list[dict[str, Any]]) -> dict[str, Any]:
    found = Run.objects.filter(pk=run).first()
    if found is None:
        raise Refused(f"Run {run} has been deleted.")
    predictions: list[dict[str, Any]] = []
    with (
        storage.unpacked(found) as folder,
        closing(in_fresh_process("training.isolation:predict", folder, texts, cache_folder())) as messages,
    ):
        for kind, value in messages:
            progress(0, 0, "Predicting")
            predictions += value if kind == "predictions" else []
    return {"predictions": predictions}
