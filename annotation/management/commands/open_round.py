from argparse import ArgumentParser
from typing import Any

from annotation.planning import checklist
from annotation.planning.rounds import get_round, open_round
from annotation.studies import get_study
from partwise.commands import PartwiseCommand


class Command(PartwiseCommand):
    help = "Open a round to annotators, and print its entry link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("number", type=int)

    def handle(self, *args: str, **options: Any) -> None:
        round = get_round(get_study(options["slug"]), options["number"])
        notices = checklist.notices(round)
        open_round(round)
        for notice in notices:
            self.notice(notice)
        seats = round.seats.filter(taken=False).count()
        advice = round.recruiter.how_to_recruit(round)
        self.notice(f"Round {round.number} is open. Free seats: {seats}. {advice}")
        self.stdout.write(round.entry_url)
