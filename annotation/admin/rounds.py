from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.guidance import next_step
from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import COMPLETED, Round, Study
from annotation.people import invitations
from annotation.planning import checklist, rounds
from annotation.review import monitoring
from annotation.studies import lock
from annotation.work.seats import expire_leases
from partwise.forms.stale import refuse_if_changed
from partwise.membership import researcher

CHANGES = {
    "open": rounds.open_ready_round,
    "pause": rounds.pause_round,
    "close": rounds.close_round,
}


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    tallies = monitoring.tallies(study.rounds.all())
    tallied = [(round, tallies[round.pk]) for round in study.rounds.order_by("number")]
    has_answers = study.assignments.filter(status__in=COMPLETED).exists()
    context = {
        "rows": [(round, tally, cost_of(round, tally)) for round, tally in tallied],
        "has_answers": has_answers,
        "next": next_step(study, tallied, has_answers),
        "unopened": any(round.opened_at is None for round, _ in tallied),
    }
    return study_page(request, study, "annotation/admin/rounds.html", "Rounds", "rounds", **context)


def cost_of(round: Round, tally: monitoring.Tally) -> int:
    return round.recruiter.with_fee(tally.seats * round.reward)


def refuse_stale(request: HttpRequest, round: Round) -> None:
    """An old page's Resume must not open a round that a colleague has closed, or planned anew."""
    lock(round.study_id)
    round.refresh_from_db(fields=["status"])
    status = round.get_status_display().lower()
    refusal = (
        f"Nothing was done: round {round.number} has changed since the page was loaded. "
        f"It is now {status}."
    )
    refuse_if_changed(request, "seen", f"{round.pk}-{round.status}", refusal)


def change_status(request: HttpRequest, round: Round) -> None:
    rounds.check_may_change(round, researcher(request))
    change = CHANGES[request.POST["change"]]
    with showing_refusals(request):
        if change is rounds.open_ready_round:
            rounds.check_ready(round)
        with transaction.atomic():
            refuse_stale(request, round)
            has_changed = change(round, researcher(request))
        if has_changed:
            messages.success(request, rounds.last_change(round))
        else:
            unchanged = f"Nothing changed: round {round.number} was {round.status} already."
            messages.warning(request, unchanged)


@study_view
def round_page(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    round = get_object_or_404(study.rounds, number=number)
    if request.POST.get("change") in CHANGES:
        change_status(request, round)
        return redirect(request.path)
    expire_leases(study.pk)
    tally = monitoring.tallies(Round.objects.filter(pk=round.pk))[round.pk]
    dropouts = []
    for place, ways in monitoring.dropouts(round).items():
        dropouts.append((place, [ways[way] for way in monitoring.LEFT], ways.total()))
    has_partners = round.paired or round.seats_per_batch > 1
    context = {
        "round": round,
        "may_change": rounds.may_change(round, researcher(request)),
        "may_invite": round.opened_at is None and invitations.known_people(study).exists(),
        "currency": round.protocol.pay.currency,
        "checklist": round.opened_at is None and checklist.checklist(round),
        "freezes": checklist.FREEZES,
        "tally": tally,
        "cost": cost_of(round, tally),
        "pairs": has_partners and monitoring.complete_pairs(round),
        "timing": monitoring.timing(round),
        "ways_out": monitoring.LEFT.values(),
        "dropouts": dropouts,
        "dropped": sum(total for _, _, total in dropouts),
    }
    template = f"{round.recruiter.pages}/round.html"
    return study_page(request, study, template, f"Round {round.number}", "rounds", **context)
