"""A round's entry link. What happens there depends on how the study recruits."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods

from annotation.models import Round
from annotation.people.admission import NoSeat
from annotation.work.views.common import ending_page
from partwise.prepared import prepared


@prepared
def rounds_with(token: str) -> QuerySet[Round]:
    return Round.objects.filter(token=token)


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, token: str) -> HttpResponse:
    rounds = rounds_with(token)
    if not rounds:
        raise Http404
    (round,) = rounds
    try:
        return round.recruiter.enter(request, round)
    except NoSeat as refusal:
        return ending_page(request, round.protocol, round.codes, refusal.reason)
