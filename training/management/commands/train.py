import json
import threading
import time
from argparse import ArgumentParser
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
from training import runs, storage
from training.engine import inputs
from training.engine.installed import require_torch
from training.models import Run
from training.sources import find_dataset
from training.status import current_status
from training.tables import as_text


class Command(PartwiseCommand):
    help = "Train a recipe on a study's answers and print its scores. Running workers take a share of the folds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        inputs.add_recipe_arguments(parser, required=False)
        parser.add_argument("--dataset", type=int, metavar="ID", help="a frozen dataset; by default the answers so far")
        parser.add_argument("--resume", type=int, metavar="RUN", help="go on from a run's last finished fold")
        parser.add_argument("--workers-only", action="store_true", help="leave all the folds to workers, and wait")
        parser.add_argument("--output", type=Path, metavar="ZIP", help="save the final model with its card")
        parser.add_argument("--json", action="store_true", help="print the results as one line of JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_study(options["slug"])
        if not options["workers_only"]:
            require_torch()
        # Opened first, so that a path that cannot be written is refused before the training.
        with output_file(options["output"]) if options["output"] else nullcontext() as file:
            run = resumed(study, options) if options["resume"] else started(study, options)
            self.notice(f"{run}, on the {run.dataset.labels} labels of dataset {run.dataset_hash[:12]}.")
            try:
                see_through(run, help_out=not options["workers_only"])
            except KeyboardInterrupt:
                runs.cancel(run)
            run.refresh_from_db()
            if run.results is None:
                cause = current_status(run.pk).error or "The run was cancelled."
                raise Refused(f"{cause} To go on from the last finished fold: partwise train {study} --resume {run.pk}")
            if file:
                storage.write_zip(run, file)
        self.stdout.write(json.dumps(run.results) if options["json"] else as_text(run.results))


def started(study: Study, options: dict[str, Any]) -> Run:
    if not options["recipe"]:
        raise Refused("Name a recipe with --recipe, or a run to go on with, with --resume.")
    settings = inputs.settings_from_arguments(options["recipe"], options["set"], options["test_ids"])
    if options["output"] and not settings.final_model:
        raise Refused("--output saves the final model, which final_model=false leaves out. Drop one of the two.")
    return runs.start(study, settings, dataset=find_dataset(study, options["dataset"]))


def resumed(study: Study, options: dict[str, Any]) -> Run:
    if options["set"] or options["test_ids"] or options["dataset"]:
        raise Refused("A resumed run keeps its settings and its dataset. To change them, start a new run.")
    run = study.runs.filter(pk=options["resume"]).first()
    if run is None:
        raise Refused(f"The study {study} has no run {options['resume']}.")
    if current_status(run.pk).resumable:
        runs.resume(run)
    return run


def see_through(run: Run, help_out: bool) -> None:
    """Return once the run has ended. Jobs are claimed here just as a worker claims them, so none runs twice."""
    over = threading.Event()
    watcher = threading.Thread(target=show_progress, args=(run, over))
    watcher.start()
    try:
        while not current_status(run.pk).finished:
            for job in runs.jobs_of(run) if help_out else []:
                runner.run(job.pk)
            if not current_status(run.pk).finished:
                recovery.recover()
                time.sleep(0.5)
    finally:
        over.set()
        watcher.join()


def show_progress(run: Run, over: threading.Event) -> None:
    with tqdm(total=100, disable=None, leave=False, bar_format="{percentage:3.0f}%|{bar}| {desc}") as bar:
        while not bar.disable and not over.wait(0.5):
            now = current_status(run.pk)
            left = "" if now.seconds_left is None else f", {tqdm.format_interval(now.seconds_left)} left"
            bar.n = 100 * now.share
            bar.set_description_str(f"{now.state}, {now.folds_done} of {now.folds} folds{left}")
    connection.close()
