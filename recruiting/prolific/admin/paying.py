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
from recruiting.prolific.admin.forms import ApprovalForm, BonusForm, CostForm, ExportForm, MessageForm, RulingForm
from recruiting.prolific.admin.pages import go_to, payer_view, posted, round_page
from recruiting.prolific.following import handover
from recruiting.prolific.models import Payout, listing_of
from recruiting.prolific.paying import bonuses, decisions, ledger, payouts, reconciling
from recruiting.prolific.readings import importing


@payer_view
def payments(request: HttpRequest, round: Round) -> HttpResponse:
    people, wanted = ledger.entries(round), request.GET.get("standing", "")
    counts = Counter(entry.standing for entry in people)
    payable = [entry for entry in people if entry.standing == "payable"]
    shown = [entry for entry in people if entry.standing == wanted] if wanted in counts else people
    return round_page(
        request,
        round,
        "payments",
        "Payments",
        counts=dict(counts),
        standings=[(key, words, counts[key]) for key, words in ledger.STANDINGS.items() if counts[key]],
        wanted=wanted if wanted in counts else "",
        people=page_of(request, shown),
        disagreements=page_of(request, reconciling.disagreements(round, people), parameter="disagreements"),
        not_compared=sum(not entry.status and not entry.erased for entry in people),
        payable=len(payable),
        payable_sum=len(payable) * round.reward,
        payable_submissions=",".join(str(entry.submission.pk) for entry in payable if entry.submission),
        approval_list=ledger.approval_list(people),
        late=bonuses.late_rewards(round, people),
        top_up=bonuses.top_up(round, people),
        timing=ledger.timing(round, people),
        payouts=round.payouts.select_related("action").order_by("-pk"),
        bonus_form=BonusForm(),
        export_form=ExportForm(),
        no_worker=listing_of(round) and not worker_is_running(),
    )


@payer_view
@require_POST
def approve(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        if handover.approve(round, user=request.user, **posted(request, ApprovalForm)):
            messages.success(request, "The approval is queued. Each person shows as paid once Prolific confirms it.")
        else:
            messages.info(request, "Nobody was left to approve.")
    return go_to("payments", round)


@payer_view
@require_POST
def owed(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        given = posted(request, RulingForm)
        decisions.set_owed(round, user=request.user, **given)
        outcomes = {True: "is owed the reward", False: "is not owed the reward", None: "has no decision on its reward"}
        outcome = outcomes[given["owed"]]
        messages.success(request, f"Assignment {given['assignment']} {outcome}. Its answers count as they did.")
    return go_to("payments", round)


@payer_view
@require_POST
def import_export(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        imported = importing.import_upload(round, posted(request, ExportForm)["file"])
        messages.success(request, f"Read {imported.rows:,} submissions, of which {imported.changed:,} changed.")
        if imported.older:
            messages.warning(
                request,
                f"Statuses that are behind those known already were left out: {imported.older:,}. "
                "Is this an older export?",
            )
    return go_to("payments", round)


@payer_view
def submission(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    try:
        entry = decisions.entry_for(round, pk)
    except Refused:
        raise Http404 from None
    action = request.POST.get("action")
    with showing_refusals(request):
        if action == "return":
            decisions.request_return(round, pk, posted(request, MessageForm)["message"], request.user)
            messages.success(request, "Prolific has asked them to return the submission.")
            return go_to("payments", round)
        if action == "reject":
            decisions.reject(round, pk, user=request.user, **posted(request, MessageForm))
            messages.success(request, "The submission is rejected.")
            return go_to("payments", round)
    if action:
        entry = decisions.entry_for(round, pk)
    typed = {action: request.POST.get("message", "")}
    return round_page(request, round, "submission", f"Submission {pk}", entry=entry, typed=typed)


@payer_view
@require_POST
def prepare(request: HttpRequest, round: Round) -> HttpResponse:
    with showing_refusals(request):
        given = posted(request, BonusForm)
        amount = None if given["amount"] is None else int(given["amount"] * 100)
        proposal = bonuses.propose(round, given["purpose"], amount, given["assignments"])
        prepared = payouts.prepare(round, proposal)
        if left_out := payouts.count_left_out(proposal, prepared):
            messages.warning(
                request,
                f"This payout leaves out {left_out:,} {pluralize(left_out, 'person,people')}: it holds up to "
                f"{payouts.MOST_LINES}, and only those whom Prolific knows. "
                f"Prepare “{prepared.purpose}” again for the rest.",
            )
        return go_to("payout", round, prepared.pk)
    return go_to("payments", round)


@payer_view
def payout(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    found, action = get_object_or_404(round.payouts, pk=pk), request.POST.get("action")
    if request.method == "POST":
        with showing_refusals(request):
            if action == "confirm":
                handover.confirm_payout(found, user=request.user, **posted(request, CostForm))
            elif action == "cancel":
                payouts.cancel(found, request.user)
            elif action in ("paid", "unpaid"):
                payouts.settle(found, action == "paid", request.user)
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
        overdue=payouts.overdue(found),
        no_worker=found.state == Payout.State.CONFIRMED and not worker_is_running(),
    )
