"""The list of assignments to review."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from annotation.admin.deciding import decide, state_of
from annotation.admin.pages import page_of, showing_refusals, study_page, study_view
from annotation.models import COMPLETED, COUNTED, Assignment, Check, Round, Status, Study
from annotation.review import assessing, decisions, profiles, quality
from annotation.review.monitoring import UNDECIDED
from annotation.review.standing import raw_assignments, with_standing
from partwise.membership import researcher
from partwise.pages import number_in


class View(NamedTuple):
    label: str
    rule: Q


VIEWS = {
    "undecided": View("To review", UNDECIDED),
    # Flags are worked out in Python, so no rule can choose these.
    "flagged": View("Flagged", Q()),
    "unusable": View("Done, not counted", Q(status=Status.FINISHED) & ~COUNTED),
    "accepted": View("Accepted", Q(review=Assignment.Review.ACCEPTED)),
    "excluded": View("Excluded", Q(review=Assignment.Review.EXCLUDED)),
    "unfinished": View("Unfinished", ~Q(status__in=COMPLETED)),
    "feedback": View("With feedback", ~Q(feedback="")),
    "all": View("All", Q()),
}


class Reviewed(NamedTuple):
    """An assignment, with what the review pages show about it."""

    # It has a `standing`.
    assignment: Assignment
    flags: list[quality.Flag]
    confidence: float | None
    agreement: quality.Agreement | None
    # Such as "1 of 2", by kind of check.
    scores: dict[str, str]

    @property
    def seen(self) -> str:
        return state_of(self.assignment)


@study_view
def assignments(request: HttpRequest, study: Study) -> HttpResponse:
    opened = study.rounds.exclude(opened_at=None).defer("protocol_source").order_by("number")
    rounds = {round.number: round for round in opened}
    round = rounds.get(number_in(request.GET.get("round")))
    everyone = round.assignments.all() if round else raw_assignments(study)
    if request.method == "POST":
        if "unremarkable" in request.POST:
            with showing_refusals(request):
                accept_unremarkable(request, study, round)
        else:
            ids = [number_in(pk) for pk in request.POST.getlist("chosen")]
            decide(request, list(everyone.filter(pk__in=ids).order_by("pk")))
        return redirect(request.get_full_path())

    show = request.GET.get("show", "")
    if show not in VIEWS:
        show = "undecided"
    state = assessing.refresh(study)
    flags = profiles.flags(everyone)
    counts = counts_by_view(everyone) | {"flagged": len(flags)}
    listed = everyone.filter(VIEWS[show].rule).order_by("pk").values_list("pk", flat=True)
    page = page_of(request, sorted(flags) if show == "flagged" else listed, count=counts[show])
    context = {
        "rounds": list(rounds.values()),
        "round": round,
        "state": state,
        "show": show,
        "views": [(name, view.label, counts[name]) for name, view in VIEWS.items()],
        "page": page,
        "rows": described(study, Assignment.objects.filter(pk__in=list(page)), flags),
    }
    return study_page(request, study, "annotation/admin/review.html", "Review", "review", **context)


def accept_unremarkable(request: HttpRequest, study: Study, round: Round | None) -> None:
    if count := decisions.accept_unremarkable(study, round, researcher(request)):
        messages.success(request, f"Accepted {count:,} assignment{pluralize(count)}.")
    else:
        cause = "Nothing is waiting that can be accepted unread."
        messages.warning(request, f"Nothing changed. {cause}")


def counts_by_view(assignments: QuerySet[Assignment]) -> dict[str, int]:
    # An aggregate cannot have the name of a field, as "feedback" would.
    wanted = {f"n_{name}": Count("pk", filter=view.rule or None) for name, view in VIEWS.items()}
    counts = assignments.aggregate(**wanted)
    return {name: counts[f"n_{name}"] for name in VIEWS}


def described(
    study: Study, assignments: QuerySet[Assignment], flags: Mapping[int, list[quality.Flag]]
) -> list[Reviewed]:
    loaded = assignments.select_related("annotator", "round", "batch")
    rows = list(with_standing(loaded.defer("round__protocol_source", "memory")).order_by("pk"))
    # An imported assignment has no limit to its size.
    confidences = quality.confidences([row for row in rows if row.round])
    agreements = quality.agreements(rows, study.protocol.questions)
    graded = Check.objects.filter(assignment__in=rows, passed__isnull=False)
    results = Counter(graded.values_list("assignment", "kind", "passed"))
    return [
        Reviewed(
            assignment=row,
            flags=flags.get(row.pk, []),
            confidence=confidences.get(row.pk),
            agreement=agreements.get(row.pk),
            scores=scores_of(row, results),
        )
        for row in rows
    ]


def scores_of(
    assignment: Assignment, results: Counter[tuple[int, str, bool | None]]
) -> dict[str, str]:
    scores = {}
    for kind in Check.Kind.values:
        right = results[assignment.pk, kind, True]
        if asked := right + results[assignment.pk, kind, False]:
            scores[kind] = f"{right} of {asked}"
    return scores
