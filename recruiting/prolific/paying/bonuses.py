"""Who is owed a bonus, and how much. Amounts are whole pence or cents."""

from collections.abc import Collection
from typing import NamedTuple

from annotation.models import Round
from annotation.people.redacting import without_any_ids
from annotation.planning import pay
from partwise.errors import Refused
from recruiting.prolific.calls import records
from recruiting.prolific.models import REWARD, TOP_UP, Kind
from recruiting.prolific.paying import ledger
from recruiting.prolific.paying.entry import Entry, Standing
from recruiting.prolific.recruiter import PROLIFIC

LARGEST = 1000_00
LONGEST_PURPOSE = 60
REWARDED = (Standing.PAYABLE, Standing.LATE, Standing.REFUSED, Standing.PAID)


class Proposal(NamedTuple):
    """The same amount for each person. Nobody is in it who has had a payment for this purpose."""

    purpose: str
    amount: int
    people: list[Entry]

    @property
    def assignments(self) -> list[int]:
        return [entry.assignment.pk for entry in self.people if entry.assignment]

    @property
    def total(self) -> int:
        return self.amount * len(self.people)

    @property
    def estimated_cost(self) -> int:
        return PROLIFIC.with_fee(self.total)


def propose(
    round: Round, purpose: str, amount: int | None = None, assignments: Collection[int] = ()
) -> Proposal:
    """`purpose` is "reward", "top-up" or a name of your own, which needs an `amount`.

    `assignments` narrows the first two. For a bonus of your own it may name anyone who took part.
    """
    purpose = plain_purpose(purpose)
    people = ledger.entries(round)
    named = find(round, people, assignments)
    if purpose not in (REWARD, TOP_UP):
        recipients = named or [entry for entry in people if is_rewarded(entry)]
        return own_bonus(round, purpose, amount, recipients)
    if amount is not None:
        raise Refused(
            f"The amount of a {purpose} is worked out for you. Give your own bonus another name."
        )
    proposal = late_rewards(round, people) if purpose == REWARD else top_up(round, people)
    if not named:
        return proposal
    return proposal._replace(people=[entry for entry in proposal.people if entry in named])


def plain_purpose(typed: str) -> str:
    """Nobody is paid twice for one purpose, so its spellings must come to the same."""
    words = without_any_ids(typed).replace("\0", "").casefold().split()
    purpose = " ".join(words).replace("top up", TOP_UP)
    if not 0 < len(purpose) <= LONGEST_PURPOSE:
        raise Refused(f"Say what the bonus is for, in up to {LONGEST_PURPOSE} characters.")
    return purpose


def find(round: Round, people: list[Entry], assignments: Collection[int]) -> list[Entry]:
    by_number = {entry.assignment.pk: entry for entry in people if entry.assignment}
    for number in assignments:
        if number not in by_number:
            raise Refused(f"Round {round.number} has no assignment {number}.")
    return [by_number[number] for number in dict.fromkeys(assignments)]


def own_bonus(round: Round, purpose: str, amount: int | None, recipients: list[Entry]) -> Proposal:
    if amount is None or not 0 < amount <= LARGEST:
        currency = round.protocol.pay.currency
        least, most = pay.money(1, currency), pay.money(LARGEST, currency)
        raise Refused(f"Give an amount from {least} to {most} a person.")
    if any(entry.erased or entry.status == records.NOT_FOUND for entry in recipients):
        raise Refused(
            "One of these people is erased, or unknown to Prolific, and cannot be paid from here."
        )
    return Proposal(purpose, amount, [entry for entry in recipients if not entry.payment(purpose)])


def late_rewards(round: Round, people: list[Entry]) -> Proposal:
    """Someone who timed out or returned cannot be approved, so their reward is a bonus."""
    late = ledger.with_standing(people, Standing.LATE) if round.reward else []
    return Proposal(REWARD, round.reward, late)


def top_up(round: Round, people: list[Entry]) -> Proposal:
    """What brings the pay for the median time up to the rate that the study promised."""
    shortfall = ledger.timing(round, people).shortfall
    if not shortfall:
        return Proposal(TOP_UP, 0, [])
    short = [entry for entry in people if is_short(entry, shortfall) and not entry.payment(TOP_UP)]
    return Proposal(TOP_UP, shortfall, short)


def is_short(entry: Entry, shortfall: int) -> bool:
    """Whether a top-up is for them, and has not been paid yet, here or on Prolific's site."""
    if not is_rewarded(entry) or entry.bonus_standing(TOP_UP) == Standing.PAID:
        return False
    extra = entry.foreign_bonuses
    if entry.has_gone and entry.has_foreign_reward:
        extra -= entry.round.reward  # A late finisher's bonuses stand for the reward first.
    return extra < shortfall


def is_rewarded(entry: Entry) -> bool:
    """Whether they have the reward for finishing, or are to get it."""
    if not entry.completed or entry.erased:
        return False
    if entry.payment(REWARD) or entry.deciding == Kind.APPROVE:
        return True
    return entry.standing in REWARDED
