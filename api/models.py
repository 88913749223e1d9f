from django.contrib.auth.models import User
from django.db import models
from django.dispatch import receiver
from knox.models import AbstractAuthToken

from partwise.accounts.logins import logins_ended


class Token(AbstractAuthToken):
    """Only a digest is stored, with the first characters to find it by."""

    name = models.CharField(max_length=100, blank=True)
    read_only = models.BooleanField(default=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name or f"{self.token_key[:8]}…"


@receiver(logins_ended)
def revoke_tokens(user: User, **signal: object) -> None:
    Token.objects.filter(user=user).delete()
