"""The one page that shows a link's ids."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.pages import page_of, showing_refusals, study_page, study_view
from annotation.models import Study
from partwise.membership import researcher
from recruiting.link.participants import participants


@study_view
def who_took_part(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    round = get_object_or_404(study.rounds, number=number)
    with showing_refusals(request):
        everyone = participants(round, researcher(request))
        finishers = dict.fromkeys(each.outside_id for each in everyone if each.completed)
        return study_page(
            request,
            study,
            "recruiting/link/participants.html",
            "Who took part",
            "rounds",
            round=round,
            page=page_of(request, everyone),
            finishers="\n".join(finishers),
        )
    return redirect("study_round", study.slug, number)
