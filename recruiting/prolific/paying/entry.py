"""One person in a round, by our records and Prolific's: what they are owed, and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import models
from django.template.defaultfilters import pluralize
from django.utils.functional import cached_property

from annotation.models import COMPLETED, Assignment, Round, Status
from recruiting.prolific.calls import records
from recruiting.prolific.models import (
    HAD_BONUS,
    REWARD,
    TOP_UP,
    UNSETTLED,
    Action,
    Kind,
    Payment,
    Payout,
    State,
)


class Standing(models.TextChoices):
    WORKING = "working", "Working"
    PAYABLE = "payable", "Payable"
    LATE = "late", "Owed the reward as a bonus"
    DECIDE = "decide", "Needs your decision"
    PREPARED = "prepared", "In a payout to confirm"
    PAYING = "paying", "Payment under way"
    IN_DOUBT = "in_doubt", "Outcome not known"
    REFUSED = "refused", "Approval refused"
    PAID = "paid", "Paid"
    ASKED_TO_RETURN = "asked_to_return", "Asked to return"
    REJECTED = "rejected", "Rejected"
    UNCONFIRMED = "unconfirmed", "Not confirmed by Prolific"
    ERASED = "erased", "Erased: settle on Prolific"
    NOT_OWED = "not_owed", "Not owed"


BONUS_STANDINGS = {
    Payout.State.PREPARED: Standing.PREPARED,
    Payout.State.CONFIRMED: Standing.PAYING,
    Payout.State.SENT: Standing.PAYING,
    Payout.State.UNCLEAR: Standing.IN_DOUBT,
    Payout.State.PAID: Standing.PAID,
}
UNDECIDED = (Standing.PAYABLE, Standing.DECIDE, Standing.REFUSED, Standing.ASKED_TO_RETURN)
UNSENT = (Payout.State.PREPARED, Payout.State.CONFIRMED)
# Those who are still at work, withdrew or were turned away did nothing wrong.
BLAMELESS = (Status.ACTIVE, Status.WITHDRAWN, Status.SCREENED_OUT)
SHORT_STUDY_MINUTES = 5

# A whole round is read for each page, and model instances would take most of that time.
# So these three hold only the columns that are needed, under their names in the database.


class Ours(NamedTuple):
    """Of an assignment."""

    pk: int
    status: str
    review: str
    failed_checks: bool
    held_back: bool
    work_done: int
    stage: str
    session_id: str

    @property
    def status_words(self) -> str:
        return Status(self.status).label


class Theirs(NamedTuple):
    """Of a submission."""

    pk: int
    assignment_id: int | None
    remote_id: str
    status: str
    outcome: str
    return_requested: bool
    has_left: bool
    bonuses_due: bool
    foreign_bonuses: list[int]


class Decision(NamedTuple):
    """Of the last action on a submission."""

    pk: int
    submission_id: int
    kind: str
    state: str
    answer: str
    category: str
    note: str


@dataclass(eq=False)
class Entry:
    round: Round
    assignment: Ours | None
    submission: Theirs | None
    prolific_id: str = ""
    # Their lines in payouts.
    payments: Sequence[Payment] = ()
    decision: Decision | None = None
    # A researcher's ruling, if there is one.
    owed: bool | None = None
    failed_checks: int = 0
    # Whether Prolific's records ought to hold this person by now.
    expected: bool = False
    # How long they took, if they finished.
    seconds: float | None = None
    # Three standard deviations below the round's mean time.
    too_quick: float = 0

    # What has happened

    @property
    def status(self) -> str:
        """On Prolific. Empty if it has not told us of them."""
        return self.submission.status if self.submission else ""

    @property
    def completed(self) -> bool:
        return self.assignment is not None and self.assignment.status in COMPLETED

    @property
    def has_gone(self) -> bool:
        """Timed out or returned on Prolific, where they can then get only a bonus."""
        return self.status in records.LEFT

    @property
    def has_ever_gone(self) -> bool:
        return self.submission is not None and self.submission.has_left

    @property
    def erased(self) -> bool:
        return self.assignment is not None and not self.prolific_id

    @property
    def payee(self) -> str:
        """For a list to paste. With several batches each, their own ID would not say which."""
        if (self.round.protocol.batches_per_person or 1) == 1:
            return self.prolific_id
        if self.submission and self.submission.remote_id:
            return self.submission.remote_id
        if self.assignment and self.assignment.session_id:
            return self.assignment.session_id
        return self.prolific_id

    @property
    def asked_to_return(self) -> bool:
        return self.submission is not None and self.submission.return_requested

    @property
    def deciding(self) -> str:
        """The kind of the decision that is not settled yet, if there is one."""
        if self.decision and self.decision.state in UNSETTLED:
            return self.decision.kind
        return ""

    @property
    def was_sent_back(self) -> bool:
        """Whether a researcher asked for the return in place of paying them."""
        last = self.decision
        if last is None or last.kind != Kind.RETURN:
            return False
        return last.state == State.CONFIRMED and last.category != HAD_BONUS

    @property
    def approval_refused(self) -> bool:
        last = self.decision
        if last is None or last.kind != Kind.APPROVE:
            return False
        return last.state == State.REFUSED and last.answer == Action.Answer.DECLINED

    # Their bonuses

    def payment(self, purpose: str) -> Payment | None:
        for payment in self.payments:
            if payment.purpose == purpose:
                return payment
        return None

    def new_payment(self, purpose: str, amount: int, payout: Payout | None = None) -> Payment:
        return Payment(
            round=self.round,
            assignment_id=self.assignment.pk if self.assignment else None,
            submission_id=self.submission.pk if self.submission else None,
            payout=payout,
            purpose=purpose,
            amount=amount,
            foreign_seen=self.foreign_bonuses,
        )

    def bonus_standing(self, purpose: str) -> Standing | None:
        """How far the bonus for this purpose has got, if they have one."""
        payment = self.payment(purpose)
        if payment is None or payment.payout is None:
            return None
        return Standing.PAID if payment.arrived else BONUS_STANDINGS[payment.payout.state]

    @property
    def foreign_bonuses(self) -> int:
        """The sum of the bonuses on Prolific that Partwise did not send."""
        return sum(self.submission.foreign_bonuses) if self.submission else 0

    @property
    def has_foreign_reward(self) -> bool:
        """Whether they may have been given the reward as a bonus on Prolific's site."""
        return self.foreign_bonuses >= self.round.reward > 0

    @property
    def has_own_reward(self) -> bool:
        """Whether a researcher may have paid for a time-out or a return under another name."""
        if not self.has_ever_gone:
            return False
        own = sum(each.amount for each in self.payments if each.purpose not in (REWARD, TOP_UP))
        return own > 0 and own + self.foreign_bonuses >= self.round.reward

    @property
    def may_be_paid_twice(self) -> bool:
        """Prolific will approve them by itself, although they may have the reward as a bonus."""
        if self.status != records.AWAITING:
            return False
        payment = self.payment(REWARD)
        # A payout that has not been sent yet no longer will be.
        if payment and payment.payout and payment.payout.state not in UNSENT:
            return True
        return self.has_foreign_reward or self.has_own_reward

    # What speaks against paying them

    @cached_property
    def grounds(self) -> dict[str, str]:
        """The categories under which Prolific's rules allow a rejection, each with the reason."""
        if self.assignment and self.completed:
            return self.finisher_grounds(self.assignment)
        return self.unfinished_grounds()

    def finisher_grounds(self, ours: Ours) -> dict[str, str]:
        if ours.review == Assignment.Review.ACCEPTED:
            return {}
        grounds = {}
        if self.failed_checks and self.failed_checks >= self.failures_needed():
            checks = pluralize(self.failed_checks, "check,checks")
            grounds["FAILED_CHECK"] = f"Failed {self.failed_checks} attention {checks}."
        if self.seconds is not None and self.seconds < self.too_quick:
            grounds["TOO_QUICKLY"] = "Faster than three standard deviations below the round's mean."
        if ours.review == Assignment.Review.EXCLUDED:
            reason = "Excluded in review. That is a ground only if the effort was plainly low."
            grounds["LOW_EFFORT"] = reason
        return grounds

    def failures_needed(self) -> int:
        """One failed check is enough in a short study.

        The policy does not say whether that is by the estimate or by their time, so both must be.
        """
        minutes = max(self.round.minutes, (self.seconds or 0) / 60)
        return 1 if minutes < SHORT_STUDY_MINUTES else 2

    def unfinished_grounds(self) -> dict[str, str]:
        ours, theirs = self.assignment, self.submission
        # Any other code of ours is for someone whom we sent back.
        if theirs and theirs.outcome not in ("", "other", "done"):
            return {}
        if ours and ours.status in BLAMELESS:
            return {}
        if ours and ours.work_done:
            return {"FAILED_INSTRUCTIONS": "Submitted without answering all required questions."}
        return {"NO_DATA": "Submitted without any answers."}

    @cached_property
    def doubts(self) -> list[str]:
        """Why they are not paid as a matter of course."""
        ours, theirs = self.assignment, self.submission
        doubts = list(self.grounds.values())
        if not (ours and theirs and self.completed):
            return doubts
        if self.has_own_reward:
            doubts.append("Has as much as the reward in bonuses under another name.")
        if theirs.status == records.RETURNED and ours.review != Assignment.Review.ACCEPTED:
            doubts.append("Finished here, and returned the submission.")
        if theirs.status not in records.APPROVABLE:
            return doubts
        if self.has_foreign_reward or self.may_be_paid_twice:
            doubts.append("An approval could pay the reward a second time, after a bonus.")
        elif theirs.has_left and theirs.bonuses_due:
            doubts.append(
                "Had timed out or returned before. Check on Prolific that they got no bonus for it."
            )
        return doubts

    # Where they stand

    @cached_property
    def standing(self) -> Standing:
        """What is final comes first, then what is under way, then what they are owed."""
        status = self.status
        is_awaiting = status == records.AWAITING
        bonus = self.bonus_standing(REWARD)
        if status in records.PAID or (bonus == Standing.PAID and not is_awaiting):
            return Standing.PAID
        if status == records.REJECTED:
            return Standing.REJECTED
        if self.erased:
            return self.erased_standing()
        if self.decision and self.deciding:
            is_on_its_way = self.deciding == Kind.APPROVE and self.decision.state != State.UNKNOWN
            return Standing.PAYING if is_on_its_way else Standing.IN_DOUBT
        if is_awaiting and self.asked_to_return:
            return Standing.ASKED_TO_RETURN
        if self.may_be_paid_twice:
            return Standing.DECIDE
        if bonus:
            return bonus
        if is_awaiting and self.approval_refused:
            return Standing.REFUSED
        return self.finisher_standing() if self.completed else self.unfinished_standing()

    def erased_standing(self) -> Standing:
        # Erasing the answers makes a finisher "withdrawn", but they did the work.
        reached_end = self.assignment is not None and self.assignment.stage == "end"
        if self.completed or reached_end or self.status == records.AWAITING:
            return Standing.ERASED
        return Standing.NOT_OWED

    def unfinished_standing(self) -> Standing:
        if self.status == records.AWAITING:
            return Standing.PAYABLE if self.owed else Standing.DECIDE
        if self.assignment and self.assignment.status == Status.ACTIVE:
            return Standing.WORKING
        if self.assignment is None and self.status in records.WORKING:
            return Standing.WORKING  # They have a place, and have not consented yet.
        return Standing.NOT_OWED

    def finisher_standing(self) -> Standing:
        """As it would be if Partwise had sent nothing for them."""
        is_owed = self.owed or not self.doubts
        if self.has_gone:
            if self.has_foreign_reward:
                return Standing.PAID
            if self.owed is False or (self.owed is None and self.was_sent_back):
                return Standing.NOT_OWED
            return Standing.LATE if is_owed else Standing.DECIDE
        # A round that is run by hand can be paid before any export has been imported.
        is_too_early_to_tell = not self.status and not self.expected
        if self.status in records.APPROVABLE or is_too_early_to_tell:
            return Standing.PAYABLE if is_owed else Standing.DECIDE
        return Standing.UNCONFIRMED

    # What a researcher can do

    @property
    def approvable(self) -> bool:
        if self.standing not in UNDECIDED or self.payment(REWARD):
            return False
        return self.status in records.APPROVABLE

    def may_send(self, kind: Kind) -> bool:
        """While a decision's outcome is not known, it can be sent again, and no other can."""
        return self.status == records.AWAITING and not self.erased and self.deciding in ("", kind)

    @property
    def returnable(self) -> bool:
        return self.may_send(Kind.RETURN) and not self.asked_to_return

    @property
    def rejectable(self) -> bool:
        return self.may_send(Kind.REJECT) and bool(self.grounds)

    @property
    def decidable(self) -> bool:
        return self.approvable or self.returnable or self.rejectable

    @property
    def open_to_ruling(self) -> bool:
        """Whether a researcher can say that they are owed the reward, or are not."""
        if self.assignment is None or self.may_be_paid_twice:
            return False
        if self.standing == Standing.NOT_OWED:
            return self.completed and not self.erased
        return self.standing in (Standing.DECIDE, Standing.PAYABLE, Standing.LATE)
