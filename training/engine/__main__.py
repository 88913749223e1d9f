"""Train from a downloaded dataset, with no database, such as on a GPU machine of its own."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from platformdirs import user_cache_path
from tqdm import tqdm

from partwise.errors import Refused
from training.engine import inputs
from training.engine.card import last_files
from training.engine.datasets import read_download, what_is_unknown
from training.engine.folds import fold_numbers, split
from training.engine.installed import require_torch
from training.engine.outcomes import Curves
from training.engine.scoring.summary import summarise

COMMAND = "python -m training.engine"
BAR_STEPS = 1000
BAR_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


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
    epilog = f"`{COMMAND} check` tests and times the GPU."
    parser = ArgumentParser(COMMAND, description=__doc__, epilog=epilog)
    parser.add_argument("export", type=Path, help="a dataset's zip, or answers as JSON Lines")
    parser.add_argument("codebook", type=Path, nargs="?", help="the questions, unless in the zip")
    inputs.add_recipe_arguments(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="FOLDER", help="a new folder for the model"
    )
    parser.add_argument("--cache", type=Path, default=user_cache_path("partwise"), metavar="FOLDER")
    return parser


def _check_parser() -> ArgumentParser:
    description = "Check every recipe's CUDA path against the CPU, and time it."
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
    # Too little data is refused before PyTorch has taken its seconds to load.
    split(data.examples, settings)
    require_torch()
    from training.engine.running import train_folds

    folder = _empty_folder(options.output)
    with tqdm(total=BAR_STEPS, disable=None, leave=False, bar_format=BAR_FORMAT) as bar:

        def report(share: float, curves: dict[int, Curves]) -> None:
            bar.update(int(share * BAR_STEPS) - bar.n)

        numbers = fold_numbers(settings)
        outcomes = list(train_folds(data, settings, numbers, report, folder, options.cache))
    results = summarise(data, settings, outcomes, frozen.sha256)
    curves = {outcome.fold: outcome.curves for outcome in outcomes}
    with_curves = json.dumps({**results, "curves": curves})
    (folder / "results.json").write_text(with_curves, encoding="utf-8")
    if settings.final_model:
        for name, content in last_files(results).items():
            (folder / name).write_bytes(content)
    print(json.dumps(results))


def _empty_folder(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise Refused(
            f"{folder} is not empty. Name a new folder, so that no earlier model is overwritten."
        )
    return folder


if __name__ == "__main__":
    main()
