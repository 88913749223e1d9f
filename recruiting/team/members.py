"""Inviting people, and revoking and replacing their links. The history knows them by pseudonym."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import history
from annotation.models import Annotator, Lot, Status, Study, new_token
from annotation.people import identities, lots
from annotation.planning.rounds import check_takes_people
from annotation.studies import lock, study_scope
from annotation.work import seats
from partwise.errors import Refused
from partwise.heavy.changes import changing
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


def invite(study: Study, names: Sequence[str], user: User | None = None) -> list[Invitation]:
    """One for each name, or none at all. Someone whose link was revoked gets a new one."""
    with changing(study_scope(study.pk)) as change:
        study.refresh_from_db()
        check_has_team(study)
        if not 0 < len(names) <= MOST_AT_ONCE:
            raise Refused(f"Give from 1 to {MOST_AT_ONCE:,} names.")
        names = list(map(checked_name, names))
        people = annotators_named(study, names)
        # Of two spellings, the first stays.
        imported = {each: name for name, each in reversed(people.items()) if not each.outside_id}
        for annotator in filter(identities.is_named, imported):
            drawn = lots.drawn_in(annotator.assignments.all(), annotator.pseudonym)
            change.insert(Lot, lots.FIELDS, lots.as_rows(drawn))
        with change.commit():
            study = lock(study.pk)
            check_has_team(study)
            for annotator, name in imported.items():
                identities.claim(annotator, name, lots_are_kept=True)
            invited = [people[name] for name in names]
            Annotator.objects.bulk_create(newcomers_among(invited))
            return with_links(study, invited, user)


def annotators_named(study: Study, names: Sequence[str]) -> dict[str, Annotator]:
    """Newcomers are not saved yet. Answers that were imported under a name are that person's."""
    with_ids = study.annotators.exclude(outside_id="").order_by("-pk")
    known = {identities.folded(each.outside_id): each for each in with_ids}
    by_id = {each.pk: each for each in known.values()}
    has_names = study.annotators.exclude(~Q(outside_id=""), digests=[]).exists()
    for name in names:
        if identities.folded(name) not in known:
            found = identities.find_by_name(study, name) if has_names else None
            annotator = by_id.setdefault(found.pk, found) if found else None
            known[identities.folded(name)] = annotator or Annotator(study=study, outside_id=name)
    return {name: known[identities.folded(name)] for name in names}


def newcomers_among(annotators: Sequence[Annotator]) -> list[Annotator]:
    return list({each.pseudonym: each for each in annotators if each.pk is None}.values())


def with_links(study: Study, people: Sequence[Annotator], user: User | None) -> list[Invitation]:
    stored = Member.objects.filter(annotator__in=people).exclude(token=None)
    members = {member.pk: member for member in stored}
    invitations = []
    for annotator in people:
        if is_new := annotator.pk not in members:
            members[annotator.pk] = Member(annotator=annotator, token=new_token())
        members[annotator.pk].annotator = annotator
        invitations.append(Invitation(members[annotator.pk], is_new))
    new = [each.member for each in invitations if each.is_new]
    Member.objects.bulk_create(
        new, update_conflicts=True, unique_fields=["pk"], update_fields=["token", "issued_at"]
    )
    lines = {member.pk: f"Invited annotator {member}." for member in new}
    history.record_many(user, study, Annotator, lines)
    return invitations


def find(study: Study, name: str) -> Member:
    annotator = identities.find(study, name)
    member = team_of(study).filter(annotator=annotator).first() if annotator else None
    if member is None:
        raise Refused(f"Nobody on the team of '{study}' is called '{name[:80]}'.")
    return member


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
    member.token, member.issued_at = new_token(), timezone.now()
    member.save()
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
