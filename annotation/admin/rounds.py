from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.admin.guidance import next_step
from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import COMPLETED, Round, Study
from annotation.planning import rounds
from annotation.review import monitoring
from annotation.studies import lock
from annotation.work.seats import expire_leases
from partwise.forms.stale import refuse_if_changed
from partwise.membership import researcher

CHANGES = {"open": rounds.open_round, "pause": rounds.pause_round, "close": rounds.close_round}


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    tallies = monitoring.tallies(study.rounds.all())
    tallied = [(round, tallies[round.pk]) for round in study.rounds.order_by("number")]
    context = {
        "rows": [(round, tally, round.recruiter.with_fee(tally.seats * round.reward)) for round, tally in tallied],
        "next": next_step(study, tallied, study.assignments.filter(status__in=COMPLETED).exists()),
        "unopened": any(round.opened_at is None for round, _ in tallied),
    }
    return study_page(request, study, "annotation/admin/rounds.html", "Rounds", "rounds", **context)


def refuse_stale(request: HttpRequest, round: Round) -> None:
    """An old page's Resume must not open a round that a colleague has closed, or planned anew."""
    lock(round.study_id)
    round.refresh_from_db(fields=["status"])
    status = round.get_status_display().lower()
    refusal = f"Nothing was done: round {round.number} has changed since the page was loaded. It is now {status}."
    refuse_if_changed(request, "seen", f"{round.pk}-{round.status}", refusal)


@study_view
def round_page(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    round = get_object_or_404(study.rounds, number=number)
    if request.POST.get("change") in CHANGES:
        rounds.check_may_change(round, researcher(request))
        change = CHANGES[request.POST["change"]]
        with showing_refusals(request), transaction.atomic():
            refuse_stale(request, round)
            if change(round, researcher(request)):
                messages.success(request, rounds.last_change(round))
            else:
                messages.warning(request, f"Nothing changed: round {round.number} was {round.status} already.")
        return redirect(request.path)
    expire_leases(study.pk)
    tally, left = monitoring.tallies(Round.objects.filter(pk=round.pk))[round.pk], monitoring.dropouts(round)
    context = {
        "round": round,
        "may_change": rounds.may_change(round, researcher(request)),
        "currency": round.protocol.pay.currency,
        "tally": tally,
        "cost": round.recruiter.with_fee(tally.seats * round.reward),
        "pairs": round.paired and monitoring.complete_pairs(round),
        "timing": monitoring.timing(round),
        "ways_out": monitoring.LEFT.values(),
        "dropouts": [(place, [ways[way] for way in monitoring.LEFT], ways.total()) for place, ways in left.items()],
        "dropped": sum(ways.total() for ways in left.values()),
    }
    template = f"{round.recruiter.pages}/round.html"
    return study_page(request, study, template, f"Round {round.number}", "rounds", **context)
