"""The list of assignments, and decisions on one or many."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from annotation.admin.pages import page_of, study_page, study_view
from annotation.models import COMPLETED, COUNTED, Assignment, Check, Status, Study
from annotation.review import decisions, quality
from annotation.review.monitoring import UNDECIDED
from annotation.review.standing import raw_assignments, with_standing
from partwise.errors import Refused
from partwise.forms.stale import refuse_if_changed

VIEWS = {
    "undecided": ("To review", UNDECIDED),
    "flagged": ("Flagged", Q()),
    "unusable": ("Done, not counted", Q(status=Status.FINISHED) & ~COUNTED),
    "accepted": ("Accepted", Q(review=Assignment.Review.ACCEPTED)),
    "excluded": ("Excluded", Q(review=Assignment.Review.EXCLUDED)),
    "unfinished": ("Unfinished", ~Q(status__in=COMPLETED)),
    "feedback": ("With feedback", ~Q(feedback="")),
    "all": ("All", Q()),
}
DONE = {"accept": "Accepted", "exclude": "Excluded", "undo": "Undid the decision on", "reopen": "Reopened the seat of"}


@study_view
def assignments(request: HttpRequest, study: Study) -> HttpResponse:
    rounds = list(study.rounds.exclude(opened_at=None).defer("protocol_source").order_by("number"))
    round = next((round for round in rounds if str(round.number) == request.GET.get("round")), None)
    everyone = round.assignments.all() if round else raw_assignments(study)
    if request.method == "POST":
        if "unremarkable" in request.POST:
            count = decisions.accept_unremarkable(study, round, request.user)
            if count:
                messages.success(request, f"Accepted {count:,} assignment{pluralize(count)}.")
            else:
                messages.warning(request, "Nothing changed. Nothing is waiting that can be accepted unread.")
        else:
            ids = [int(pk) for pk in request.POST.getlist("chosen") if pk.isdecimal() and len(pk) < 19]
            decide(request, list(everyone.filter(pk__in=ids).order_by("pk")))
        return redirect(request.get_full_path())
    show = request.GET.get("show", "")
    show = show if show in VIEWS else "undecided"
    flags = quality.flags(everyone)
    counts = everyone.aggregate(**{f"n_{name}": Count("pk", filter=rule or None) for name, (_, rule) in VIEWS.items()})
    counts["n_flagged"] = len(flags)
    listed = everyone.filter(VIEWS[show][1]).order_by("pk").values_list("pk", flat=True)
    page = page_of(request, sorted(flags) if show == "flagged" else listed, count=counts[f"n_{show}"])
    context = {
        "rounds": rounds,
        "round": round,
        "show": show,
        "views": [(name, label, counts[f"n_{name}"]) for name, (label, _) in VIEWS.items()],
        "page": page,
        "rows": described(study, Assignment.objects.filter(pk__in=list(page)), flags),
    }
    return study_page(request, study, "annotation/admin/review.html", "Review", "review", **context)


def described(study: Study, assignments: QuerySet[Assignment], flags: dict[int, list[quality.Flag]]) -> list[Any]:
    """The assignments, each with what the review pages show about it."""
    loaded = assignments.select_related("annotator", "round", "batch").defer("round__protocol_source", "memory")
    rows = list(with_standing(loaded).order_by("pk"))
    # An imported assignment has no limit to its size.
    confidences = quality.confidences([row for row in rows if row.round])
    agreements = quality.agreements(rows, study.protocol.questions)
    graded = Check.objects.filter(assignment__in=rows, passed__isnull=False)
    results = Counter(graded.values_list("assignment", "kind", "passed"))
    for row in rows:
        row.flags, row.confidence, row.agreement = flags.get(row.pk), confidences.get(row.pk), agreements.get(row.pk)
        row.seen = state_of(row)
        scores = {kind: (results[row.pk, kind, True], results[row.pk, kind, False]) for kind in Check.Kind.values}
        row.scores = {kind: f"{right} of {right + wrong}" for kind, (right, wrong) in scores.items() if right + wrong}
    return rows


def decide(request: HttpRequest, chosen: Sequence[Assignment]) -> bool:
    """Carry out the posted decision wherever it applies, and say what happened. Returns whether all went as asked."""
    rules: dict[str, Callable[[Assignment, Any], decisions.Decision]] = {
        "accept": decisions.accept,
        "exclude": lambda assignment, user: decisions.exclude(assignment, request.POST.get("reason", ""), user),
        "undo": decisions.undo,
        "reopen": decisions.reopen_seat,
    }
    decision, outcomes, refusals = request.POST.get("decision", ""), [], []
    if decision not in rules or not chosen:
        messages.error(request, "Tick at least one assignment, then choose what to do.")
        return False
    with transaction.atomic():
        for assignment in chosen:
            try:
                refuse_stale(request, assignment)
                outcomes.append(rules[decision](assignment, request.user))
            except Refused as error:
                refusals.append(str(error))
    # These need the researcher's attention: nothing happened, or the work still does not count.
    is_meant_to_count = decision in ("accept", "undo")
    surprises = [each for each in outcomes if not each.changed or (is_meant_to_count and not each.counts)]
    changed = [each for each in outcomes if each.changed]
    if len(chosen) == 1 and changed and not surprises:
        messages.success(request, changed[0].message)
    elif len(chosen) > 1 and changed:
        messages.success(request, f"{DONE[decision]} {len(changed)} of {len(chosen)} assignments.")
    if surprises:
        messages.warning(request, the_first_few([each.message for each in surprises]))
    if refusals:
        messages.error(request, the_first_few(list(dict.fromkeys(refusals))))
    return not surprises and not refusals


def state_of(assignment: Assignment) -> str:
    return f"{assignment.status}-{assignment.review}-{assignment.held_back}"


def refuse_stale(request: HttpRequest, assignment: Assignment) -> None:
    """An old page's Accept must not undo a colleague's exclusion, or overrule a return that it did not show."""
    with decisions.deciding(assignment):
        refusal = f"{assignment} has changed since the page was loaded, so it was left as it is. Look at it again."
        refuse_if_changed(request, f"seen-{assignment.pk}", state_of(assignment), refusal)


def the_first_few(sentences: Sequence[str]) -> str:
    more = f" The same goes for {len(sentences) - 3} more." if len(sentences) > 3 else ""
    return " ".join(sentences[:3]) + more
