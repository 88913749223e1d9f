"""A round's entry link. What happens there depends on how the study recruits."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_http_methods

from annotation.models import Round
from annotation.people.admission import NoSeat
from annotation.work.views.common import ending_page


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, token: str) -> HttpResponse:
    round = get_object_or_404(Round, token=token)
    try:
        return round.recruiter.enter(request, round)
    except NoSeat as refusal:
        return ending_page(request, round.protocol, round.codes, refusal.reason)
