"""Inviting people, and revoking and replacing their links. The history knows them by pseudonym."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import history
from annotation.models import Annotator, Status, Study, new_token
from annotation.people import identities
from annotation.planning.rounds import check_takes_people
from annotation.studies import lock
from annotation.work import seats
from partwise.errors import Refused
from recruiting.team.models import Member

LONGEST_NAME = 64
MOST_AT_ONCE = 1000


class Invitation(NamedTuple):
    member: Member
    # False if they had a link already, which stays.
    is_new: bool


def team_of(study: Study) -> QuerySet[Member]:
    return Member.objects.filter(annotator__study=study).select_related("annotator").order_by("pk")


def check_has_team(study: Study) -> None:
    recruiting = study.protocol.recruiting
    if recruiting != "team":
        raise Refused(
            f"The study '{study}' has recruiting: {recruiting}, so it has no team. "
            "Set recruiting: team in its protocol before you plan it, or create a study with that."
        )
    check_takes_people(study)


def checked_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refused(
            f"{name[:80]!r} cannot be a name. Use 1 to {LONGEST_NAME} printable characters."
        )
    if not identities.could_be_a_name(name.lower()):
        raise Refused(
            f"'{name}' is a pseudonym or the name of combined labels. Give the person's name."
        )
    return name


@transaction.atomic
def invite(study: Study, names: Sequence[str], user: User | None = None) -> list[Invitation]:
    """One for each name, or none at all. Someone whose link was revoked gets a new one."""
    study = lock(study.pk)
    check_has_team(study)
    if not 0 < len(names) <= MOST_AT_ONCE:
        raise Refused(f"Give from 1 to {MOST_AT_ONCE:,} names.")
    invitations = []
    for name in map(checked_name, names):
        member, _ = Member.objects.get_or_create(annotator=annotator_named(study, name))
        is_new = member.token is None
        if is_new:
            issue(member)
            history.record(user, study, f"Invited annotator {member}.", member.annotator)
        invitations.append(Invitation(member, is_new))
    return invitations


def annotator_named(study: Study, name: str) -> Annotator:
    """Answers that were imported under the name are theirs, so they never get those texts."""
    annotator = identities.find(study, name)
    if annotator is None:
        return Annotator.objects.create(study=study, outside_id=name)
    if not annotator.outside_id:
        identities.claim(annotator, name)
    return annotator


def find(study: Study, name: str) -> Member:
    annotator = identities.find(study, name)
    member = team_of(study).filter(annotator=annotator).first() if annotator else None
    if member is None:
        raise Refused(f"Nobody on the team of '{study}' is called '{name[:80]}'.")
    return member


def issue(member: Member) -> None:
    member.token, member.issued_at = new_token(), timezone.now()
    member.save()


def locked(member: Member) -> Study:
    study = lock(member.annotator.study_id)
    try:
        member.refresh_from_db()
    except Member.DoesNotExist:
        raise Refused("This person has just been erased, and has no link.") from None
    return study


@transaction.atomic
def replace_link(member: Member, user: User | None = None) -> None:
    """The old link stops working. With the new one, they carry on where they were."""
    study = locked(member)
    check_has_team(study)
    close_addresses(member.annotator)
    issue(member)
    history.record(user, study, f"Gave a new link to annotator {member}.", member.annotator)


@transaction.atomic
def revoke_link(member: Member, user: User | None = None) -> bool:
    """Their answers stay, and the seat that they hold is free. Returns whether there was a link."""
    study = locked(member)
    if member.token is None:
        return False
    member.token = None
    member.save()
    close_addresses(member.annotator)
    for held in member.annotator.assignments.filter(status=Status.ACTIVE, seat__isnull=False):
        seats.release(held, Status.EXPIRED)
    history.record(user, study, f"Revoked the link of annotator {member}.", member.annotator)
    return True


def close_addresses(annotator: Annotator) -> None:
    """A link leads to the addresses of their batches, which stay in the browser's history."""
    for assignment in annotator.assignments.filter(round__isnull=False).only("pk"):
        assignment.token = new_token()
        assignment.save(update_fields=["token"])


def forget(annotator: Annotator, **_: object) -> None:
    """For the signal `erased`."""
    deleted, _counts = Member.objects.filter(annotator=annotator).delete()
    if deleted:
        close_addresses(annotator)
