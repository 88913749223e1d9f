"""A personal link. It asks for consent once, and from then on leads to the latest batch."""

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods

from annotation.models import Annotator
from annotation.people.admission import NoSeat
from annotation.studies import lock
from annotation.work.views.common import ending_page, welcome_page
from recruiting import onwards
from recruiting.team.models import Member
from recruiting.team.recruiter import open_rounds


@require_http_methods(["GET", "HEAD", "POST"])
def personal_link(request: HttpRequest, token: str) -> HttpResponse:
    annotator = owner_of(token)
    if latest := onwards.latest_of(annotator):
        # A refusal can come from a page that is left over from before they consented.
        return redirect("withdraw" if "decline" in request.POST else "work", latest.token)
    try:
        if "decline" in request.POST:
            raise NoSeat("declined")
        if request.POST.get("consent"):
            return begin(annotator, token)
        round = onwards.first_with_room(open_rounds(annotator.study_id), annotator)
    except NoSeat as refusal:
        return ending_page(request, annotator.study.protocol, {}, refusal.reason)
    problems = ["consent"] if request.method == "POST" else []
    return welcome_page(
        request, round.protocol, round.minutes, 0, problems=problems, address=request.path
    )


def owner_of(token: str) -> Annotator:
    member = get_object_or_404(Member.objects.select_related("annotator__study"), token=token)
    if member.annotator.study.protocol.recruiting != "team":
        raise Http404
    return member.annotator


@transaction.atomic
def begin(annotator: Annotator, token: str) -> HttpResponse:
    study = lock(annotator.study_id)
    # Again, since the link may have been revoked while this waited.
    annotator = owner_of(token)
    return redirect("work", onwards.take_batch(study, annotator, open_rounds(study.pk)).token)
