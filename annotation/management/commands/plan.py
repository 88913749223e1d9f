import json
from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from annotation.planning import pay
from annotation.planning.plans import Options, discard_plan, make_plan, plan_as_json, work_of
from annotation.studies import get_study
from partwise.commands import PartwiseCommand

HELP = {
    "capacity": "the most parts in a batch",
    "rounds": "how many rounds to release the batches in",
    "paired": "how many double batches to set aside for agreement",
    "annotators": "seats on each paired batch",
    "seed": "the same seed gives the same plan",
}
DEFAULTS = {"capacity": "the protocol's, or 24"}


class Command(PartwiseCommand):
    help = "Pack the texts that are not yet planned into batches and rounds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        for field in fields(Options):
            described = f"{HELP[field.name]} (default: {DEFAULTS.get(field.name, field.default)})"
            parser.add_argument(f"--{field.name}", type=int, default=field.default, metavar="N", help=described)
        parser.add_argument("--json", action="store_true", help="print the plan as JSON")
        parser.add_argument("--discard", action="store_true", help="delete the rounds that never opened, and stop")

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_study(options["slug"])
        if options["discard"]:
            return self.notice(f"Unopened rounds discarded: {discard_plan(study)}.")
        plan = make_plan(study, Options(**{name: options[name] for name in HELP}))
        if options["json"]:
            return self.stdout.write(json.dumps(plan_as_json(plan)))
        currency = study.protocol.pay.currency
        self.stdout.write(
            f"{'Round':<12}{'Batches':>8}{'Parts':>8}{'Seats':>8}{'Minutes':>9}{'Reward':>9}{'With fee':>13}"
        )
        for planned in plan:
            round, fills = planned.round, list(map(work_of, planned.batches))
            name = f"{round.number}{' (paired)' * round.paired}"
            fill = f"{min(fills)}-{max(fills)}" if min(fills) < max(fills) else fills[0]
            self.stdout.write(
                f"{name:<12}{len(fills):>8}{fill:>8}{planned.seats:>8}{round.minutes:>9}"
                f"{pay.money(round.reward, currency):>9}{pay.money(planned.cost, currency):>13}"
            )
        self.notice(f"Next: partwise open_round {study} {plan[0].round.number}")
