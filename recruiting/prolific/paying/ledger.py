"""Everyone in a round, by our records and by Prolific's, with what each is owed."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Max, Q, QuerySet
from django.template.defaultfilters import pluralize
from django.utils.functional import cached_property

from annotation.models import COMPLETED, Assignment, Check, Round, Status
from annotation.review import monitoring
from annotation.work.seats import expire_leases
from recruiting.prolific.calls import lifecycle, records
from recruiting.prolific.models import (
    HAD_BONUS,
    REWARD,
    TOP_UP,
    UNSETTLED,
    Action,
    Kind,
    Payment,
    Payout,
    Ruling,
    State,
    listing_of,
)

STANDINGS = {
    "working": "Working",
    "payable": "Payable",
    "late": "Owed the reward as a bonus",
    "decide": "Needs your decision",
    "prepared": "In a payout to confirm",
    "paying": "Payment under way",
    "in_doubt": "Outcome not known",
    "refused": "Approval refused",
    "paid": "Paid",
    "asked_to_return": "Asked to return",
    "rejected": "Rejected",
    "unconfirmed": "Not confirmed by Prolific",
    "erased": "Erased: settle on Prolific",
    "not_owed": "Not owed",
}
BONUS_STANDINGS = {
    Payout.State.PREPARED: "prepared",
    Payout.State.CONFIRMED: "paying",
    Payout.State.SENT: "paying",
    Payout.State.UNCLEAR: "in_doubt",
    Payout.State.PAID: "paid",
}
UNSENT = (Payout.State.PREPARED, Payout.State.CONFIRMED)
SHORT_STUDY_MINUTES = 5


class Ours(NamedTuple):
    """Of an assignment. A whole round is read for each page, and model instances would take most of that time."""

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

    @property
    def status(self) -> str:
        return self.submission.status if self.submission else ""

    @property
    def completed(self) -> bool:
        return self.assignment is not None and self.assignment.status in COMPLETED

    @property
    def has_gone(self) -> bool:
        """Timed out or returned on Prolific, where they can then get only a bonus."""
        return self.status in records.LEFT

    @property
    def erased(self) -> bool:
        return self.assignment is not None and not self.prolific_id

    @property
    def payee(self) -> str:
        """For a list to paste. With several batches each, a participant's ID would not say which is meant."""
        if (self.round.protocol.batches_per_person or 1) == 1:
            return self.prolific_id
        if self.submission and self.submission.remote_id:
            return self.submission.remote_id
        return (self.assignment and self.assignment.session_id) or self.prolific_id

    @property
    def asked_to_return(self) -> bool:
        return self.submission is not None and self.submission.return_requested

    @property
    def deciding(self) -> str:
        """The kind of the decision that is not settled yet, if there is one."""
        return self.decision.kind if self.decision and self.decision.state in UNSETTLED else ""

    def payment(self, purpose: str) -> Payment | None:
        return next((payment for payment in self.payments if payment.purpose == purpose), None)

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

    def bonus_standing(self, purpose: str) -> str:
        """How far the bonus for this purpose has got, or nothing if they have none."""
        payment = self.payment(purpose) if self.payments else None
        if payment is None or payment.payout is None:
            return ""
        return "paid" if payment.arrived else BONUS_STANDINGS[payment.payout.state]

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
        """Whether a researcher may have made up for a time-out or a return with a bonus of their own."""
        if not (self.submission and self.submission.has_left):
            return False
        own = sum(each.amount for each in self.payments if each.purpose not in (REWARD, TOP_UP))
        return own > 0 and own + self.foreign_bonuses >= self.round.reward

    @property
    def may_be_paid_twice(self) -> bool:
        """Prolific will approve them by itself, although they have, or may have, the reward as a bonus."""
        if self.status != records.AWAITING:
            return False
        payment = self.payment(REWARD)
        # A payout that has not been sent yet no longer will be.
        is_sent = payment is not None and payment.payout is not None and payment.payout.state not in UNSENT
        return is_sent or self.has_foreign_reward or self.has_own_reward

    @cached_property
    def grounds(self) -> dict[str, str]:
        """The categories under which Prolific's rules allow a rejection, each with the reason."""
        ours, grounds = self.assignment, {}
        if ours is None or not self.completed:
            # Those who declined, withdrew or were turned away did nothing wrong. They are asked to return.
            sent_back = self.submission and self.submission.outcome not in ("", "other", "done")
            if sent_back or (ours and ours.status in (Status.ACTIVE, Status.WITHDRAWN, Status.SCREENED_OUT)):
                return {}
            if ours and ours.work_done:
                return {"FAILED_INSTRUCTIONS": "Submitted without answering all required questions."}
            return {"NO_DATA": "Submitted without any answers."}
        if ours.review == Assignment.Review.ACCEPTED:
            return {}
        # The policy does not say whether a study's length is the estimate or the person's time, so both must be short.
        short = max(self.round.minutes, (self.seconds or 0) / 60) < SHORT_STUDY_MINUTES
        if self.failed_checks >= (1 if short else 2):
            grounds["FAILED_CHECK"] = f"Failed {self.failed_checks} attention check{pluralize(self.failed_checks)}."
        if self.seconds is not None and self.seconds < self.too_quick:
            grounds["TOO_QUICKLY"] = "Faster than three standard deviations below the round's mean."
        if ours.review == Assignment.Review.EXCLUDED:
            grounds["LOW_EFFORT"] = "Excluded in review. That is a ground only if the effort was plainly low."
        return grounds

    @cached_property
    def doubts(self) -> list[str]:
        """Why they are not paid as a matter of course."""
        ours, theirs, doubts = self.assignment, self.submission, list(self.grounds.values())
        if not (ours and theirs and self.completed):
            return doubts
        if self.has_own_reward:
            doubts.append("Has as much as the reward in bonuses under another name.")
        if theirs.status == records.RETURNED and ours.review != Assignment.Review.ACCEPTED:
            doubts.append("Finished here, and returned the submission.")
        elif theirs.status in records.APPROVABLE:
            if self.has_foreign_reward or self.may_be_paid_twice:
                doubts.append("An approval could pay the reward a second time, after a bonus.")
            elif theirs.has_left and theirs.bonuses_due:
                doubts.append("Had timed out or returned before. Check on Prolific that they got no bonus for it.")
        return doubts

    @cached_property
    def standing(self) -> str:
        status, bonus = self.status, self.bonus_standing(REWARD)
        if status in records.PAID or (bonus == "paid" and status != records.AWAITING):
            return "paid"
        if status == records.REJECTED:
            return "rejected"
        if self.erased:
            # Erasing the answers makes a finisher "withdrawn", but they did the work.
            has_worked = self.completed or (self.assignment and self.assignment.stage == "end")
            return "erased" if has_worked or status == records.AWAITING else "not_owed"
        if self.decision and self.deciding:
            is_on_its_way = self.deciding == Kind.APPROVE and self.decision.state != State.UNKNOWN
            return "paying" if is_on_its_way else "in_doubt"
        if status == records.AWAITING and self.asked_to_return:
            return "asked_to_return"
        if self.may_be_paid_twice:
            return "decide"
        if bonus:
            return bonus
        if status == records.AWAITING and self.approval_refused:
            return "refused"
        return self.finisher_standing() if self.completed else self.unfinished_standing()

    def unfinished_standing(self) -> str:
        if self.status == records.AWAITING:
            return "payable" if self.owed else "decide"
        working = self.assignment.status == Status.ACTIVE if self.assignment else self.status in records.WORKING
        return "working" if working else "not_owed"

    def finisher_standing(self) -> str:
        is_owed = self.owed or not self.doubts
        if self.has_gone:
            if self.has_foreign_reward:
                return "paid"
            if self.owed is False or (self.was_sent_back and not self.owed):
                return "not_owed"
            return "late" if is_owed else "decide"
        if self.status not in records.APPROVABLE and (self.status or self.expected):
            return "unconfirmed"
        return "payable" if is_owed else "decide"

    @property
    def standing_words(self) -> str:
        return STANDINGS[self.standing]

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

    @property
    def approvable(self) -> bool:
        undecided = self.standing in ("payable", "decide", "refused", "asked_to_return")
        return undecided and self.status in records.APPROVABLE and not self.payment(REWARD)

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
        if self.standing == "not_owed":
            return self.completed and not self.erased
        return self.standing in ("decide", "payable", "late")


