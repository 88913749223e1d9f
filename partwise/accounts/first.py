"""The first account. Only whoever can read the server's output has the link that creates it."""

from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import connection, transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from partwise.errors import Refused

# The admin site loads this module before any model can be imported.
if TYPE_CHECKING:
    from django.contrib.auth.models import User


def is_needed() -> bool:
    return not get_user_model().objects.exists()


def token() -> str:
    """The same in every process of an installation, and of no use once an account exists."""
    return salted_hmac("partwise.first-account", "", algorithm="sha256").hexdigest()[:32]


def link() -> str:
    # Not by `reverse`, which would load every view into the server's parent process.
    return f"{settings.PARTWISE_URL}/admin/setup/{token()}/"


def is_valid(given: str) -> bool:
    return constant_time_compare(given, token()) and is_needed()


@transaction.atomic
def create(user: "User") -> None:
    """Save `user` as a superuser, unless another request was faster."""
    if connection.vendor == "postgresql":  # A transaction on SQLite is alone already.
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {user._meta.db_table} IN EXCLUSIVE MODE")
    if not is_needed():
        raise Refused("The first account has just been created. Log in with it.")
    user.is_staff = user.is_superuser = True
    user.save()
