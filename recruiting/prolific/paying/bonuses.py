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
from recruiting.prolific.paying.ledger import Entry
from recruiting.prolific.recruiter import PROLIFIC

LARGEST = 1000_00
LONGEST_PURPOSE = 60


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


def late_rewards(round: Round, people: list[Entry]) -> Proposal:
    """Someone who timed out or returned on Prolific cannot be approved there, so their reward is a bonus."""
    return Proposal(REWARD, round.reward, [entry for entry in people if entry.standing == "late" and round.reward])


def top_up(round: Round, people: list[Entry]) -> Proposal:
    """What brings the pay for the median time up to the rate that the study promised."""
    amount = ledger.timing(round, people).shortfall
    return Proposal(TOP_UP, amount, [entry for entry in still_short(people, amount) if not entry.payment(TOP_UP)])


def still_short(people: list[Entry], shortfall: int) -> list[Entry]:
    """Those whom a top-up is for, until it has been paid, here or on Prolific's site."""
    if not shortfall:
        return []
    unpaid = [entry for entry in people if is_rewarded(entry) and entry.bonus_standing(TOP_UP) != "paid"]
    return [entry for entry in unpaid if extra_from_elsewhere(entry) < shortfall]


def extra_from_elsewhere(entry: Entry) -> int:
    """A late finisher's bonuses from elsewhere stand for the reward first."""
    if entry.has_gone and entry.has_foreign_reward:
        return entry.foreign_bonuses - entry.round.reward
    return entry.foreign_bonuses


def finishers_without(purpose: str, people: list[Entry]) -> list[Entry]:
    return [entry for entry in people if is_rewarded(entry) and not entry.payment(purpose)]


def is_rewarded(entry: Entry) -> bool:
    """Whether they have the reward for finishing, or are to get it."""
    if not entry.completed or entry.erased:
        return False
    if entry.payment(REWARD) or entry.deciding == Kind.APPROVE:
        return True
    return entry.standing in ("payable", "late", "refused", "paid")


def propose(round: Round, purpose: str, amount: int | None = None, assignments: Collection[int] = ()) -> Proposal:
    """`purpose` is "reward", "top-up" or a name of your own, which needs an `amount`.

    `assignments` narrows the first two. For a bonus of your own it may name anyone who took part.
    """
    people = ledger.entries(round)
    purpose = " ".join(without_any_ids(purpose).replace("\0", "").casefold().split()).replace("top up", TOP_UP)
    if not 0 < len(purpose) <= LONGEST_PURPOSE:
        raise Refused(f"Say what the bonus is for, in up to {LONGEST_PURPOSE} characters.")
    by_number = {entry.assignment.pk: entry for entry in people if entry.assignment}
    if strangers := [number for number in assignments if number not in by_number]:
        raise Refused(f"Round {round.number} has no assignment {strangers[0]}.")
    named = [by_number[number] for number in dict.fromkeys(assignments)]
    if purpose in (REWARD, TOP_UP):
        if amount is not None:
            raise Refused(f"The amount of a {purpose} is worked out for you. Give your own bonus another name.")
        proposal = (late_rewards if purpose == REWARD else top_up)(round, people)
        return proposal._replace(people=[each for each in proposal.people if not named or each in named])
    if amount is None or not 0 < amount <= LARGEST:
        currency = round.protocol.pay.currency
        raise Refused(f"Give an amount from {pay.money(1, currency)} to {pay.money(LARGEST, currency)} a person.")
    if any(entry.erased or entry.status == records.NOT_FOUND for entry in named):
        raise Refused("One of these people is erased, or unknown to Prolific, and cannot be paid from here.")
    chosen = [entry for entry in named if not entry.payment(purpose)] if named else finishers_without(purpose, people)
    return Proposal(purpose, amount, chosen)
