"""The only ways to delete: a study that nobody has seen, and an annotator on request."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.dispatch import Signal

from annotation import history
from annotation.models import MAY_CONTINUE, Annotator, Answer, Assignment, Check, Lot, Status, Study
from annotation.people import identities
from annotation.review import decisions
from annotation.studies import has_begun, lock
from annotation.work import seats
from partwise.errors import Refused

# Sent with `annotator` and `answers`, inside the transaction. Their ID and answers are still there,
# but a name has already made way for a pseudonym.
erased = Signal()


def is_unseen(study: Study) -> bool:
    return not has_begun(study)


@transaction.atomic
def delete_study(study: Study) -> None:
    lock(study.pk)
    if not is_unseen(study):
        raise Refused("A study that has opened or holds answers cannot be deleted.")
    try:
        study.annotators.all().delete()  # A team may have been invited.
        study.delete()
    except ProtectedError:
        raise Refused(
            "This study has datasets or other records, so it cannot be deleted."
        ) from None


@transaction.atomic
def erase(annotator: Annotator, answers: bool, user: User | None = None) -> bool:
    """Forget who this is, and end any unfinished work. With `answers`, delete what they entered.

    A pseudonym and the assignments' bare records stay, so that counts add up. So do adjudications,
    which are the study's decisions. Returns False if there was nothing left to erase.
    """
    study = lock(annotator.study_id)
    annotator.refresh_from_db()
    if annotator.pseudonym in identities.NOT_PEOPLE:
        raise Refused(
            f"'{annotator}' is the name of combined labels and not of a person, "
            "so it cannot be erased."
        )
    own = annotator.assignments.exclude(source=Assignment.Source.ADJUDICATED)
    # Waits for a page that is being stored, and keeps out the next one.
    assignments = list(own.select_for_update())
    if not has_anything_left(annotator, own, answers):
        return False

    forget_names(study, annotator)
    erased.send(Annotator, annotator=annotator, answers=answers)
    for assignment in assignments:
        if assignment.status in MAY_CONTINUE:
            seats.release(assignment, Status.WITHDRAWN)
        elif answers and assignment.status == Status.FINISHED and assignment.seat_id:
            decisions.vacate(assignment, Status.WITHDRAWN)
    own.update(session_id="", browser="", memory={})
    # What someone said about themselves could identify them as well as their ID does.
    annotator.questionnaires.all().delete()
    if answers:
        delete_entries(own)
    annotator.outside_id = ""
    annotator.erased = Annotator.Erased.ANSWERS if answers else Annotator.Erased.ID
    annotator.save()
    history.record(user, study, summary(annotator, answers), annotator)
    return True


def has_anything_left(annotator: Annotator, own: QuerySet[Assignment], answers: bool) -> bool:
    if not annotator.erased:
        return True
    if not answers:
        return False
    # In version 0.1.0, an import could bring erased answers back.
    has_answers = Answer.objects.filter(assignment__in=own).exists()
    return has_answers or annotator.erased != Annotator.Erased.ANSWERS


def delete_entries(own: QuerySet[Assignment]) -> None:
    Answer.objects.filter(assignment__in=own).delete()
    Lot.objects.filter(assignment__in=own).delete()
    Check.objects.filter(assignment__in=own).delete()
    own.update(status=Status.WITHDRAWN, feedback="", pace=None, unchanged=None, flat=None)


def summary(annotator: Annotator, answers: bool) -> str:
    what = "the ID and the answers" if answers else "the ID"
    return f"Erased {what} of annotator {annotator}."


def forget_names(study: Study, annotator: Annotator) -> None:
    """Only digests stay, so that an old file brings back neither the name nor the answers."""
    if annotator.outside_id:
        for spelling in identities.spellings(study, annotator.outside_id):
            annotator.digests.append(identities.digest(study, spelling))
    identities.hide_name(annotator)
