"""The only ways to delete: a study that nobody has seen, and an annotator on request."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db.models import ProtectedError, QuerySet
from django.dispatch import Signal

from annotation import history, revisions
from annotation.models import (
    MAY_CONTINUE,
    Annotator,
    Answer,
    Assignment,
    Check,
    Lot,
    Status,
    Study,
    new_pseudonym,
)
from annotation.people import identities, lots
from annotation.people.lots import Kept
from annotation.planning.rounds import discard_rounds
from annotation.review import assessing, decisions
from annotation.studies import has_begun, lock, study_scope
from annotation.work import seats
from partwise.errors import Refused
from partwise.heavy.changes import Change, changing, check_unprotected

# Sent with `annotator` and `answers`, inside the transaction. Their ID and answers are still there,
# but a name has already made way for a pseudonym.
erased = Signal()
# Sent with `erasure` before that transaction, for work that takes long.
erasing = Signal()


@dataclass
class Erasure:
    annotator: Annotator
    answers: bool
    # What they will go by.
    pseudonym: str
    change: Change
    # Of a name that is about to go. They are stored, but still hidden.
    lots: Kept = field(default_factory=dict)
    # The short last steps of what receivers have prepared.
    at_commit: list[Callable[[], object]] = field(default_factory=list)


def is_unseen(study: Study) -> bool:
    return not has_begun(study)


def delete_study(study: Study) -> None:
    with changing(study_scope(study.pk)) as change, change.commit():
        lock(study.pk)
        if not is_unseen(study):
            raise Refused("A study that has opened or holds answers cannot be deleted.")
        try:
            study.annotators.all().delete()  # A team may have been invited.
            check_unprotected(study)
        except ProtectedError:
            raise Refused(
                "This study has datasets or other records, so it cannot be deleted."
            ) from None
        # The name is free at once. No other can hold a space.
        Study.objects.filter(pk=study.pk).update(slug=f"deleted {study.pk}")
        change.remove(Study, [study.pk])
        discard_rounds(list(study.rounds.all()), change)


def erase(annotator: Annotator, answers: bool, user: User | None = None) -> bool:
    """Forget who this is, and end any unfinished work. With `answers`, delete what they entered.

    A pseudonym and the assignments' bare records stay, so that counts add up. So do adjudications,
    which are the study's decisions. Returns False if there was nothing left to erase.
    """
    with changing(study_scope(annotator.study_id)) as change:
        annotator.refresh_from_db()
        if annotator.pseudonym in identities.NOT_PEOPLE:
            raise Refused(
                f"'{annotator}' is the name of combined labels and not of a person, "
                "so it cannot be erased."
            )
        if not has_anything_left(annotator, own_work(annotator), answers):
            return False
        name = annotator.pseudonym
        erasure = prepare(annotator, answers, change)
        with change.commit():
            study = lock(annotator.study_id)
            annotator.refresh_from_db()
            if annotator.pseudonym != name:
                raise Refused("This annotator has just joined the study in person. Erase again.")
            carry_out(study, erasure)
            history.record(user, study, summary(annotator, answers), annotator)
    return True


def own_work(annotator: Annotator) -> QuerySet[Assignment]:
    return annotator.assignments.exclude(source=Assignment.Source.ADJUDICATED)


def prepare(annotator: Annotator, answers: bool, change: Change) -> Erasure:
    """All that takes long. Nothing of it shows before the commit."""
    erasure = Erasure(annotator, answers, annotator.pseudonym, change)
    if identities.is_named(annotator):
        erasure.pseudonym = new_pseudonym()
        staying = annotator.assignments.all()
        if answers:
            staying = staying.filter(source=Assignment.Source.ADJUDICATED)
        drawn = lots.drawn_in(staying, annotator.pseudonym)
        change.insert(Lot, lots.FIELDS, lots.as_rows(drawn))
        erasure.lots = {(each.assignment, each.key): each.drawn for each in drawn}
    if answers:
        assessing.forget(annotator.study_id)
    erasing.send(Annotator, erasure=erasure)
    return erasure


def carry_out(study: Study, erasure: Erasure) -> None:
    annotator, answers = erasure.annotator, erasure.answers
    own = own_work(annotator)
    # Waits for a page that is being stored, and keeps out the next one.
    ids = list(own.select_for_update().values_list("pk", flat=True))
    forget_names(study, annotator, erasure.pseudonym)
    erased.send(Annotator, annotator=annotator, answers=answers)
    for finish in erasure.at_commit:
        finish()
    for assignment in own.filter(status__in=MAY_CONTINUE):
        seats.release(assignment, Status.WITHDRAWN)
    own.update(session_id="", browser="", memory={})
    # What someone said about themselves could identify them as well as their ID does.
    annotator.questionnaires.all().delete()
    if answers:
        decisions.vacate_all(own.filter(status=Status.FINISHED, seat__isnull=False))
        revisions.revise(study.pk)
        erasure.change.remove(Answer, ids, by="assignment")
        erasure.change.remove(Lot, ids, by="assignment")
        Check.objects.filter(assignment__in=own).delete()
        own.update(status=Status.WITHDRAWN, feedback="", pace=None, unchanged=None, flat=None)
        assessing.forget(study.pk)  # Again, for what was stored since.
    annotator.outside_id = ""
    annotator.erased = Annotator.Erased.ANSWERS if answers else Annotator.Erased.ID
    annotator.save()


def has_anything_left(annotator: Annotator, own: QuerySet[Assignment], answers: bool) -> bool:
    if not annotator.erased:
        return True
    if not answers:
        return False
    # In version 0.1.0, an import could bring erased answers back.
    has_answers = Answer.objects.filter(assignment__in=own).exists()
    return has_answers or annotator.erased != Annotator.Erased.ANSWERS


def summary(annotator: Annotator, answers: bool) -> str:
    what = "the ID and the answers" if answers else "the ID"
    return f"Erased {what} of annotator {annotator}."


def forget_names(study: Study, annotator: Annotator, pseudonym: str) -> None:
    """Only digests stay, so that an old file brings back neither the name nor the answers."""
    if annotator.outside_id:
        for spelling in identities.spellings(study, annotator.outside_id):
            annotator.digests.append(identities.digest(study, spelling))
    if pseudonym != annotator.pseudonym:
        identities.rename(annotator, pseudonym)
