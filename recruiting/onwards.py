"""From the end of one batch to the next, for those who need not come through the door again."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from annotation.models import MAY_CONTINUE, Annotator, Assignment, Round, Study
from annotation.people import admission
from annotation.people.admission import NoSeat, Person, Visitor
from annotation.studies import lock
from annotation.work import seats
from partwise.prepared import prepared


def latest_of(annotator: Annotator) -> Assignment | None:
    return next(iter(latest_seated(annotator.pk)), None)


@prepared
def latest_seated(annotator_id: int) -> QuerySet[Assignment]:
    seated = Assignment.objects.filter(annotator=annotator_id, round__isnull=False)
    return seated.order_by("-pk")[:1]


@prepared
def annotator_with(assignment_id: int) -> QuerySet[Annotator]:
    return Annotator.objects.filter(assignments=assignment_id)


@prepared
def seated_with(token: str) -> QuerySet[Assignment]:
    return Assignment.objects.filter(token=token, round__isnull=False)


def ended_with(token: str) -> Assignment:
    """With its annotator at hand."""
    found = seated_with(token)
    if not found:
        raise Http404
    (ended,) = found
    for annotator in annotator_with(ended.pk):
        ended.annotator = annotator
    return ended


def first_with_room(rounds: Sequence[Round], annotator: Annotator) -> Round:
    """Raises NoSeat, with the reason that says the most."""
    if not rounds:
        raise NoSeat("not_open")
    seats.expire_leases(annotator.study_id)
    refusals = []
    for round in rounds:
        try:
            admission.check_room(round, Person.of(annotator))
        except NoSeat as refusal:
            refusals.append(refusal)
        else:
            return round
    telling = [refusal for refusal in refusals if refusal.reason != "full"]
    raise (telling or refusals)[0]


@transaction.atomic
def take_batch(
    study: Study,
    annotator: Annotator,
    rounds: Sequence[Round],
    browser: str = "",
) -> Assignment:
    """Their unfinished batch, or else a new one. The study must be locked. Raises NoSeat."""
    latest = latest_of(annotator)
    if latest and latest.status in MAY_CONTINUE:
        return latest
    round = first_with_room(rounds, annotator)
    return seats.seat_person(study, round, Person.of(annotator), Visitor(browser=browser))


@require_http_methods(["GET", "HEAD", "POST"])
def next_batch(request: HttpRequest, token: str) -> HttpResponse:
    """If there is none, the last page shows again, and says why."""
    ended = ended_with(token)
    if request.method == "POST":
        with suppress(NoSeat), transaction.atomic():
            study = lock(ended.study_id)
            # Again, since a link may have been revoked or its owner erased while this waited.
            ended = ended_with(token)
            if rounds := study.recruiter.further_rounds(ended):
                token = take_batch(study, ended.annotator, rounds, ended.browser).token
    return redirect("work", token)
