"""Every disagreement between our records and Prolific's, with what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from annotation.models import Round, Status
from annotation.planning import pay
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.models import (
    REWARD,
    UNDER_WAY,
    Action,
    Kind,
    Listing,
    Payout,
    State,
    listing_of,
)
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.study import places, steering

KNOWN = (*records.WORKING, *records.ENDED, records.NOT_FOUND, "")
AUTOMATIC_APPROVAL = "Prolific approves it by itself 21 days after it was submitted."
DECISIONS: dict[str, str] = {
    Kind.APPROVE: "approval",
    Kind.REJECT: "rejection",
    Kind.RETURN: "request for a return",
}


class Disagreement(NamedTuple):
    kind: str
    finding: str
    advice: str
    # None if it is about the round.
    entry: Entry | None = None


def disagreements(round: Round, people: list[Entry]) -> list[Disagreement]:
    found = about_round(round)
    for entry in people:
        if not entry.erased:
            found += [each._replace(entry=entry) for each in about_person(entry)]
    return found


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{pluralize(number)}"


# The round


def about_round(round: Round) -> list[Disagreement]:
    lifecycle.lapse(round)
    found = list(about_actions(round))
    if listing := listing_of(round):
        found += about_study(listing) if listing.published else about_draft(listing)
    return found


def about_actions(round: Round) -> Iterator[Disagreement]:
    under_way = round.actions.filter(state__in=UNDER_WAY, submission=None).order_by("pk")
    for action in under_way.exclude(state=State.SENT, answer=Action.Answer.ACCEPTED):
        if action.kind == Kind.BONUS:
            advice = "It is never sent again. Open the payout to settle it."
            yield Disagreement("payout_in_doubt", action.words, advice)
        else:
            advice = "Partwise keeps looking. Refresh to look now."
            yield Disagreement("action_in_doubt", action.words, advice)


def about_draft(listing: Listing) -> Iterator[Disagreement]:
    round = listing.round
    if lifecycle.may_have_happened(round, Kind.PUBLISH):
        return  # It may no longer be one.
    if round.status == Round.Status.OPEN:
        yield Disagreement(
            "not_published",
            "The round is open, and its study on Prolific is a draft.",
            "Publish the draft. If you run the study by hand, delete the draft: "
            "it turns your participants away.",
        )
    free = places.free_seats(round)
    if listing.places != free:
        yield Disagreement(
            "draft_places",
            f"The draft has {counted(listing.places, 'place')}, for {counted(free, 'free seat')}.",
            f"Publish it from here, which sets them to {free}.",
        )


def about_study(listing: Listing) -> Iterator[Disagreement]:
    if listing.round.status == Round.Status.DRAFT:
        yield Disagreement(
            "round_not_open",
            "The study is published on Prolific, but the round is not open, "
            "so Partwise keeps the study paused.",
            "Open the round, or stop the study on Prolific.",
        )
    if missing := places.missing(listing):
        yield Disagreement(
            "places_missing",
            "Prolific sends nobody for some of the free seats, "
            f"until it has {counted(missing, 'more place')}.",
            "Add places from the round's page.",
        )
    if spare := places.spare(listing):
        yield Disagreement(
            "places_spare",
            f"Prolific has {counted(spare, 'more open place')} than the round has free seats.",
            "Places cannot be taken away, so Partwise pauses the study whenever no seat is free. "
            "Someone may still come too late for a seat.",
        )
    if steering.wanted_state(listing) == "ACTIVE":
        here, wrong_status = "has seats to fill", "PAUSED"
    else:
        here, wrong_status = "takes nobody new", "ACTIVE"
    if listing.status == wrong_status:
        yield Disagreement(
            "study_state",
            f"The round {here}, and the study was {listing.status.lower()} on Prolific "
            "when it was last read.",
            "If this lasts, change the study on Prolific.",
        )


# One person


def about_person(entry: Entry) -> Iterator[Disagreement]:
    yield from about_status(entry)
    yield from about_finisher(entry)
    yield from about_decision(entry)
    yield from about_reward(entry)
    yield from about_bonuses(entry)


def about_status(entry: Entry) -> Iterator[Disagreement]:
    status, ours = entry.status, entry.assignment
    if status == records.NOT_FOUND:
        yield Disagreement(
            "unknown_to_prolific",
            "Worked here, and Prolific has no such submission.",
            "The seat was freed, and the assignment excluded.",
        )
    elif not status and entry.expected:
        yield Disagreement(
            "unknown_to_prolific",
            "Worked here, and is not in Prolific's records.",
            "Refresh, or import a newer export. If this stays, exclude the assignment.",
        )
    elif status not in KNOWN:
        finding = f"Prolific reports the status {status}."
        yield Disagreement("unknown_status", finding, "Look at it on Prolific.")
    elif status in records.WORKING and ours and ours.status != Status.ACTIVE:
        finding = f"Is {ours.status_words.lower()} here, and active there."
        yield Disagreement(
            "still_active", finding, "Wait: they will submit, return it or time out."
        )
    elif status == records.AWAITING and not entry.completed:
        finding = "Submitted on Prolific without finishing here."
        yield Disagreement("submitted_unfinished", finding, advice_to_return(entry))
    elif status in records.PAID and not entry.completed:
        finding = "Was paid on Prolific without finishing here."
        yield Disagreement("paid_unfinished", finding, "Nothing can be done.")


def advice_to_return(entry: Entry) -> str:
    step = "Wait for the return." if entry.asked_to_return else "Ask for a return."
    return f"{step} Otherwise {AUTOMATIC_APPROVAL}"


def about_finisher(entry: Entry) -> Iterator[Disagreement]:
    ours, theirs = entry.assignment, entry.submission
    if not (entry.completed and ours and theirs):
        return
    if theirs.status == records.AWAITING and theirs.outcome != "done":
        code = "a wrong code" if theirs.outcome else "no code"
        yield Disagreement(
            "no_code",
            f"Finished here, and reached Prolific with {code}.",
            "The code does not matter: treat them as any other finisher.",
        )
    if entry.standing == Standing.LATE:
        finding = f"Finished here, and {theirs.status.lower()} on Prolific."
        yield Disagreement("late_finisher", finding, "Pay the reward as a bonus.")
    if ours.status != Status.FINISHED or ours.review:
        return  # The rest is about answers that hold a seat, and that nobody has reviewed.
    if ours.held_back:
        yield Disagreement(
            "held_back",
            "Finished here and returned on Prolific, so the answers are held back.",
            "In review, exclude them if the person withdrew or the work is unusable. "
            "Otherwise accept them.",
        )
    elif not ours.failed_checks and entry.standing in (Standing.REJECTED, Standing.NOT_OWED):
        yield Disagreement(
            "counted_unpaid",
            "Is not paid, and the answers count here.",
            "In review, exclude them if the work is unusable. Otherwise accept them.",
        )


def about_decision(entry: Entry) -> Iterator[Disagreement]:
    last = entry.decision
    if last is None:
        return
    if entry.standing == Standing.REFUSED:
        advice = "They are not paid. Approve again, here or on Prolific."
        yield Disagreement("approval_refused", last.note, advice)
    elif entry.deciding and entry.standing == Standing.IN_DOUBT:
        finding = f"It is not known whether Prolific took the {DECISIONS[last.kind]}. {last.note}"
        again = "Partwise sends it again" if last.kind == Kind.APPROVE else "You can send it again"
        advice = f"Refresh. {again} while Prolific does not show it."
        yield Disagreement("decision_in_doubt", finding.strip(), advice)


def about_reward(entry: Entry) -> Iterator[Disagreement]:
    """It can be paid in two ways, by an approval and by a bonus."""
    bonus = entry.bonus_standing(REWARD)
    has = "Has" if bonus == Standing.PAID else "May have"
    if entry.may_be_paid_twice and entry.deciding != Kind.APPROVE:
        yield Disagreement(
            "may_be_paid_twice",
            f"{has} the reward as a bonus, and now awaits review on Prolific. "
            "An approval would pay it twice.",
            advice_to_return(entry),
        )
    elif bonus in (Standing.PREPARED, Standing.PAYING) and not entry.has_gone:
        finding = f"Is in a payout of rewards, and is now {entry.status.lower()} on Prolific."
        yield Disagreement("stale_payout", finding, "Cancel the payout if you still can.")
    elif entry.status in records.PAID and (bonus or may_have_had_reward(entry)):
        finding = f"{has} the reward as a bonus, and is {entry.status.lower()} on Prolific as well."
        yield Disagreement("paid_twice", finding, "Prolific takes back neither. Ask its support.")


def may_have_had_reward(entry: Entry) -> bool:
    """By a bonus that Partwise does not know as the reward, while they could not be approved."""
    return entry.has_ever_gone and (entry.has_foreign_reward or entry.has_own_reward)


def about_bonuses(entry: Entry) -> Iterator[Disagreement]:
    if entry.foreign_bonuses:
        amount = pay.money(entry.foreign_bonuses, entry.round.protocol.pay.currency)
        finding = f"Has {amount} in bonuses that Partwise did not send."
        yield Disagreement("foreign_bonus", finding, "Allow for it before you pay another.")
    for payment in entry.payments:
        payout = payment.payout
        # An export shows no bonuses, so a list that was pasted never arrives.
        if payout is None or payout.by_hand or payment.arrived:
            continue
        if payout.state == Payout.State.PAID:
            yield Disagreement(
                "bonus_not_shown",
                f"Payout {payout.pk} is recorded as paid, "
                "and Prolific does not show their bonus from it.",
                "Refresh. If this stays, check Prolific's transactions.",
            )
