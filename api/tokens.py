from datetime import timedelta
from typing import Any

from api.models import Token
from partwise.errors import Refused

MAX_DAYS = 3650


def create_token(user: Any, name: str = "", *, read_only: bool = False, days: int | None = None) -> str:
    """The token itself, which cannot be shown again."""
    if not user.is_active:
        raise Refused(f"The account '{user}' is not active, so its token would not work.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise Refused(f"A token lasts 1 to {MAX_DAYS} days. Leave the number out for one that does not expire.")
    if len(name) > 100:
        raise Refused("A token's name has at most 100 characters.")
    return Token.objects.create(user, expiry=timedelta(days) if days else None, name=name, read_only=read_only)[1]
