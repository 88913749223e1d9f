"""Inviting annotators back for a round."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.pages import page_of, showing_refusals, study_page, study_view
from annotation.models import Round, Study
from annotation.people import invitations
from annotation.planning.rounds import may_change
from annotation.review import assessing
from partwise.membership import researcher
from partwise.pages import number_in


@study_view
def invitations_page(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    round, user = get_object_or_404(study.rounds, number=number), researcher(request)
    if request.method == "POST":
        with showing_refusals(request):
            changed, message = act(request, round)
            messages.add_message(
                request, messages.SUCCESS if changed else messages.WARNING, message
            )
        return redirect(request.path)
    state = assessing.refresh(study)
    others = invitations.best_people(study).exclude(invitations=round).select_related("profile")
    may_see_ids = user.has_perm("annotation.pay")
    context = {
        "round": round,
        "state": state,
        "may_change": may_change(round, user),
        "is_too_late": round.opened_at and not round.by_invitation,
        "invited": invitations.invited(round).select_related("profile").order_by("pk"),
        "out_of_reach": invitations.seats_out_of_reach(round),
        "how_to_invite": round.recruiter.how_to_invite(round),
        "ids": "\n".join(invitations.outside_ids_for(round, user)) if may_see_ids else "",
        "page": page_of(request, others),
        "seats": round.seats.filter(taken=False).count(),
    }
    template = "annotation/admin/invitations.html"
    return study_page(request, study, template, "Invite people back", "rounds", **context)


def act(request: HttpRequest, round: Round) -> invitations.Outcome:
    user = researcher(request)
    if "everyone" in request.POST:
        return invitations.open_to_everyone(round, user)
    ids = [number_in(pk) for pk in request.POST.getlist("chosen")]
    return invitations.invite(round, [pk for pk in ids if pk], user)
