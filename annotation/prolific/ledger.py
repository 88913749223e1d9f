"""Everyone in a round, by our records and by Prolific's, with what each is owed."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count, F

from annotation.models import COMPLETED, Assignment, Check, Round, Status
from annotation.prolific import records
from annotation.prolific.models import REWARD, Payment, Payout, Submission, listing_of
from annotation.seats import expire_leases

STANDINGS = {
    "working": "Working",
    "payable": "Payable",
    "late": "Owed the reward as a bonus",
    "decide": "Needs your decision",
    "paying": "Payment under way",
    "refused": "Approval refused",
    "paid": "Paid",
    "asked_to_return": "Asked to return",
    "rejected": "Rejected",
    "unconfirmed": "Not confirmed by Prolific",
    "erased": "Erased: settle on Prolific",
    "not_owed": "Not owed",
}
SHORT_STUDY_MINUTES = 5
FIELDS = ("round", "status", "review", "failed_checks", "work_done", "duration", "started_at")
MAYBE_PAID = (Payout.State.UNCLEAR, Payout.State.SENT, Payout.State.PAID)


@dataclass(eq=False)
class Entry:
    round: Round
    assignment: Assignment | None
    submission: Submission | None
    prolific_id: str = ""
    payments: list[Payment] = field(default_factory=list)
    failed_checks: int = 0
    # Whether Prolific's records ought to hold this person by now.
    expected: bool = False
    # Three standard deviations below the round's mean time.
    too_quick: float = 0

    @property
    def status(self) -> str:
        return self.submission.status if self.submission else ""

    @property
    def completed(self) -> bool:
        return self.assignment is not None and self.assignment.status in COMPLETED

    @property
    def erased(self) -> bool:
        return self.assignment is not None and not self.prolific_id

    @property
    def seconds(self) -> float | None:
        """Prolific's time, which includes the welcome page, or else ours."""
        theirs = self.submission
        if theirs and theirs.started_at and theirs.completed_at and theirs.completed_at > theirs.started_at:
            return (theirs.completed_at - theirs.started_at).total_seconds()
        return self.assignment.duration if self.assignment else None

    def payment(self, purpose: str) -> Payment | None:
        return next((payment for payment in self.payments if payment.purpose == purpose), None)

    def foreign_bonuses(self, shown: list[int] | None = None) -> int:
        """The sum of the bonuses on Prolific that Partwise did not send."""
        if shown is None:
            shown = self.submission.bonuses if self.submission else []
        ours = [payment.amount for payment in self.payments if payment.payout and payment.payout.state in MAYBE_PAID]
        return sum((Counter(shown) - Counter(ours)).elements())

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
            grounds["FAILED_CHECK"] = f"Failed {self.failed_checks} attention check{'s' * (self.failed_checks > 1)}."
        if self.seconds is not None and self.seconds < self.too_quick:
            grounds["TOO_QUICKLY"] = "Faster than three standard deviations below the round's mean."
        if ours.review == Assignment.Review.EXCLUDED:
            grounds["LOW_EFFORT"] = "Excluded in review. That is a ground only if the effort was plainly low."
        return grounds

    @cached_property
    def standing(self) -> str:
        reward, status = self.payment(REWARD), self.status
        if status in records.PAID or (reward and reward.payout and reward.payout.state == Payout.State.PAID):
            return "paid"
        if status == records.REJECTED:
            return "rejected"
        if self.erased:
            return "erased" if self.completed or status == records.AWAITING else "not_owed"
        if reward:
            return "refused" if reward.problem else "paying"
        asked = self.submission is not None and self.submission.return_requested
        if asked and status == records.AWAITING:
            return "asked_to_return"
        if not self.completed:
            if status == records.AWAITING:
                return "decide"
            working = self.assignment.status == Status.ACTIVE if self.assignment else status in records.WORKING
            return "working" if working else "not_owed"
        if status in records.LEFT:
            return "not_owed" if asked else "paid" if self.foreign_bonuses() >= self.round.reward > 0 else "late"
        if status not in (records.AWAITING, *records.WORKING) and (status or self.expected):
            return "unconfirmed"
        return "decide" if self.grounds else "payable"

    @property
    def standing_words(self) -> str:
        return STANDINGS[self.standing]

    @property
    def approvable(self) -> bool:
        undecided = self.standing in ("payable", "decide", "refused", "asked_to_return")
        return undecided and self.status in (records.AWAITING, *records.WORKING)

    @property
    def returnable(self) -> bool:
        return self.standing in ("payable", "decide", "refused") and self.status == records.AWAITING

    @property
    def rejectable(self) -> bool:
        return self.approvable and self.status == records.AWAITING and bool(self.grounds)


def entries(round: Round) -> list[Entry]:
    expire_leases(round.study_id)
    submissions = list(round.submissions.order_by("pk"))
    linked = {submission.assignment_id: submission for submission in submissions}
    by_assignment, by_submission = defaultdict(list), defaultdict(list)
    for payment in round.payments.select_related("payout"):
        by_assignment[payment.assignment_id].append(payment)
        by_submission[payment.submission_id].append(payment)
    failures = Check.objects.filter(assignment__round=round, kind=Check.Kind.ATTENTION, passed=False)
    failed = dict(failures.values_list("assignment").annotate(Count("pk")))
    managed = listing_of(round) is not None
    heard_at = max((row.read_at for row in submissions if row.remote_id), default=None)
    people = round.assignments.filter(source=Assignment.Source.ANNOTATOR).only(*FIELDS).order_by("pk")
    found = [
        Entry(
            round,
            ours,
            linked.get(ours.pk),
            ours.participant,
            by_assignment[ours.pk],
            failed.get(ours.pk, 0),
            expected=managed or (heard_at is not None and ours.started_at < heard_at),
        )
        for ours in people.annotate(participant=F("annotator__prolific_id"))
    ]
    found += [Entry(round, None, row, payments=by_submission[row.pk]) for row in submissions if not row.assignment_id]
    if len(times := finishing_times(found)) > 1:
        too_quick = statistics.fmean(times) - 3 * statistics.stdev(times)
        for entry in found:
            entry.too_quick = too_quick
    return found


def finishing_times(people: list[Entry]) -> list[float]:
    finishers = [entry for entry in people if entry.completed and entry.status != records.NOT_FOUND]
    return [entry.seconds for entry in finishers if entry.seconds is not None]


def approval_list(people: list[Entry]) -> str:
    """For Prolific's bulk approval, which takes participant IDs with commas between."""
    return ",".join(entry.prolific_id for entry in people if entry.standing == "payable")
