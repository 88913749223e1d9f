"""Train from a downloaded dataset, with no database: for a GPU machine that runs nothing else of Partwise."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from platformdirs import user_cache_path
from tqdm import tqdm

from partwise.errors import Refused
from training.engine import inputs, saved
from training.engine.datasets import read_download, what_is_unknown
from training.engine.folds import fold_numbers, split
from training.engine.installed import require_torch
from training.engine.results import summarise

COMMAND = "python -m training.engine"


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] == ["check"]:
            check(_check_parser().parse_args(arguments[1:]))
        else:
            train(_train_parser().parse_args(arguments))
    except (Refused, OSError) as error:
        sys.exit(str(error))


def _train_parser() -> ArgumentParser:
    parser = ArgumentParser(COMMAND, description=__doc__, epilog=f"`{COMMAND} check` tests and times the GPU.")
    parser.add_argument("export", type=Path, help="a dataset's zip, or answers as JSON Lines")
    parser.add_argument("codebook", type=Path, nargs="?", help="the questions, unless a zip is given")
    inputs.add_recipe_arguments(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="a new folder for the model")
    parser.add_argument("--cache", type=Path, default=user_cache_path("partwise"), metavar="FOLDER")
    return parser


def _check_parser() -> ArgumentParser:
    description = "Check every recipe's CUDA path against the CPU, and time it against plain loops."
    parser = ArgumentParser(f"{COMMAND} check", description=description)
    parser.add_argument("--no-timings", action="store_true", help="only compare with the CPU")
    return parser


def check(options: Namespace) -> None:
    require_torch()
    from training.engine.checks import command

    command.check(timings=not options.no_timings)


def train(options: Namespace) -> None:
    settings = inputs.settings_from_arguments(options.recipe, options.set, options.test_ids)
    frozen = read_download(options.export, options.codebook)
    data = frozen.examples(settings)
    for notice in what_is_unknown(frozen, data):
        print(notice, file=sys.stderr)
    split(data.examples, settings)
    require_torch()
    from training.engine.running import train_folds

    options.output.mkdir(parents=True, exist_ok=True)
    if any(options.output.iterdir()):
        raise Refused(f"{options.output} is not empty. Name a new folder, so that no earlier model is overwritten.")
    with tqdm(total=1000, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def report(share: float, curves: object) -> None:
            bar.update(int(share * 1000) - bar.n)

        outcomes = list(train_folds(data, settings, fold_numbers(settings), report, options.output, options.cache))
    digest = frozen.sha256
    results = summarise(data, settings, outcomes) | {"dataset_hash": digest, "settings": settings.model_dump()}
    curves = {outcome.fold: outcome.curves for outcome in outcomes}
    (options.output / "results.json").write_text(json.dumps(results | {"curves": curves}), encoding="utf-8")
    if settings.final_model:
        (options.output / saved.CARD).write_text(saved.model_card(results), encoding="utf-8")
    print(json.dumps(results))


if __name__ == "__main__":
    main()
