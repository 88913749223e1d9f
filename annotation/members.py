"""Who may see and run a study."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from annotation import history
from annotation.models import Study
from annotation.studies import lock


@transaction.atomic
def change_members(
    study: Study,
    user: User | None,
    *,
    added: Collection[User] = (),
    removed: Collection[User] = (),
) -> None:
    """Other members stay as they are, since someone else may be changing them at this moment."""
    lock(study.pk)
    members = set(study.members.all())
    for joining in sorted(set(added) - members, key=str):
        study.members.add(joining)
        history.record(user, study, f"Added the member {joining}.")
    for leaving in sorted(members.intersection(removed), key=str):
        study.members.remove(leaving)
        history.record(user, study, f"Removed the member {leaving}.")
