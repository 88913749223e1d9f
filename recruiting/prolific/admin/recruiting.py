"""The pages that get a round onto Prolific."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from annotation.admin.pages import page_of, showing_refusals
from annotation.models import Round
from partwise.errors import Refused
from partwise.jobs.queue import worker_is_running
from partwise.membership import researcher
from recruiting.prolific.admin.forms import CostForm, DraftForm, PlacesForm
from recruiting.prolific.admin.pages import go_to, payer_view, posted, round_page, round_view
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.following import handover, webhooks
from recruiting.prolific.models import Hook, Kind, listing_of, required_listing
from recruiting.prolific.paying import reconciling
from recruiting.prolific.study import drafts, projects, spending, terms


@round_view
def overview(request: HttpRequest, round: Round) -> HttpResponse:
    problems = reconciling.about_round(round)
    listing = listing_of(round)
    return round_page(
        request,
        round,
        "recruiting",
        "Prolific",
        terms=terms.terms_of(round, listing.places if listing else None),
        problems=problems,
        actions=page_of(request, round.actions.select_related("user").order_by("-pk"), size=20),
        maybe_created=lifecycle.may_have_happened(round, Kind.DRAFT),
        maybe_published=lifecycle.may_have_happened(round, Kind.PUBLISH),
        maybe_deleted=lifecycle.may_have_happened(round, Kind.DELETE),
        by_hand=not listing and drafts.is_run_by_hand(round),
        has_token=bool(settings.PROLIFIC_API_TOKEN),
        local=spending.server_is_local(),
        no_worker=listing and not worker_is_running(),
        hooks_possible=webhooks.possible(),
        hooked=listing and Hook.objects.filter(workspace=listing.workspace).exists(),
    )


@payer_view
def draft(request: HttpRequest, round: Round) -> HttpResponse:
    initial = {"minutes": round.minutes, "hourly_rate": f"{terms.default_rate(round):.2f}"}
    form = DraftForm(request.POST or None, initial=initial)
    with showing_refusals(request):
        drafts.check_no_study(round)
        form.offer(projects.of_account())
        if not form.is_valid() or not create_draft(request, round, form):
            return round_page(request, round, "draft", "Create a draft", form=form)
    return go_to("round", round)


def create_draft(request: HttpRequest, round: Round, form: DraftForm) -> bool:
    """A refusal goes into the form, which keeps what was typed."""
    try:
        drafts.create_draft(round, user=researcher(request), **form.cleaned_data)
    except Refused as error:
        form.add_error(None, str(error))
        return False
    messages.success(request, "The draft is on Prolific. Nothing is charged until you publish it.")
    return True


@payer_view
def publish(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        if request.method == "POST":
            spending.publish(round, user=researcher(request), **posted(request, CostForm))
            messages.success(request, f"Round {round.number} is published on Prolific.")
        elif not required_listing(round).published:
            quote = spending.publishing_quote(round)
            return round_page(request, round, "spend", "Publish", quote=quote)
    return go_to("round", round)


@payer_view
def places(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        if request.method != "POST":
            quote = spending.places_quote(round)
            return round_page(request, round, "spend", "Add places", quote=quote, adding=True)
        spending.add_places(round, user=researcher(request), **posted(request, PlacesForm))
        messages.success(request, "The places are added.")
    return go_to("round", round)


@payer_view
@require_POST
def act(request: HttpRequest, round: Round) -> HttpResponse:
    action = request.POST.get("action")
    with showing_refusals(request):
        if action == "refresh":
            message = "This is what Prolific says now."
            if unread := handover.refresh(round):
                message += f" The bonuses of {unread:,} more finishers are read in the background."
            messages.success(request, message)
        elif action == "delete":
            drafts.delete_draft(round, researcher(request))
            messages.success(request, "The draft is deleted.")
        elif action == "webhooks":
            webhooks.subscribe(round)
            messages.success(request, "Prolific now reports changes as they happen.")
    return go_to("payments" if "payments" in request.POST else "round", round)
