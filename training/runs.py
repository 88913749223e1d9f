"""Starting, cancelling, resuming and deleting runs."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from annotation import history
from annotation.models import Study
from annotation.protocols import merges
from annotation.studies import lock, study_scope
from partwise.bulk import batched
from partwise.errors import Refused
from partwise.heavy.changes import changing
from partwise.jobs import queue
from partwise.jobs.models import Job
from partwise.progress import Progress, quietly
from results.adjudication.settling import answered_texts
from results.datasets.models import Dataset
from training import jobs
from training.engine.families import Settings
from training.engine.sizes import require_texts
from training.models import Fold, Run
from training.sources import examples_from, freeze
from training.status import current_status


def start(
    study: Study,
    settings: Settings,
    user: User | None = None,
    dataset: Dataset | None = None,
    labels: str = "",
) -> Run:
    """Queue the folds, on the dataset or on the answers so far. What cannot work is refused now.

    This reads every answer, so a web request calls `queue_start`.
    """
    dataset, numbers = _plan(study, settings, user, dataset, labels=labels)
    with transaction.atomic():
        run = _create(study, settings, user, dataset)
        _add_folds(run, dataset, numbers)
    return run


@transaction.atomic
def queue_start(
    study: Study, settings: Settings, user: User | None, dataset: Dataset | None
) -> Run:
    """A run with no folds yet. A job freezes its answers, and then queues them."""
    # These two refusals are cheap enough to give at once.
    if dataset is None and not settings.test_ids:
        require_texts(answered_texts(study)[: settings.folds].count(), settings.folds)
    merges.for_codebook(settings.merge, (dataset or study).protocol.codebook())
    run = _create(study, settings, user, dataset)
    _queue_preparation(run, user)
    return run


def prepare(progress: Progress, run: int) -> None:
    found = Run.objects.filter(pk=run, folds=None).first()
    if found is None:
        return
    dataset, numbers = _plan(
        found.study, found.recipe_settings, found.user, found.dataset, progress
    )
    with transaction.atomic():
        # Meanwhile the run may have been cancelled or deleted, or prepared by another attempt.
        lock(found.study_id)
        waiting = Run.objects.filter(pk=run, folds=None, preparation__cancel_requested=False)
        if waiting.exists():
            _add_folds(found, dataset, numbers)


def _plan(
    study: Study,
    settings: Settings,
    user: User | None,
    dataset: Dataset | None,
    progress: Progress = quietly,
    labels: str = "",
) -> tuple[Dataset, list[int]]:
    """The dataset, and the numbers of the folds. A refusal leaves no new dataset behind."""
    from training.engine.folds import fold_numbers, split

    def check(frozen: Dataset) -> None:
        split(examples_from(frozen, settings).examples, settings)

    if dataset:
        check(dataset)
    else:
        dataset = freeze(study, user, check, progress, labels)
    return dataset, fold_numbers(settings)


def _create(study: Study, settings: Settings, user: User | None, dataset: Dataset | None) -> Run:
    if dataset:
        _hold(dataset)
    stored = settings.model_dump()
    run = study.runs.create(dataset=dataset, recipe=settings.recipe, settings=stored, user=user)
    answers = f"dataset {dataset.pk}" if dataset else "the answers so far"
    history.record(user, study, f"Started run {run.pk}: {run.recipe} on {answers}.", run)
    return run


def _hold(dataset: Dataset) -> None:
    """A dataset that is being deleted is still in its table, so no foreign key would object."""
    lock(dataset.study_id)
    if not Dataset.objects.filter(pk=dataset.pk).exists():
        raise Refused(f"{dataset} has just been deleted. Choose another.")


def _add_folds(run: Run, dataset: Dataset, numbers: list[int]) -> None:
    _hold(dataset)
    run.dataset, run.dataset_hash = dataset, dataset.sha256
    run.save(update_fields=["dataset", "dataset_hash"])
    Fold.objects.bulk_create(Fold(run=run, number=number) for number in numbers)
    _queue_folds(run, numbers, run.user)


def _queue_preparation(run: Run, user: User | None) -> None:
    title = f"{run}, preparing"
    job = queue.enqueue(prepare, {"run": run.pk}, title=title, user=user, queue=jobs.QUEUE)
    run.preparation = job
    run.save(update_fields=["preparation"])


def _queue_folds(run: Run, numbers: list[int], user: User | None) -> None:
    shares = _shares(numbers, run.settings["folds_per_job"])
    for position, some in enumerate(shares, 1):
        arguments = {"run": run.pk, "numbers": some}
        title = f"{run}, job {position} of {len(shares)}"
        job = queue.enqueue(jobs.train_folds, arguments, title=title, user=user, queue=jobs.QUEUE)
        run.folds.filter(number__in=some).update(job=job)


def _shares(numbers: list[int], size: int) -> list[list[int]]:
    shares = list(batched(numbers, size))
    if size > 1 and len(shares) > 1 and len(shares[-1]) == 1:
        # A lone last fold, usually the final model, joins a stack and needs no process of its own.
        lone = shares.pop()
        shares[-1] += lone
    return shares


def repeat_with_learning_curve(run: Run, user: User) -> Run:
    """A new run on the same dataset and folds. The earlier one has the model already."""
    changes = {"learning_curve": True, "final_model": False}
    return queue_start(run.study, run.recipe_settings.model_copy(update=changes), user, run.dataset)


def jobs_of(run: Run) -> list[Job]:
    of_folds = Q(pk__in=run.folds.values("job"))
    preparing = Q(pk__in=Run.objects.filter(pk=run.pk).values("preparation"))
    return list(Job.objects.filter(of_folds | preparing).order_by("pk"))


@transaction.atomic
def cancel(run: Run, user: User | None = None) -> bool:
    """Finished folds are kept, so the run can be resumed. False if it had ended."""
    # Or `prepare` could queue the folds just after they were looked for.
    lock(run.study_id)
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
    history.record(user, run.study, f"Resumed run {run.pk}.", run)
    folds = run.folds.order_by("pk")
    if not folds.exists():
        _queue_preparation(run, user)
        return
    # With every fold finished, one job is still needed to work out the results.
    waiting = folds.filter(finished_at=None) or folds[:1]
    numbers = [fold.number for fold in waiting]
    folds.update(job=None)
    _queue_folds(run, numbers, user)


def delete(run: Run, user: User | None = None) -> None:
    with changing(study_scope(run.study_id)) as change, change.commit():
        # Or it could be resumed between the check and the deletion.
        lock(run.study_id)
        if not current_status(run.pk).finished:
            raise Refused(f"Run {run.pk} is still going. Cancel it first.")
        _stop_jobs(run)
        history.record(user, run.study, f"Deleted run {run.pk}.", run)
        change.remove(Run, [run.pk])
