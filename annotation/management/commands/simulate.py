from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from annotation.planning import Options, make_plan
from annotation.simulation import simulate
from annotation.studies import get_study
from partwise.commands import PartwiseCommand


class Command(PartwiseCommand):
    help = "Fill a study with simulated annotators. It can never take real ones afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--prefill-effect",
            type=float,
            default=0,
            help="the chance of keeping a pre-filled page unread (default: 0)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_study(options["slug"])
        if study.simulated is not False and not study.rounds.exists():
            self.notice("The study had no plan, so it gets the default one.")
            make_plan(study, Options())
        with tqdm(unit=" assignments", disable=None, leave=False) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update()

            count = simulate(study, options["seed"], options["prefill_effect"], show)
        self.notice(f"Simulated assignments added: {count}.")
