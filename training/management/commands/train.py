import json
import threading
import time
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.db import connection
from tqdm import tqdm

from annotation.models import Study
from annotation.studies import get_study
from partwise.commands import PartwiseCommand, output_file
from partwise.errors import Refused
from partwise.jobs import recovery, runner
from results.exports.choices import LABELS
from training import runs, storage
from training.engine import inputs
from training.engine.installed import require_torch
from training.engine.scoring.records import Results
from training.models import Run
from training.sources import find_dataset
from training.status import current_status
from training.tables import as_text

BAR_FORMAT = "{percentage:3.0f}%|{bar}| {desc}"
POLL_SECONDS = 0.5


class Command(PartwiseCommand):
    help = "Train a recipe on a study's answers and print its scores. Running workers help."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        inputs.add_recipe_arguments(parser, required=False)
        data = parser.add_mutually_exclusive_group().add_argument
        data("--labels", choices=LABELS, default="", help="of the answers so far; usually raw")
        data("--dataset", type=int, metavar="ID", help="a frozen dataset, not the answers so far")
        add("--resume", type=int, metavar="RUN", help="go on from a run's last finished fold")
        add("--workers-only", action="store_true", help="leave all the folds to workers, and wait")
        add("--output", type=Path, metavar="ZIP", help="save the final model with its card")
        add("--json", action="store_true", help="print the results as one line of JSON")

    def handle(self, *args: Any, **given: Any) -> None:
        options = Namespace(**given)
        study = get_study(options.slug)
        if not options.workers_only:
            require_torch()
        # Opened first, so that a path that cannot be written is refused before the training.
        with output_file(options.output) if options.output else nullcontext() as file:
            run = resumed(study, options) if options.resume else started(study, options)
            if run.dataset:
                labels, digest = run.dataset.labels, run.dataset_hash[:12]
                self.notice(f"{run}, on the {labels} labels of dataset {digest}.")
            results = results_of(run, help_out=not options.workers_only)
            if file:
                storage.write_zip(run, file)
        self.stdout.write(json.dumps(results) if options.json else as_text(results))


def started(study: Study, options: Namespace) -> Run:
    if not options.recipe:
        raise Refused("Name a recipe with --recipe, or a run to go on with, with --resume.")
    settings = inputs.settings_from_arguments(options.recipe, options.set, options.test_ids)
    if options.output and not settings.final_model:
        raise Refused(
            "--output saves the final model, which final_model=false leaves out. "
            "Drop one of the two."
        )
    dataset = find_dataset(study, options.dataset)
    return runs.start(study, settings, dataset=dataset, labels=options.labels)


def resumed(study: Study, options: Namespace) -> Run:
    if options.set or options.test_ids or options.dataset or options.labels:
        raise Refused(
            "A resumed run keeps its settings and its dataset. To change them, start a new run."
        )
    run = study.runs.filter(pk=options.resume).first()
    if run is None:
        raise Refused(f"The study {study} has no run {options.resume}.")
    if current_status(run.pk).resumable:
        runs.resume(run)
    return run


def results_of(run: Run, help_out: bool) -> Results:
    try:
        see_through(run, help_out)
    except KeyboardInterrupt:
        runs.cancel(run)
    run.refresh_from_db()
    if run.results is None:
        cause = current_status(run.pk).error or "The run was cancelled."
        command = f"partwise train {run.study} --resume {run.pk}"
        raise Refused(f"{cause} To go on from the last finished fold: {command}")
    return run.results


def see_through(run: Run, help_out: bool) -> None:
    """Return once the run has ended. Jobs are claimed as a worker does it, so none runs twice."""
    over = threading.Event()
    watcher = threading.Thread(target=show_progress, args=(run, over))
    watcher.start()
    try:
        while not current_status(run.pk).finished:
            if help_out:
                for job in runs.jobs_of(run):
                    runner.run(job.pk)
            if not current_status(run.pk).finished:
                recovery.recover()
                time.sleep(POLL_SECONDS)
    finally:
        over.set()
        watcher.join()


def show_progress(run: Run, over: threading.Event) -> None:
    with tqdm(total=100, disable=None, leave=False, bar_format=BAR_FORMAT) as bar:
        while not bar.disable and not over.wait(POLL_SECONDS):
            now = current_status(run.pk)
            description = f"{now.state}, {now.folds_done} of {now.folds} folds"
            if now.seconds_left is not None:
                description += f", {tqdm.format_interval(now.seconds_left)} left"
            bar.n = 100 * now.share
            bar.set_description_str(description)
    connection.close()
