"""Planning new texts or more opinions: first a preview, then exactly that is saved."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list
from django.views.decorators.http import require_POST

from annotation.admin.pages import showing_refusals, study_page, study_view
from annotation.models import Round, Study
from annotation.planning import opinions, plans
from annotation.planning.planned import PlannedRound, round_as_json
from annotation.planning.plans import Options, in_words
from annotation.planning.texts import work_of
from partwise.errors import Refused
from partwise.forms.confirming import confirm
from partwise.membership import researcher
from partwise.pages import number_in

SAVED = "The plan is saved. You can discard a round until it opens."
CHANGED = "The plan differs from the one that you previewed. Check it, then save."
NUMBERS = {
    "capacity": ("Parts per batch", "The most that one person rates at a time. Texts stay whole."),
    "annotators": (
        "People per batch",
        "One if blank. With paired batches it is for those alone, and two if blank.",
    ),
    "rounds": ("Rounds", "Batches are released a round at a time."),
    "paired": ("Paired batches", "Twice the size, in a round of their own, to measure agreement."),
    "more": ("Texts", "How many get one more opinion each."),
    "seed": ("Seed", "The same seed gives the same plan."),
}


class PlanForm(forms.Form):
    numbers = ["capacity", "annotators", "rounds", "paired", "seed"]

    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data, initial=vars(Options(capacity=study.protocol.capacity)))
        for name in self.numbers:
            (label, hint), (least, most) = NUMBERS[name], plans.LIMITS[name]
            self.fields[name] = forms.IntegerField(
                label=label,
                help_text=hint,
                min_value=least,
                max_value=most,
                required=name != "annotators",
            )


class MoreForm(PlanForm):
    numbers = ["more", "capacity", "seed"]
    texts = forms.CharField(
        label="Which texts",
        help_text="An id on each line, the most wanted first. If blank, those where it helps most.",
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
        required=False,
    )

    def clean_texts(self) -> Sequence[str] | None:
        return opinions.ids_in(self.cleaned_data["texts"]) or None


class Row(NamedTuple):
    planned: PlannedRound
    # Each size of batch with its number, the largest first.
    sizes: list[tuple[int, int]]
    fill: float


class Preview(NamedTuple):
    plan: list[PlannedRound]
    rows: list[Row]
    # What is saved must be what was shown, even if the options, the texts or the pay have changed.
    digest: str
    # The texts' primary keys, for a plan of more opinions.
    chosen: str
    shortfall: str
    texts: int
    batches: int
    seats: int
    rewards: int
    cost: int
    gain: float | None
    gain_in_words: str


def preview_of(study: Study, options: Options) -> Preview:
    plan = plans.preview_plan(study, options)
    return Preview(
        plan=plan,
        rows=list(map(row_of, plan)),
        digest=digest_of(plan, options),
        chosen=" ".join(str(text.id) for text in plans.texts_of(plan)) if options.more else "",
        shortfall=plans.shortfall(plan, options),
        texts=sum(len(planned.texts) for planned in plan),
        batches=sum(len(planned.batches) for planned in plan),
        seats=sum(planned.seats for planned in plan),
        rewards=sum(planned.rewards for planned in plan),
        cost=sum(planned.cost for planned in plan),
        gain=plans.gain_of(plan),
        gain_in_words=plans.gain_in_words(plan),
    )


def digest_of(plan: Sequence[PlannedRound], options: Options) -> str:
    """Without the gain, which moves a little with every answer that arrives."""
    shown = [{**round_as_json(planned), "gain": None} for planned in plan]
    return hashlib.sha256(repr((shown, options)).encode()).hexdigest()


def row_of(planned: PlannedRound) -> Row:
    sizes = Counter(map(work_of, planned.batches))
    room = len(planned.batches) * planned.round.capacity
    return Row(planned, sorted(sizes.items(), reverse=True), work_of(planned.texts) / room)


@study_view
def plan(request: HttpRequest, study: Study, more: bool = False) -> HttpResponse:
    form_class = MoreForm if more else PlanForm
    form = form_class(study, request.POST if request.method == "POST" else None)
    preview = None
    if form.is_valid():
        options = Options(**form.cleaned_data)
        try:
            if "save" in request.POST:
                if save_as_shown(request, study, options):
                    messages.success(request, SAVED)
                    return redirect("study", study.slug)
                messages.warning(request, CHANGED)
            preview = preview_of(study, options)
        except Refused as error:
            form.add_error(None, str(error))
    context = {"form": form, "more": more, "preview": preview, "fee": study.recruiter.fee * 100}
    return study_page(request, study, "annotation/admin/plan.html", "Plan", "rounds", **context)


def save_as_shown(request: HttpRequest, study: Study, options: Options) -> bool:
    """Ranking again would take long, and give other texts while answers keep arriving."""
    chosen = set(map(number_in, request.POST.get("chosen", "").split()))
    try:
        plan = plans.preview_plan(study, options, chosen)
    except Refused:
        return False  # It may be about texts that are no longer asked for.
    if not plan or request.POST["save"] != digest_of(plan, options):
        return False
    plans.save_plan(study, plan, options, researcher(request))
    return True


@study_view
@require_POST
def discard(request: HttpRequest, study: Study) -> HttpResponse:
    ask = partial(ask_before_discarding, request, study)
    with showing_refusals(request):
        if count := plans.discard_plan(study, researcher(request), ask):
            messages.success(request, f"Discarded {in_words(count)}.")
        else:
            messages.warning(request, "Nothing was discarded, since there is no unopened round.")
    return redirect("study", study.slug)


def ask_before_discarding(request: HttpRequest, study: Study, unopened: list[Round]) -> None:
    numbers = {round.pk: round.number for round in unopened}
    listed = get_text_list([str(number) for number in numbers.values()], "and")
    confirm(
        request,
        f"Discard {in_words(len(numbers))} of {study}?",
        f"This deletes the batches of round{pluralize(len(numbers))} {listed}. "
        "The texts stay, and can be planned again.",
        f"Discard {in_words(len(numbers))}",
        about=str(numbers),
    )
