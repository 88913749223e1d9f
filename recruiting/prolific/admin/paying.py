"""The pages that show Prolific IDs: who is owed what, the decisions on them, and bonuses."""

from collections import Counter

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotation.admin.pages import page_of, showing_refusals
from annotation.models import Round
from partwise.errors import Refused
from partwise.jobs.queue import worker_is_running
from partwise.membership import researcher
from recruiting.prolific.admin import forms
from recruiting.prolific.admin.pages import go_to, payer_view, posted, round_page
from recruiting.prolific.following import handover
from recruiting.prolific.models import Payout, listing_of
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts, reconciling, settling
from recruiting.prolific.paying.entry import Standing
from recruiting.prolific.readings import importing

RULINGS = {
    True: "is owed the reward",
    False: "is not owed the reward",
    None: "has no decision on its reward",
}


@payer_view
def payments(request: HttpRequest, round: Round) -> HttpResponse:
    people = ledger.entries(round)
    counts = Counter(entry.standing.value for entry in people)
    wanted = request.GET.get("standing", "")
    if wanted not in counts:
        wanted = ""
    payable = ledger.with_standing(people, Standing.PAYABLE)
    to_approve = [str(entry.submission.pk) for entry in payable if entry.submission]
    not_compared = [entry for entry in people if not entry.status and not entry.erased]
    disagreements = reconciling.disagreements(round, people)
    return round_page(
        request,
        round,
        "payments",
        "Payments",
        counts=dict(counts),
        standings=[(key, words, counts[key]) for key, words in Standing.choices if key in counts],
        wanted=wanted,
        people=page_of(request, ledger.with_standing(people, wanted) if wanted else people),
        disagreements=page_of(request, disagreements, parameter="disagreements"),
        not_compared=len(not_compared),
        payable=len(payable),
        payable_sum=len(payable) * round.reward,
        payable_submissions=",".join(to_approve),
        approval_list=ledger.approval_list(payable),
        late=bonuses.late_rewards(round, people),
        top_up=bonuses.top_up(round, people),
        timing=ledger.timing(round, people),
        payouts=round.payouts.select_related("action").order_by("-pk"),
        bonus_form=forms.BonusForm(),
        export_form=forms.ExportForm(),
        no_worker=listing_of(round) and not worker_is_running(),
    )


@payer_view
@require_POST
def approve(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        given = posted(request, forms.ApprovalForm)
        if handover.approve(round, user=researcher(request), **given):
            message = "The approval is queued. Each person shows as paid once Prolific confirms it."
            messages.success(request, message)
        else:
            messages.info(request, "Nobody was left to approve.")
    return go_to("payments", round)


@payer_view
@require_POST
def owed(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        given = posted(request, forms.RulingForm)
        decisions.set_owed(round, user=researcher(request), **given)
        number, ruling = given["assignment"], RULINGS[given["owed"]]
        messages.success(request, f"Assignment {number} {ruling}. Its answers count as they did.")
    return go_to("payments", round)


@payer_view
@require_POST
def import_export(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        imported = importing.import_upload(round, posted(request, forms.ExportForm)["file"])
        message = f"Read {imported.rows:,} submissions, of which {imported.changed:,} changed."
        messages.success(request, message)
        if imported.older:
            messages.warning(
                request,
                f"Statuses that are behind those known already were left out: {imported.older:,}. "
                "Is this an older export?",
            )
    return go_to("payments", round)


@payer_view
def submission(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    get_object_or_404(round.submissions, pk=pk)
    action = request.POST.get("action")
    if action in ("return", "reject"):
        with showing_refusals(request):
            decide(request, round, pk, action)
            return go_to("payments", round)
    try:
        entry = ledger.entry_for(round, pk)
    except Refused:
        raise Http404 from None
    # After a refusal, the message goes back into the box that it came from.
    typed = {action: request.POST.get("message", "")}
    return round_page(request, round, "submission", f"Submission {pk}", entry=entry, typed=typed)


def decide(request: HttpRequest, round: Round, submission: int, action: str) -> None:
    given = posted(request, forms.MessageForm)
    if action == "return":
        decisions.request_return(round, submission, given["message"], researcher(request))
        messages.success(request, "Prolific has asked them to return the submission.")
    else:
        decisions.reject(round, submission, user=researcher(request), **given)
        messages.success(request, "The submission is rejected.")


@payer_view
@require_POST
def prepare(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        proposal = bonuses.propose(round, **posted(request, forms.BonusForm))
        prepared = payouts.prepare(round, proposal)
        if left_out := payouts.count_left_out(proposal, prepared):
            messages.warning(
                request,
                f"This payout leaves out {left_out:,} {pluralize(left_out, 'person,people')}: "
                f"it holds up to {payouts.MOST_LINES}, and only those whom Prolific knows. "
                f"Prepare “{prepared.purpose}” again for the rest.",
            )
        return go_to("payout", round, prepared.pk)
    return go_to("payments", round)


@payer_view
def payout(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    found = get_object_or_404(round.payouts, pk=pk)
    if request.method == "POST":
        with showing_refusals(request):
            change_payout(request, found)
        return go_to("payout", round, pk)
    lines = payouts.lines_of(found)
    found.refresh_from_db()  # Reading the ledger may have moved it on.
    return round_page(
        request,
        round,
        "payout",
        f"Payout {pk}",
        payout=found,
        lines=lines,
        to_paste=payouts.list_to_paste(lines),
        objection=payouts.objection(lines) if found.state == Payout.State.PREPARED else "",
        overdue=settling.overdue(found),
        no_worker=found.state == Payout.State.CONFIRMED and not worker_is_running(),
    )


def change_payout(request: HttpRequest, payout: Payout) -> None:
    action, user = request.POST.get("action"), researcher(request)
    if action == "confirm":
        handover.confirm_payout(payout, posted(request, forms.CostForm)["cost"], user)
    elif action == "cancel":
        payouts.cancel(payout, user)
    elif action in ("paid", "unpaid"):  # Both ask first: see settings.ASK_FIRST.
        settling.settle(payout, action == "paid", user)
