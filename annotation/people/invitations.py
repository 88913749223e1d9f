"""Keeping a round for annotators who did well in earlier ones."""

from collections.abc import Collection
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from annotation import history
from annotation.models import COUNTED, Annotator, Assignment, Round, Study
from annotation.people import admission
from annotation.people.admission import Person
from annotation.planning.rounds import check_may_change
from annotation.review import assessing, profiles
from annotation.studies import lock
from partwise.errors import Refused

MOST = 500


class Outcome(NamedTuple):
    changed: bool
    message: str


def known_people(study: Study) -> QuerySet[Annotator]:
    """Those who have work that counts, and whom the study would recognise and seat."""
    have_worked = study.assignments.filter(COUNTED).values("annotator")
    known = study.annotators.filter(pk__in=have_worked, blocked=False).exclude(outside_id="")
    return study.recruiter.reachable(known)


def best_people(study: Study) -> QuerySet[Annotator]:
    """The best first, without anyone who has a flag, or work that failed or was excluded."""
    is_spoilt = Q(review=Assignment.Review.EXCLUDED) | Q(review="", failed_checks=True)
    doubtful = study.assignments.filter(is_spoilt).values("annotator")
    flagged = profiles.flagged(study.annotators.all())
    assessed = known_people(study).filter(profile__isnull=False)
    sound = assessed.exclude(pk__in=doubtful).exclude(pk__in=flagged)
    return sound.order_by(*profiles.ORDERS["best"])


def invite_best(round: Round, count: int, user: User | None) -> Outcome:
    """Asking twice invites the same people."""
    if assessing.refresh(round.study).assessment is None:
        raise Refused("The annotators' figures are still being worked out. Try again shortly.")
    best = list(best_people(round.study).values_list("pk", flat=True)[:count])
    if not best:
        raise Refused(
            "Nobody can be invited back yet. That takes an ID, work that counts, and no flag."
        )
    return invite(round, best, user)


@transaction.atomic
def invite(round: Round, annotators: Collection[int], user: User | None) -> Outcome:
    """Add to those who alone may take the round's seats."""
    study = lock(round.study_id)
    round.refresh_from_db()
    if user:
        check_may_change(round, user)
    check_may_be_kept(round)
    wanted = set(annotators)
    if not 0 < len(wanted) <= MOST:
        raise Refused(f"Choose from 1 to {MOST} people to invite.")
    if unknown := wanted - set(known_people(study).values_list("pk", flat=True)):
        raise Refused(
            f"Nobody was invited, since {len(unknown)} of those chosen cannot be. They must be in "
            "this study, with an ID and work that counts, and not be blocked."
        )
    new = wanted - set(round.invited.values_list("pk", flat=True))
    if not new:
        return Outcome(False, f"Nothing changed: they are invited to round {round.number} already.")
    round.invited.add(*new)
    message = f"Invited {len(new)} annotator{pluralize(len(new))} back for round {round.number}."
    return changed(round, message, user, by_invitation=True)


def check_may_be_kept(round: Round) -> None:
    """Once people may be on their way, the circle can only grow."""
    if round.by_invitation:
        return
    if round.opened_at:
        raise Refused(f"Round {round.number} has opened to everyone. Invite them to a later one.")
    if round.recruiter.status_spends(round):
        raise Refused(
            f"Round {round.number} has a study on Prolific that anyone can join. "
            "Delete that draft, invite people, and create it again."
        )


@transaction.atomic
def open_to_everyone(round: Round, user: User | None) -> Outcome:
    lock(round.study_id)
    round.refresh_from_db()
    if user:
        check_may_change(round, user)
    if not round.by_invitation:
        return Outcome(False, f"Nothing changed: round {round.number} is for everyone already.")
    round.invited.clear()
    message = f"Round {round.number} is for everyone again."
    return changed(round, message, user, by_invitation=False)


def changed(round: Round, message: str, user: User | None, *, by_invitation: bool) -> Outcome:
    round.by_invitation = by_invitation
    round.save(update_fields=["by_invitation"])
    history.record(user, round.study, message, round)
    if round.recruiter.status_spends(round):
        message += " Its study on Prolific keeps the old allowlist until you change it there."
    return Outcome(True, message)


def invited(round: Round) -> QuerySet[Annotator]:
    """Without those who were blocked or erased since."""
    return round.recruiter.reachable(round.invited.filter(blocked=False).exclude(outside_id=""))


def outside_ids(round: Round) -> list[str]:
    return sorted(invited(round).values_list("outside_id", flat=True))


def outside_ids_for(round: Round, user: User) -> list[str]:
    """To invite people with, where they were recruited by an ID that means something there."""
    if not user.has_perm("annotation.pay"):
        raise PermissionDenied("Seeing annotators' IDs needs the permission to pay.")
    return outside_ids(round) if round.recruiter.invites_by_id(round) else []


def seats_out_of_reach(round: Round) -> int:
    """The free seats that the invited cannot fill, at the least."""
    if not round.by_invitation:
        return 0
    within_reach = 0
    for annotator in invited(round):
        within_reach += len(admission.batches_open_to(round, Person.of(annotator)))
    return max(round.seats.filter(taken=False).count() - within_reach, 0)