def entries(round: Round) -> list[Entry]:
    """Assignments in order, then the submissions that have none."""
    return read(round, round.assignments.all(), Q())


def entries_of(round: Round, assignments: QuerySet[Assignment]) -> list[Entry]:
    """Some of the round's people, at the cost of reading only those."""
    return read(round, assignments, Q(assignment__in=assignments))


def read(round: Round, assignments: QuerySet[Assignment], wanted: Q) -> list[Entry]:
    """`wanted` picks the same people's rows from any table that has an `assignment`."""
    expire_leases(round.study_id)
    lifecycle.lapse(round)
    rows = round.submissions.filter(wanted)
    submissions = [Theirs(*row) for row in rows.order_by("pk").values_list(*Theirs._fields)]
    linked = {submission.assignment_id: submission for submission in submissions}
    actions = Action.objects.filter(submission__in=rows).order_by("pk").values_list(*Decision._fields)
    decisions = {decision.submission_id: decision for decision in map(Decision._make, actions)}
    rulings = dict(Ruling.objects.filter(wanted, assignment__round=round).values_list("assignment", "owed"))
    payments = payments_by_assignment(round, wanted)
    failures = Check.objects.filter(wanted, assignment__round=round, kind=Check.Kind.ATTENTION, passed=False)
    failed = dict(failures.values_list("assignment").annotate(Count("pk")))
    people = assignments.filter(source=Assignment.Source.ANNOTATOR).order_by("pk")
    heard_at = round.submissions.exclude(remote_id="").aggregate(last=Max("read_at"))["last"]
    heard_of = set(people.filter(started_at__lt=heard_at).values_list("pk", flat=True) if heard_at else ())
    managed, times = listing_of(round) is not None, monitoring.finishing_times(round)
    too_quick = statistics.fmean(times.values()) - 3 * statistics.stdev(times.values()) if len(times) > 1 else 0
    found = []
    for participant, pk, *rest in people.values_list("annotator__outside_id", *Ours._fields):
        theirs = linked.get(pk)
        entry = Entry(
            round,
            Ours(pk, *rest),
            theirs,
            participant,
            payments=payments.get(pk, ()),
            decision=decisions.get(theirs.pk) if theirs else None,
            owed=rulings.get(pk),
            failed_checks=failed.get(pk, 0),
            expected=managed or pk in heard_of,
            seconds=times.get(pk),
            too_quick=too_quick,
        )
        found.append(entry)
    seatless = [row for row in submissions if not row.assignment_id]
    return found + [Entry(round, None, row, decision=decisions.get(row.pk)) for row in seatless]


def payments_by_assignment(round: Round, wanted: Q) -> dict[int | None, list[Payment]]:
    # The payouts are read last, so a line of one that has just been cancelled is known for what it is.
    lines = list(round.payments.filter(wanted, payout__isnull=False))
    payouts = round.payouts.select_related("action").in_bulk()
    found = defaultdict(list)
    for payment in lines:
        payment.payout = payout = payouts[payment.payout_id]
        if payout.state != Payout.State.CANCELLED:
            found[payment.assignment_id].append(payment)
    return found


def timing(round: Round, people: list[Entry]) -> monitoring.Timing:
    return monitoring.timing_of(round, [entry.seconds for entry in people if entry.seconds is not None])


def approval_list(people: list[Entry]) -> str:
    """For Prolific's bulk approval, which takes IDs with commas between."""
    return ",".join(entry.payee for entry in people if entry.standing == "payable")
