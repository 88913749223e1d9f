"""Deactivating an account ends its logins for good. Reactivating it lets no old browser in."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.signals import pre_save
from django.dispatch import Signal, receiver
from django.utils import timezone

# Sent with `user`, for other ways in to end too.
logins_ended = Signal()


@receiver(pre_save, sender=User)
def end_logins_on_change(
    instance: User, update_fields: frozenset[str] | None, **signal: object
) -> None:
    """On reactivation too: a login may have raced the deactivation, or SQL may have done that."""
    if update_fields is not None and "is_active" not in update_fields:
        return
    if User.objects.filter(pk=instance.pk, is_active=not instance.is_active).exists():
        end_logins(instance)


def end_logins(user: User) -> None:
    # Only researchers have sessions, so there are few.
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
    logins_ended.send(User, user=user)
