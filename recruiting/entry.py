"""A round's entry link. What happens there depends on how the study recruits."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_http_methods

from annotation.models import Round
from annotation.people.admission import NoSeat
from annotation.work.views.common import ending_page
from partwise.prepared import prepared


@prepared
def real_rounds_with(token: str) -> QuerySet[Round]:
    return Round.objects.filter(token=token).exclude(study__simulated=True)


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, token: str) -> HttpResponse:
    real = real_rounds_with(token)
    round = real[0] if real else get_object_or_404(Round, token=token)
    try:
        if not real:
            raise NoSeat("not_open")
        return round.recruiter.enter(request, round)
    except NoSeat as refusal:
        return ending_page(request, round.protocol, round.codes, refusal.reason)
