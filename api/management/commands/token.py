from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from api.tokens import create_token
from partwise.commands import PartwiseCommand
from partwise.errors import Refused


class Command(PartwiseCommand):
    help = "Print a new API token. It is shown only this once, and can be revoked in the admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("username")
        add("--name", default="", help="what the token is for")
        add("--read-only", action="store_true", help="the token can list and download, not change")
        add("--days", type=int, metavar="N", help="expire after this long (default: never)")

    def handle(self, *args: str, **options: Any) -> None:
        username = options["username"]
        user = User.objects.filter(username=username).first()
        if user is None:
            remedy = "Create one with: partwise createsuperuser"
            raise Refused(f"There is no account '{username}'. {remedy}")
        limits = {"read_only": options["read_only"], "days": options["days"]}
        token = create_token(user, options["name"], **limits)
        if not user.is_staff:
            self.notice(f"The API will refuse '{user}' until the account has staff status.")
        self.notice('Send this token as "Authorization: Token ...". It is not shown again.')
        self.stdout.write(token)
