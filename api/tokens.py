from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from knox import crypto
from knox.settings import CONSTANTS

from api.models import Token
from partwise.errors import Refused

MAX_DAYS = 3650


def create_token(
    user: User,
    name: str = "",
    *,
    read_only: bool = False,
    days: int | None = None,
    secret: str = "",
) -> str:
    """The token itself, which is not stored. It is random, unless `secret` gives 64 hex digits."""
    if not user.is_active:
        raise Refused(f"The account '{user}' is not active, so its token would not work.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise Refused(
            f"A token lasts 1 to {MAX_DAYS} days. "
            "Leave the number out for one that does not expire."
        )
    if len(name) > 100:
        raise Refused("A token's name has at most 100 characters.")
    secret = secret or crypto.create_token_string()
    # Not by knox's manager, which cannot be given the secret.
    token = Token(
        digest=crypto.hash_token(secret),
        token_key=secret[: CONSTANTS.TOKEN_KEY_LENGTH],
        user=user,
        name=name,
        read_only=read_only,
        expiry=timezone.now() + timedelta(days) if days else None,
    )
    token.save(force_insert=True)
    return secret


def exists(secret: str) -> bool:
    return Token.objects.filter(digest=crypto.hash_token(secret)).exists()
