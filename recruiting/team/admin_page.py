"""The study's Team tab."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Study
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from partwise.forms.stale import refuse_if_changed
from partwise.membership import researcher
from recruiting.team import members, progress
from recruiting.team.models import Member


@study_view
@sensitive_post_parameters("names")
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if study.protocol.recruiting != "team":
        raise Http404
    names, problem = request.POST.get("names", ""), ""
    if "names" in request.POST:
        try:
            invite(request, study, [line for line in names.splitlines() if line.strip()])
        except Refused as error:
            problem = str(error)
        else:
            return redirect(request.path)
    elif request.method == "POST":
        with showing_refusals(request):
            change_link(request, study)
        return redirect(request.path)
    context = {"rows": progress.of_team(study), "names": names, "problem": problem}
    return study_page(request, study, "recruiting/team/team.html", "Team", "recruiter", **context)


def invite(request: HttpRequest, study: Study, names: list[str]) -> None:
    invitations = members.invite(study, names, researcher(request))
    new = {each.member.pk for each in invitations if each.is_new}
    known = {each.member.pk for each in invitations} - new
    if new:
        messages.success(request, f"New links: {len(new):,}. Send each person their own.")
    if known:
        messages.warning(request, f"People who had a link already, which stays: {len(known):,}.")


def change_link(request: HttpRequest, study: Study) -> None:
    member = chosen_member(request, study)
    stale = "Nothing was done: this person's link has changed since the page was loaded."
    refuse_if_changed(request, "seen", member.version, stale)
    if request.POST.get("action") == "revoke":
        consequence = (
            "It stops working at once. Their answers stay, and a seat that they hold is freed."
        )
        confirm(request, f"Revoke the link of {member.name}?", consequence, "Revoke the link")
        if members.revoke_link(member, researcher(request)):
            messages.success(request, "The link is revoked.")
        else:
            messages.warning(request, "Nothing changed: the link was revoked already.")
    elif request.POST.get("action") == "replace":
        if member.token:
            consequence = (
                "The old one stops working at once. With the new one, "
                "they carry on where they were."
            )
            confirm(request, f"Replace the link of {member.name}?", consequence, "Replace the link")
        members.replace_link(member, researcher(request))
        messages.success(request, "The new link is below. Send it to them.")


def chosen_member(request: HttpRequest, study: Study) -> Member:
    chosen = request.POST.get("member", "")
    member = next((each for each in members.team_of(study) if str(each.pk) == chosen), None)
    if member is None:
        raise Refused(
            "Nothing was done: that person is not on the team. They may have been erased."
        )
    return member
