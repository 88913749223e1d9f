"""The buttons under one assignment or many: carrying out a decision, and saying what came of it."""

from collections.abc import Sequence

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest

from annotation.models import Assignment
from annotation.review import decisions
from annotation.review.decisions import Decision
from partwise.errors import Refused
from partwise.forms.stale import refuse_if_changed
from partwise.membership import researcher

# Each button, and what it has done.
DONE = {
    "accept": "Accepted",
    "exclude": "Excluded",
    "undo": "Undid the decision on",
    "reopen": "Reopened the seat of",
}
SENTENCES_SHOWN = 3


def decide(request: HttpRequest, chosen: Sequence[Assignment]) -> bool:
    """Carry out the posted decision wherever it applies. Returns whether all went as asked."""
    button = request.POST.get("decision", "")
    if button not in DONE or not chosen:
        messages.error(request, "Tick at least one assignment, then choose what to do.")
        return False
    outcomes, refusals = [], []
    # The study stays locked from the first look to the last decision.
    with transaction.atomic():
        for assignment in chosen:
            try:
                refuse_stale(request, assignment)
                outcomes.append(carry_out(request, button, assignment))
            except Refused as error:
                refusals.append(str(error))

    changed = [outcome for outcome in outcomes if outcome.changed]
    surprises = [outcome.message for outcome in outcomes if is_surprising(button, outcome)]
    if changed and len(chosen) > 1:
        messages.success(request, f"{DONE[button]} {len(changed)} of {len(chosen)} assignments.")
    elif changed and not surprises:
        messages.success(request, changed[0].message)
    if surprises:
        messages.warning(request, the_first_few(surprises))
    if refusals:
        messages.error(request, the_first_few(list(dict.fromkeys(refusals))))
    return not surprises and not refusals


def carry_out(request: HttpRequest, button: str, assignment: Assignment) -> Decision:
    user = researcher(request)
    if button == "exclude":
        return decisions.exclude(assignment, request.POST.get("reason", ""), user)
    rules = {"accept": decisions.accept, "undo": decisions.undo, "reopen": decisions.reopen_seat}
    return rules[button](assignment, user)


def is_surprising(button: str, outcome: Decision) -> bool:
    """Whether nothing happened, or work that was meant to count still does not."""
    is_meant_to_count = button in ("accept", "undo")
    return not outcome.changed or (is_meant_to_count and not outcome.counts)


def state_of(assignment: Assignment) -> str:
    return f"{assignment.status}-{assignment.review}-{assignment.held_back}"


def refuse_stale(request: HttpRequest, assignment: Assignment) -> None:
    """An old page's Accept must not undo an exclusion, or overrule a return unseen."""
    refusal = (
        f"{assignment} has changed since the page was loaded, so it was left as it is. "
        "Look at it again."
    )
    with decisions.deciding(assignment):
        refuse_if_changed(request, f"seen-{assignment.pk}", state_of(assignment), refusal)


def the_first_few(sentences: Sequence[str]) -> str:
    shown = " ".join(sentences[:SENTENCES_SHOWN])
    if others := sentences[SENTENCES_SHOWN:]:
        return f"{shown} The same goes for {len(others)} more."
    return shown
