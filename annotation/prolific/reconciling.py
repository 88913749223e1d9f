"""Every disagreement between our records and Prolific's, with what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

from annotation import pay
from annotation.models import Round, Status
from annotation.prolific import listings, payouts, records
from annotation.prolific.ledger import Entry
from annotation.prolific.models import REWARD, Payout, listing_of

KNOWN = (*records.WORKING, *records.ENDED, records.NOT_FOUND, "")


class Disagreement(NamedTuple):
    kind: str
    finding: str
    advice: str
    entry: Entry | None = None


def disagreements(round: Round, people: list[Entry]) -> list[Disagreement]:
    found = list(about_round(round))
    for entry in people:
        if not entry.erased:
            found += [each._replace(entry=entry) for check in CHECKS for each in check(entry)]
    return found


def about_round(round: Round) -> Iterator[Disagreement]:
    for payout in round.payouts.filter(state__in=[Payout.State.UNCLEAR, Payout.State.SENT]):
        if payout.state == Payout.State.UNCLEAR or payouts.overdue(payout):
            finding = f"Payout {payout.pk} was sent, and Prolific does not show all its bonuses."
            yield Disagreement("payout_in_doubt", finding, "It is never sent again. Open it to settle it.")
    listing = listing_of(round)
    if listing is None or not listing.published:
        return
    if missing := listings.missing_places(listing):
        finding = f"Prolific has no place for {missing} of the free seats."
        yield Disagreement("places_missing", finding, "Add places from the round's page.")
    recruiting = listings.wanted_state(round) == "ACTIVE"
    if listing.status == ("PAUSED" if recruiting else "ACTIVE"):
        here = "has seats to fill" if recruiting else "takes nobody new"
        finding = f"The round {here}, and the study is {listing.status.lower()} on Prolific."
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
        advice = "Wait for the return." if entry.standing == "asked_to_return" else "Ask for a return."
        advice += " Prolific approves it by itself after 21 days."
        yield Disagreement("submitted_unfinished", "Submitted on Prolific without finishing here.", advice)
    elif status in records.PAID and not entry.completed:
        yield Disagreement("paid_unfinished", "Was paid on Prolific without finishing here.", "Nothing can be done.")


def about_finisher(entry: Entry) -> Iterator[Disagreement]:
    status, ours, theirs = entry.status, entry.assignment, entry.submission
    if not (entry.completed and ours and theirs):
        return
    counts = ours.status == Status.FINISHED and not ours.review and not ours.failed_checks
    if status == records.AWAITING and theirs.outcome != "done":
        finding = f"Finished here, and reached Prolific with {'a wrong' if theirs.outcome else 'no'} code."
        yield Disagreement("no_code", finding, "The code does not matter: treat them as any other finisher.")
    if entry.standing == "late":
        finding = f"Finished here, and {status.lower()} on Prolific."
        yield Disagreement("late_finisher", finding, "Pay the reward as a bonus.")
    if status in (records.RETURNED, records.REJECTED) and counts:
        finding = f"Is {status.lower()} on Prolific, and the answers count here."
        advice = "Exclude the assignment if they withdrew or the work is unusable. Otherwise accept it."
        yield Disagreement("counted_unpaid", finding, advice)


def about_money(entry: Entry) -> Iterator[Disagreement]:
    reward = entry.payment(REWARD)
    if reward and entry.standing == "refused":
        yield Disagreement("approval_refused", reward.problem, "They are not paid. Approve again, here or on Prolific.")
    if reward and reward.payout and entry.status in (records.AWAITING, *records.PAID):
        finding = f"Has the reward as a bonus in payout {reward.payout_id}, and is {entry.status.lower()} on Prolific."
        yield Disagreement("paid_twice", finding, "Cancel the payout if you still can, or ask for a return.")
    if foreign := entry.foreign_bonuses():
        finding = f"Has {pay.money(foreign, entry.round.protocol.pay.currency)} in bonuses that Partwise did not send."
        yield Disagreement("foreign_bonus", finding, "Allow for it before you pay another.")


CHECKS = (about_status, about_finisher, about_money)
