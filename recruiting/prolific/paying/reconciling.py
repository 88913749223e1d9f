"""Every disagreement between our records and Prolific's, with what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from annotation.models import Round, Status
from annotation.planning import pay
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.models import REWARD, UNDER_WAY, Action, Kind, Listing, Payout, State, listing_of
from recruiting.prolific.paying.ledger import Entry
from recruiting.prolific.study import places, steering

KNOWN = (*records.WORKING, *records.ENDED, records.NOT_FOUND, "")
AUTOMATIC_APPROVAL = "Prolific approves it by itself 21 days after it was submitted."
DECISIONS: dict[str, str] = {Kind.APPROVE: "approval", Kind.REJECT: "rejection", Kind.RETURN: "request for a return"}


class Disagreement(NamedTuple):
    kind: str
    finding: str
    advice: str
    entry: Entry | None = None


def disagreements(round: Round, people: list[Entry]) -> list[Disagreement]:
    found = about_round(round)
    for entry in people:
        if not entry.erased:
            for check in CHECKS:
                found += [each._replace(entry=entry) for each in check(entry)]
    return found


def about_round(round: Round) -> list[Disagreement]:
    lifecycle.lapse(round)
    found = list(about_actions(round))
    if listing := listing_of(round):
        found += about_study(listing) if listing.published else about_draft(listing)
    return found


def about_actions(round: Round) -> Iterator[Disagreement]:
    unanswered = round.actions.filter(state__in=UNDER_WAY, submission=None).order_by("pk")
    for action in unanswered.exclude(state=State.SENT, answer=Action.Answer.ACCEPTED):
        if action.kind == Kind.BONUS:
            yield Disagreement("payout_in_doubt", action.words, "It is never sent again. Open the payout to settle it.")
        else:
            yield Disagreement("action_in_doubt", action.words, "Partwise keeps looking. Refresh to look now.")


def about_draft(listing: Listing) -> Iterator[Disagreement]:
    round = listing.round
    if lifecycle.may_have_happened(round, Kind.PUBLISH):
        return
    if round.status == Round.Status.OPEN:
        advice = "Publish the draft. If you run the study by hand, delete the draft: it turns your participants away."
        yield Disagreement("not_published", "The round is open, and its study on Prolific is a draft.", advice)
    free = places.free_seats(round)
    if listing.places != free:
        finding = f"The draft has {listing.places} place{pluralize(listing.places)}, for {free} free "
        finding += f"seat{pluralize(free)}."
        yield Disagreement("draft_places", finding, f"Publish it from here, which sets them to {free}.")


def about_study(listing: Listing) -> Iterator[Disagreement]:
    if listing.round.status == Round.Status.DRAFT:
        finding = "The study is published on Prolific, but the round is not open, so Partwise keeps the study paused."
        yield Disagreement("round_not_open", finding, "Open the round, or stop the study on Prolific.")
    if missing := places.missing(listing):
        finding = f"Prolific sends nobody for some of the free seats, until it has {missing} more "
        finding += f"place{pluralize(missing)}."
        yield Disagreement("places_missing", finding, "Add places from the round's page.")
    if spare := places.spare(listing):
        finding = f"Prolific has {spare} more open place{pluralize(spare)} than the round has free seats."
        advice = (
            "Places cannot be taken away, so Partwise pauses the study whenever no seat is free. "
            "Someone may still come too late for a seat."
        )
        yield Disagreement("places_spare", finding, advice)
    recruiting = steering.wanted_state(listing) == "ACTIVE"
    if listing.status == ("PAUSED" if recruiting else "ACTIVE"):
        here = "has seats to fill" if recruiting else "takes nobody new"
        finding = f"The round {here}, and the study was {listing.status.lower()} on Prolific when it was last read."
        yield Disagreement("study_state", finding, "If this lasts, change the study on Prolific.")


def about_status(entry: Entry) -> Iterator[Disagreement]:
    status, ours = entry.status, entry.assignment
    if status == records.NOT_FOUND:
        finding = "Worked here, and Prolific has no such submission."
        yield Disagreement("unknown_to_prolific", finding, "The seat was freed, and the assignment excluded.")
    elif not status and entry.expected:
        advice = "Refresh, or import a newer export. If this stays, exclude the assignment."
        yield Disagreement("unknown_to_prolific", "Worked here, and is not in Prolific's records.", advice)
    elif status not in KNOWN:
        yield Disagreement("unknown_status", f"Prolific reports the status {status}.", "Look at it on Prolific.")
    elif status in records.WORKING and ours and ours.status != Status.ACTIVE:
        advice = "Wait: they will submit, return it or time out."
        yield Disagreement("still_active", f"Is {ours.status_words.lower()} here, and active there.", advice)
    elif status == records.AWAITING and not entry.completed:
        yield Disagreement("submitted_unfinished", "Submitted on Prolific without finishing here.", to_return(entry))
    elif status in records.PAID and not entry.completed:
        yield Disagreement("paid_unfinished", "Was paid on Prolific without finishing here.", "Nothing can be done.")


def to_return(entry: Entry) -> str:
    step = "Wait for the return." if entry.asked_to_return else "Ask for a return."
    return f"{step} Otherwise {AUTOMATIC_APPROVAL}"


def about_finisher(entry: Entry) -> Iterator[Disagreement]:
    status, ours, theirs = entry.status, entry.assignment, entry.submission
    if not (entry.completed and ours and theirs):
        return
    if status == records.AWAITING and theirs.outcome != "done":
        finding = f"Finished here, and reached Prolific with {'a wrong' if theirs.outcome else 'no'} code."
        yield Disagreement("no_code", finding, "The code does not matter: treat them as any other finisher.")
    if entry.standing == "late":
        finding = f"Finished here, and {status.lower()} on Prolific."
        yield Disagreement("late_finisher", finding, "Pay the reward as a bonus.")
    if ours.status != Status.FINISHED or ours.review:
        return
    if ours.held_back:
        finding = "Finished here and returned on Prolific, so the answers are held back."
        advice = "In review, exclude them if the person withdrew or the work is unusable. Otherwise accept them."
        yield Disagreement("held_back", finding, advice)
    elif not ours.failed_checks and entry.standing in ("rejected", "not_owed"):
        advice = "In review, exclude them if the work is unusable. Otherwise accept them."
        yield Disagreement("counted_unpaid", "Is not paid, and the answers count here.", advice)


def about_decision(entry: Entry) -> Iterator[Disagreement]:
    last = entry.decision
    if last is None:
        return
    if entry.standing == "refused":
        yield Disagreement("approval_refused", last.note, "They are not paid. Approve again, here or on Prolific.")
    elif entry.deciding and entry.standing == "in_doubt":
        finding = f"It is not known whether Prolific took the {DECISIONS[last.kind]}. {last.note}".strip()
        again = "Partwise sends it again" if last.kind == Kind.APPROVE else "You can send it again"
        yield Disagreement("decision_in_doubt", finding, f"Refresh. {again} while Prolific does not show it.")


def may_have_had_reward(entry: Entry) -> bool:
    """By a bonus that Partwise does not know as the reward, while they could not be approved."""
    has_left = entry.submission is not None and entry.submission.has_left
    return has_left and (entry.has_foreign_reward or entry.has_own_reward)


def about_money(entry: Entry) -> Iterator[Disagreement]:
    bonus = entry.bonus_standing(REWARD)
    if entry.may_be_paid_twice and entry.deciding != Kind.APPROVE:
        has = "Has" if bonus == "paid" else "May have"
        finding = f"{has} the reward as a bonus, and now awaits review on Prolific. An approval would pay it twice."
        yield Disagreement("may_be_paid_twice", finding, to_return(entry))
    elif bonus in ("prepared", "paying") and not entry.has_gone:
        finding = f"Is in a payout of rewards, and is now {entry.status.lower()} on Prolific."
        yield Disagreement("stale_payout", finding, "Cancel the payout if you still can.")
    elif entry.status in records.PAID and (bonus or may_have_had_reward(entry)):
        has = "Has" if bonus == "paid" else "May have"
        finding = f"{has} the reward as a bonus, and is {entry.status.lower()} on Prolific as well."
        yield Disagreement("paid_twice", finding, "Prolific takes back neither. Ask its support.")
    if entry.foreign_bonuses:
        amount = pay.money(entry.foreign_bonuses, entry.round.protocol.pay.currency)
        finding = f"Has {amount} in bonuses that Partwise did not send."
        yield Disagreement("foreign_bonus", finding, "Allow for it before you pay another.")
    for payment in entry.payments:
        payout = payment.payout
        if payout and payout.state == Payout.State.PAID and not (payout.by_hand or payment.arrived):
            finding = f"Payout {payout.pk} is recorded as paid, and Prolific does not show their bonus from it."
            yield Disagreement("bonus_not_shown", finding, "Refresh. If this stays, check Prolific's transactions.")


CHECKS = (about_status, about_finisher, about_decision, about_money)
