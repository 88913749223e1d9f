import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.planning import opinions, pay, plans
from annotation.planning.planned import PlannedRound
from annotation.planning.texts import work_of
from annotation.studies import get_study
from corpora.readers.files import read_text
from partwise.commands import PartwiseCommand

NUMBERS = {
    "capacity": "the most parts in a batch (default: the protocol's, or 24)",
    "rounds": "how many rounds to release the batches in (default: 1)",
    "paired": "how many double batches to set aside for agreement (default: 0)",
    "annotators": "seats on every batch (default: 1), or with --paired on those (default: 2)",
    "more": "plan one more opinion each for the N texts where it helps most, and no new texts",
    "seed": "the same seed gives the same plan (default: 0)",
}
WORK_COLUMNS = "{:<12}{:>8}{:>8}{:>8}{:>9}"
PAY_COLUMNS = "{:>9}{:>13}"


class Command(PartwiseCommand):
    help = "Pack the texts that are not yet planned into batches and rounds, or plan more opinions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        for name, meaning in NUMBERS.items():
            parser.add_argument(f"--{name}", type=int, metavar="N", help=meaning)
        parser.add_argument(
            "--texts",
            type=Path,
            metavar="FILE",
            help="with --more: a text's id on each line, the most wanted first",
        )
        parser.add_argument(
            "--preview", action="store_true", help="show the plan, and store nothing"
        )
        parser.add_argument("--json", action="store_true", help="print the plan as JSON")
        parser.add_argument(
            "--discard", action="store_true", help="delete the rounds that never opened, and stop"
        )

    def handle(self, *args: str, **options: Any) -> None:
        study = get_study(options["slug"])
        if options["discard"]:
            self.notice(f"Unopened rounds discarded: {plans.discard_plan(study)}.")
            return
        numbers = {name: options[name] for name in NUMBERS if options[name] is not None}
        ids = opinions.ids_in(read_text(Path(options["texts"]))) if options["texts"] else None
        wanted = plans.Options(texts=ids, **numbers)
        plan = plans.preview_plan(study, wanted)
        if options["preview"]:
            self.notice("This is a preview. Nothing is saved.")
        else:
            plans.save_plan(study, plan, wanted, None)
        if wanted.more:
            self.notice(plans.gain_in_words(plan))
        if shortfall := plans.shortfall(plan, wanted):
            self.notice(shortfall)
        if options["json"]:
            self.stdout.write(json.dumps(plans.plan_as_json(plan)))
            return
        heading = WORK_COLUMNS.format("Round", "Batches", "Parts", "Seats", "Minutes")
        if study.recruiter.pays:
            heading += PAY_COLUMNS.format("Reward", "With fee")
        self.stdout.write("\n".join([heading, *map(line, plan)]))
        if not options["preview"]:
            self.notice(f"Next: partwise open_round {study} {plan[0].round.number}")


def line(planned: PlannedRound) -> str:
    round = planned.round
    fills = [work_of(batch) for batch in planned.batches]
    name = f"{round.number} (paired)" if round.paired else round.number
    fill = f"{min(fills)}-{max(fills)}" if min(fills) < max(fills) else fills[0]
    work = WORK_COLUMNS.format(name, len(fills), fill, planned.seats, round.minutes)
    if not round.recruiter.pays:
        return work
    currency = round.protocol.pay.currency
    reward = pay.money(round.reward, currency)
    return work + PAY_COLUMNS.format(reward, pay.money(planned.cost, currency))
