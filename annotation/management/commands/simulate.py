from argparse import ArgumentParser
from typing import Any

from annotation.planning.plans import Options, make_plan
from annotation.studies import get_study
from annotation.work.simulation import simulate
from partwise.commands import PartwiseCommand
from partwise.progress import progress_bar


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
        parser.add_argument(
            "--hindsight-effect",
            type=float,
            default=0,
            help="the chance that someone who sees the whole text answers for its end (default: 0)",
        )

    def handle(self, *args: str, **options: Any) -> None:
        study = get_study(options["slug"])
        has_real_answers = study.simulated is False
        if not has_real_answers and not study.rounds.exists():
            self.notice("The study had no plan, so it gets the default one.")
            make_plan(study, Options())
        with progress_bar("assignments") as progress:
            count = simulate(
                study,
                seed=options["seed"],
                prefill_effect=options["prefill_effect"],
                hindsight_effect=options["hindsight_effect"],
                progress=progress,
            )
        self.notice(f"Simulated assignments added: {count}.")
