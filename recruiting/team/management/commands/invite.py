from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.models import Round, Study
from annotation.studies import get_study
from partwise.commands import PartwiseCommand
from recruiting.team import members
from recruiting.team.models import Member


class Command(PartwiseCommand):
    help = (
        "Invite people to a study's team. Prints a line each: the name, a tab, the personal link."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("names", nargs="+", metavar="NAME")
        change = parser.add_mutually_exclusive_group()
        change.add_argument(
            "--replace", action="store_true", help="give them new links, and end the old ones"
        )
        change.add_argument(
            "--revoke", action="store_true", help="end their links, and free their seats"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study, names = get_study(options["slug"]), options["names"]
        if options["revoke"]:
            return self.revoke(study, names)
        team = self.replace(study, names) if options["replace"] else self.invite(study, names)
        if not study.rounds.filter(status=Round.Status.OPEN).exists():
            self.notice("No round is open yet. The links will work once one is.")
        for member in team:
            self.stdout.write(f"{member.name}\t{member.link}")

    def invite(self, study: Study, names: list[str]) -> list[Member]:
        invitations = members.invite(study, names)
        if known := sum(not each.is_new for each in invitations):
            self.notice(f"Names that had a link already, which stays: {known}.")
        return [each.member for each in invitations]

    def replace(self, study: Study, names: list[str]) -> Iterator[Member]:
        """One at a time, so that each link is printed even if a later one fails."""
        for member in dict.fromkeys([members.find(study, name) for name in names]):
            members.replace_link(member)
            yield member

    def revoke(self, study: Study, names: list[str]) -> None:
        team = [members.find(study, name) for name in names]
        revoked = [members.revoke_link(member) for member in team]
        self.notice(f"Links revoked: {sum(revoked)}.")
