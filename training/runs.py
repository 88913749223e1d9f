"""Starting, cancelling, resuming and deleting runs, and asking one for predictions."""

from annotation import history
from annotation.models import Study
from annotation.studies import lock
from django.contrib.auth.models import User
from django.db import transaction
from partwise.bulk import batched
from partwise.errors import Refused
from partwise.jobs import queue
from partwise.jobs.models import Job
from results.datasets.models import Dataset

from training import jobs, storage
from training.engine.families import Settings
from training.engine.texts import NewText
from training.models import Fold, Run
from training.sources import examples_from, freeze
from training.status import current_status

QUEUE = "training"


def start(
    study: Study, settings: Settings, user: User | None = None, dataset: Dataset | None = None
) -> Run:
    """Queue the folds, on the dataset or on the answers so far. What cannot work is refused now."""
    from training.engine.folds import split

    numbers: list[int] = []

    def make_folds(frozen: Dataset) -> None:
        numbers.extend(split(examples_from(frozen, settings).examples, settings))

    if dataset:
        make_folds(dataset)
    else:
        dataset = freeze(study, user, check=make_folds)
    with transaction.atomic():
        run = Run.objects.create(
            study=study,
            dataset=dataset,
            dataset_hash=dataset.sha256,
            recipe=settings.recipe,
            settings=settings.model_dump(),
            user=user,
        )
        Fold.objects.bulk_create(Fold(run=run, number=number) for number in numbers)
        _queue(run, numbers, user)
        message = f"Started run {run.pk}: {run.recipe} on dataset {dataset.pk}."
        history.record(user, study, message, run)
    return run


def _queue(run: Run, numbers: list[int], user: User | None) -> None:
    shares = _shares(numbers, run.settings["folds_per_job"])
    for position, some in enumerate(shares, 1):
        arguments = {"run": run.pk, "numbers": some}
        title = f"{run}, job {position} of {len(shares)}"
        job = queue.enqueue(jobs.train_folds, arguments, title=title, user=user, queue=QUEUE)
        run.folds.filter(number__in=some).update(job=job)


def _shares(numbers: list[int], size: int) -> list[list[int]]:
    shares = list(batched(numbers, size))
    if size > 1 and len(shares) > 1 and len(shares[-1]) == 1:
        # A lone last fold, usually the final model, joins a stack and needs no process of its own.
        lone = shares.pop()
        shares[-1] += lone
    return shares


def jobs_of(run: Run) -> list[Job]:
    return list(Job.objects.filter(pk__in=run.folds.values("job")).order_by("pk"))


@transaction.atomic
def cancel(run: Run, user: User | None = None) -> bool:
    """Finished folds are kept, so the run can be resumed. False if it had ended."""
    was_going = _stop_jobs(run)
    if was_going:
        history.record(user, run.study, f"Cancelled run {run.pk}.", run)
    return was_going


def _stop_jobs(run: Run) -> bool:
    stopped = [job for job in jobs_of(run) if queue.cancel(job)]
    return bool(stopped)


@transaction.atomic
def resume(run: Run, user: User | None = None) -> None:
    # Or two requests could both queue the folds.
    lock(run.study_id)
    now = current_status(run.pk)
    if not now.resumable:
        raise Refused(
            f"Run {run.pk} is {now.state}. Only a cancelled or failed run can be resumed."
        )
    _stop_jobs(run)
    Run.objects.filter(pk=run.pk).update(started_at=None)
    folds = run.folds.order_by("pk")
    # With every fold finished, one job is still needed to work out the results.
    waiting = folds.filter(finished_at=None) or folds[:1]
    numbers = [fold.number for fold in waiting]
    folds.update(job=None)
    _queue(run, numbers, user)
    history.record(user, run.study, f"Resumed run {run.pk}.", run)


@transaction.atomic
def delete(run: Run, user: User | None = None) -> None:
    if not current_status(run.pk).finished:
        raise Refused(f"Run {run.pk} is still going. Cancel it first.")
    _stop_jobs(run)
    history.record(user, run.study, f"Deleted run {run.pk}.", run)
    run.delete()


def queue_prediction(run: Run, texts: list[NewText], user: User | None) -> Job:
    storage.require_model(run)
    arguments = {"run": run.pk, "texts": texts}
    title = f"Predictions of run {run.pk}"
    return queue.enqueue(jobs.predict, arguments, title=title, user=user, queue=QUEUE)
