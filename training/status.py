"""Where a run stands, worked out from its folds and their jobs."""

from dataclasses import dataclass

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from partwise.jobs.models import UNFINISHED, Job
from training.models import Fold, Run

# Before this share is done, start-up dominates and an estimate would be wild.
LEAST_SHARE_TO_ESTIMATE = 0.02


@dataclass(frozen=True)
class Status:
    state: str
    share: float
    folds_done: int
    folds: int
    seconds_left: int | None
    error: str
    # Whether it is still to be given its folds.
    preparing: bool = False

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def resumable(self) -> bool:
        return self.state in (Job.State.FAILED, Job.State.CANCELLED)


def with_folds(runs: QuerySet[Run]) -> QuerySet[Run]:
    folds = Fold.objects.select_related("job").defer("predictions", "notes", "curves")
    return runs.select_related("study", "preparation").prefetch_related(Prefetch("folds", folds))


def current_status(run_id: int) -> Status:
    return status(with_folds(Run.objects.all()).get(pk=run_id))


def status(run: Run) -> Status:
    """For a run from `with_folds`."""
    folds = list(run.folds.all())
    if not folds:
        return _of_preparation(run.preparation)
    done = sum(fold.finished_at is not None for fold in folds)
    if run.results is not None:
        return Status(Job.State.DONE, 1, done, len(folds), None, "")
    jobs = [fold.job for fold in folds if fold.job]
    active = [job for job in jobs if not job.finished and not job.cancel_requested]
    error = next((job.error for job in jobs if job.state == Job.State.FAILED), "")
    if error:
        state = Job.State.FAILED
    elif active:
        state = Job.State.RUNNING if run.started_at else Job.State.QUEUED
    elif {job.state for job in jobs} == {Job.State.DONE} and done == len(folds):
        # The last job ended between reading the run and reading its folds.
        state = Job.State.RUNNING
    else:
        state = Job.State.CANCELLED
    share = sum(map(_share, folds)) / len(folds)
    seconds_left = _seconds_left(run, folds, share) if active else None
    return Status(state, share, done, len(folds), seconds_left, error)


def _of_preparation(job: Job | None) -> Status:
    if job is None or job.cancel_requested:
        return Status(Job.State.CANCELLED, 0, 0, 0, None, "", preparing=True)
    return Status(job.state, 0, 0, 0, None, job.error, preparing=True)


def notices(run: Run) -> list[str]:
    """What the researcher should know of the run, from the moment that a worker does."""
    if run.results is not None:
        return run.results.get("notices", [])
    found = set()
    for notes in Fold.objects.filter(run=run).values_list("notes", flat=True):
        found.update(notes.get("notices", []))
    return sorted(found)


def _share(fold: Fold) -> float:
    if fold.finished_at:
        return 1
    job = fold.job
    if job is None or job.state != Job.State.RUNNING or not job.total:
        return 0
    return job.done / job.total


def _seconds_left(run: Run, folds: list[Fold], share: float) -> int | None:
    """At the pace since the run was started or resumed."""
    if run.started_at is None:
        return None
    earlier = [fold for fold in folds if fold.finished_at and fold.finished_at < run.started_at]
    share_since = share - len(earlier) / len(folds)
    if share_since < LEAST_SHARE_TO_ESTIMATE:
        return None
    seconds_since = (timezone.now() - run.started_at).total_seconds()
    return round(seconds_since * (1 - share) / share_since)
