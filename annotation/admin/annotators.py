"""Finding, blocking and erasing annotators.

An outside ID comes in by POST, and is never shown, kept or logged.
"""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters

from annotation import history
from annotation.admin.pages import page_of, showing_refusals, study_page, study_view
from annotation.models import Annotator, Study
from annotation.people import erasure, identities
from annotation.protocols.questions.base import Value, in_words
from annotation.review import assessing, decisions, profiles
from annotation.review.standing import raw_assignments, with_standing
from partwise.membership import researcher, visible

ORDERS = {
    "name": "By name",
    "work": "Most work",
    "fastest": "Fastest",
    "best": "Most reliable",
    "worst": "Least reliable",
}


@study_view
@sensitive_post_parameters("who")
def annotators(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return look_up(request, study)
    state = assessing.refresh(study)
    listed, show = identities.people(study.annotators.all()), ""
    if "blocked" in request.GET:
        listed, show = listed.filter(blocked=True), "blocked"
    elif "flagged" in request.GET:
        listed, show = profiles.flagged(listed), "flagged"
    order = request.GET.get("order", "")
    if order not in ORDERS:
        order = "name"
    # Fetched apart from the rows, so that they are not sorted with all their biases.
    ordered = listed.order_by(*profiles.ORDERS[order]).prefetch_related("profile")
    page = page_of(request, ordered)
    context = {"state": state, "page": page, "show": show, "order": order, "orders": ORDERS}
    template = "annotation/admin/annotators.html"
    return study_page(request, study, template, "Annotators", "annotators", **context)


def look_up(request: HttpRequest, study: Study) -> HttpResponse:
    if found := identities.find(study, request.POST.get("who", "")):
        return redirect("study_annotator", study.slug, found.pk)
    unknown = "Nobody in this study has that ID or pseudonym. An erased ID cannot be found."
    messages.error(request, unknown)
    return redirect(request.path)


@study_view
def annotator_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    annotator = get_object_or_404(identities.people(study.annotators.all()), pk=pk)
    if request.method == "POST":
        with showing_refusals(request):
            act(request, annotator)
        return redirect(request.path)
    is_named = identities.is_named(annotator)
    theirs = raw_assignments(study).filter(annotator=annotator).select_related("round")
    context = {
        "state": assessing.refresh(study),
        "annotator": annotator,
        "is_named": is_named,
        "id_name": "name" if is_named else study.recruiter.id_name,
        "rows": with_standing(theirs)[:100],
        "elsewhere": in_other_studies(annotator, researcher(request)),
        "replies": replies_of(annotator, study),
        "entries": history.of(annotator)[:20],
    }
    template = "annotation/admin/annotator.html"
    return study_page(request, study, template, str(annotator), "annotators", **context)


def in_other_studies(annotator: Annotator, user: User) -> list[Annotator]:
    if not annotator.outside_id or not annotator.study.recruiter.has_global_ids:
        return []
    same_person = Annotator.objects.filter(outside_id=annotator.outside_id).exclude(pk=annotator.pk)
    return list(visible(same_person.select_related("study"), user, "study"))


def replies_of(annotator: Annotator, study: Study) -> list[tuple[str, str]]:
    """Each question of the questionnaire that they reached, and their reply."""
    given: dict[str, Value] = {}
    for page in annotator.questionnaires.all():
        given |= page.values
    reached = [question for question in study.protocol.questionnaire if question.key in given]
    return [(each.plain_label, in_words(given[each.key], each.option_names)) for each in reached]


def act(request: HttpRequest, annotator: Annotator) -> None:
    action, scope = request.POST.get("action"), request.POST.get("scope")
    if action in ("block", "unblock"):
        if decisions.set_blocked(annotator, action == "block", researcher(request)):
            messages.success(request, f"Annotator {annotator} is {action}ed.")
        else:
            unchanged = f"Nothing changed: annotator {annotator} was {action}ed already."
            messages.warning(request, unchanged)
    elif action == "erase" and scope in ("id", "answers") and request.POST.get("sure"):
        if erasure.erase(annotator, scope == "answers", researcher(request)):
            messages.success(request, erasure.summary(annotator, scope == "answers"))
        else:
            messages.warning(request, "Nothing changed: that was erased already.")
    else:
        unconfirmed = "Nothing was erased. Choose what to erase, and tick the box to confirm."
        messages.error(request, unconfirmed)
