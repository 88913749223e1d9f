from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model

from api.tokens import create_token
from partwise.commands import PartwiseCommand
from partwise.errors import Refused


class Command(PartwiseCommand):
    help = "Print a new API token. It is shown only this once, and can be revoked in the admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="", help="what the token is for")
        parser.add_argument("--read-only", action="store_true", help="the token can list and download, not change")
        parser.add_argument("--days", type=int, metavar="N", help="expire after this long (default: never)")

    def handle(self, *args: Any, **options: Any) -> None:
        user = get_user_model().objects.filter(username=options["username"]).first()
        if user is None:
            raise Refused(f"There is no account '{options['username']}'. Create one with: partwise createsuperuser")
        token = create_token(user, options["name"], read_only=options["read_only"], days=options["days"])
        if not user.is_staff:
            self.notice(f"The API will refuse '{user}' until the account has staff status.")
        self.notice('Send this token as "Authorization: Token ...". It is not shown again.')
        self.stdout.write(token)
