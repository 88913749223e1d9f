"""Everyone in a round, by our records and by Prolific's, with what each is owed."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Max
from django.utils.functional import cached_property

from annotation import monitoring
from annotation.models import COMPLETED, Assignment, Check, Round, Status
from annotation.prolific import records
from annotation.prolific.models import REWARD, Payment, Payout, listing_of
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
MAYBE_PAID = (Payout.State.UNCLEAR, Payout.State.SENT, Payout.State.PAID)


class Ours(NamedTuple):
    """Of an assignment. A whole round is read for each page, and model instances would take most of that time."""

    pk: int
    status: str
    review: str
    failed_checks: bool
    work_done: int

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
    bonuses: list[int]


@dataclass(eq=False)
class Entry:
    round: Round
    assignment: Ours | None
    submission: Theirs | None
    prolific_id: str = ""
    payments: Sequence[Payment] = ()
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
    def erased(self) -> bool:
        return self.assignment is not None and not self.prolific_id

    def payment(self, purpose: str) -> Payment | None:
        return next((payment for payment in self.payments if payment.purpose == purpose), None)

    def foreign_bonuses(self, shown: list[int] | None = None) -> int:
        """The sum of the bonuses on Prolific that Partwise did not send."""
        if shown is None:
            shown = self.submission.bonuses if self.submission else []
        if not shown:
            return 0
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
    """Assignments in order, then the submissions that have none."""
    expire_leases(round.study_id)
    submissions = [Theirs(*row) for row in round.submissions.order_by("pk").values_list(*Theirs._fields)]
    linked = {submission.assignment_id: submission for submission in submissions}
    by_assignment, by_submission = defaultdict(list), defaultdict(list)
    for payment in round.payments.prefetch_related("payout"):
        by_assignment[payment.assignment_id].append(payment)
        by_submission[payment.submission_id].append(payment)
    failures = Check.objects.filter(assignment__round=round, kind=Check.Kind.ATTENTION, passed=False)
    failed = dict(failures.values_list("assignment").annotate(Count("pk")))
    people = round.assignments.filter(source=Assignment.Source.ANNOTATOR).order_by("pk")
    heard_at = round.submissions.exclude(remote_id="").aggregate(last=Max("read_at"))["last"]
    heard_of = set(people.filter(started_at__lt=heard_at).values_list("pk", flat=True) if heard_at else ())
    managed, times = listing_of(round) is not None, monitoring.finishing_times(round)
    too_quick = statistics.fmean(times.values()) - 3 * statistics.stdev(times.values()) if len(times) > 1 else 0
    found = [
        Entry(
            round,
            Ours(pk, *rest),
            linked.get(pk),
            participant,
            by_assignment.get(pk, ()),
            failed.get(pk, 0),
            managed or pk in heard_of,
            times.get(pk),
            too_quick,
        )
        for participant, pk, *rest in people.values_list("annotator__prolific_id", *Ours._fields)
    ]
    seatless = [row for row in submissions if not row.assignment_id]
    return found + [Entry(round, None, row, payments=by_submission[row.pk]) for row in seatless]


def timing(round: Round, people: list[Entry]) -> monitoring.Timing:
    return monitoring.timing_of(round, [entry.seconds for entry in people if entry.seconds is not None])


def approval_list(people: list[Entry]) -> str:
    """For Prolific's bulk approval, which takes participant IDs with commas between."""
    return ",".join(entry.prolific_id for entry in people if entry.standing == "payable")
