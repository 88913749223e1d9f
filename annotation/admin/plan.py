import hashlib
from collections import Counter
from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list
from django.views.decorators.http import require_POST

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Study
from annotation.planning import plans
from annotation.planning.plans import Options, PlannedRound, in_words
from annotation.studies import lock
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from partwise.membership import researcher

FIELDS = {
    "capacity": ("Parts per batch", "The most that one person rates. Texts stay whole."),
    "rounds": ("Rounds", "Batches are released a round at a time."),
    "paired": ("Paired batches", "Twice the size, in a round of their own, to measure agreement."),
    "annotators": ("People per paired batch", "Each rates all of it."),
    "seed": ("Seed", "The same seed gives the same plan."),
}


class PlanForm(forms.Form):
    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial=asdict(Options(capacity=study.protocol.capacity)))
        for name, (label, hint) in FIELDS.items():
            least, most = plans.LIMITS[name]
            self.fields[name] = forms.IntegerField(label=label, help_text=hint, min_value=least, max_value=most)


@study_view
def plan(request: HttpRequest, study: Study) -> HttpResponse:
    form, context = PlanForm(study, request.POST if request.method == "POST" else None), {}
    if form.is_valid():
        options = Options(**form.cleaned_data)
        try:
            planned = plans.preview_plan(study, options)
            if request.POST.get("save") == digest(planned):
                plans.make_plan(study, options, researcher(request))
                messages.success(request, "The plan is saved. You can discard a round until it opens.")
                return redirect("study", study.slug)
            if "save" in request.POST:
                messages.warning(request, "The plan differs from the one that you previewed. Check it, then save.")
            context = summary(planned)
        except Refused as error:
            form.add_error(None, str(error))
    return study_page(request, study, "annotation/admin/plan.html", "Plan", "rounds", form=form, **context)


def digest(plan: list[PlannedRound]) -> str:
    """What is saved must be what was shown, even if the options, the texts or the pay have changed since."""
    return hashlib.sha256(repr(plans.plan_as_json(plan)).encode()).hexdigest()


def summary(plan: list[PlannedRound]) -> dict[str, Any]:
    rows = []
    for planned in plan:
        sizes = Counter(map(plans.work_of, planned.batches))
        fill = sum(size * count for size, count in sizes.items()) / (sizes.total() * planned.round.capacity)
        rows.append({"planned": planned, "round": planned.round, "sizes": sorted(sizes.items())[::-1], "fill": fill})
    return {
        "rows": rows,
        "digest": digest(plan),
        "fee": plan[0].round.recruiter.fee * 100,
        "total": {
            "texts": sum(len(batch) for planned in plan for batch in planned.batches),
            "batches": sum(len(planned.batches) for planned in plan),
            "seats": sum(planned.seats for planned in plan),
            "rewards": sum(planned.seats * planned.round.reward for planned in plan),
            "cost": sum(planned.cost for planned in plan),
        },
    }


@study_view
@require_POST
def discard(request: HttpRequest, study: Study) -> HttpResponse:
    with showing_refusals(request), transaction.atomic():
        lock(study.pk)  # What is discarded must be what was asked about.
        unopened = dict(study.rounds.filter(opened_at=None).order_by("number").values_list("pk", "number"))
        if not unopened:
            messages.warning(request, "Nothing was discarded, since there is no unopened round.")
            return redirect("study", study.slug)
        which = f"round{pluralize(len(unopened))} {get_text_list(list(map(str, unopened.values())), 'and')}"
        consequence = f"This deletes the batches of {which}. The texts stay, and can be planned again."
        question = f"Discard {in_words(len(unopened))} of {study}?"
        confirm(request, question, consequence, f"Discard {in_words(len(unopened))}", about=str(unopened))
        count = plans.discard_plan(study, researcher(request))
        messages.success(request, f"Discarded {in_words(count)}.")
    return redirect("study", study.slug)
