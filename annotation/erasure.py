"""The only ways to delete: a study that nobody has seen, and an annotator on request."""

from typing import Any

from django.db import transaction
from django.db.models import ProtectedError
from django.dispatch import Signal

from annotation import history, review, seats
from annotation.models import MAY_CONTINUE, Annotator, Answer, Check, Status, Study
from annotation.studies import lock
from partwise.errors import Refused

# Sent with `annotator` and `answers`, inside the transaction and before anything is cleared.
erased = Signal()


def is_unseen(study: Study) -> bool:
    return not study.annotators.exists() and not study.rounds.filter(opened_at__isnull=False).exists()


@transaction.atomic
def delete_study(study: Study) -> None:
    lock(study.pk)
    if not is_unseen(study):
        raise Refused("A study that has opened or holds answers cannot be deleted.")
    history.of_study(study).delete()
    try:
        study.delete()
    except ProtectedError:
        raise Refused("This study has datasets or other records, so it cannot be deleted.") from None


@transaction.atomic
def erase(annotator: Annotator, answers: bool, user: Any = None) -> None:
    """Forget who this is, and end any unfinished work. With `answers`, also delete all that they entered.

    The pseudonym and the assignments' bare records stay, so that counts add up.
    """
    study = lock(annotator.study_id)
    annotator.refresh_from_db()
    # Waits for a page that is being stored, and keeps out the next one.
    assignments = list(annotator.assignments.select_for_update())
    erased.send(Annotator, annotator=annotator, answers=answers)
    for assignment in assignments:
        if assignment.status in MAY_CONTINUE:
            seats.release(assignment, Status.WITHDRAWN)
        elif answers and assignment.status == Status.FINISHED and assignment.seat_id:
            review.vacate(assignment, Status.WITHDRAWN)
    annotator.assignments.update(session_id="", browser="", memory={})
    if answers:
        Answer.objects.filter(assignment__annotator=annotator).delete()
        Check.objects.filter(assignment__annotator=annotator).delete()
        annotator.assignments.update(status=Status.WITHDRAWN, feedback="", pace=None, unchanged=None, flat=None)
    annotator.prolific_id = ""
    annotator.save(update_fields=["prolific_id"])
    history.record(user, study, f"Erased the ID {'and the answers ' * answers}of annotator {annotator}.", annotator)
