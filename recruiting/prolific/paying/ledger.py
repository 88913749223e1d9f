"""Reading everyone in a round, or some of them, in a fixed number of queries."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection

from django.db.models import Count, Max, Q, QuerySet

from annotation.models import Assignment, Check, Round
from annotation.review import monitoring
from annotation.work.seats import expire_leases
from partwise.errors import Refused
from recruiting.prolific.calls import lifecycle
from recruiting.prolific.models import Action, Payment, Payout, Ruling, Submission, listing_of
from recruiting.prolific.paying.entry import Decision, Entry, Ours, Standing, Theirs


def entries(round: Round) -> list[Entry]:
    """Assignments in order, then the submissions that have none."""
    return read(round, round.assignments.all(), round.submissions.all(), Q())


def entries_of(round: Round, assignments: QuerySet[Assignment]) -> list[Entry]:
    """Some of the round's people, at the cost of reading only those."""
    theirs = Q(assignment__in=assignments)
    return read(round, assignments, round.submissions.filter(theirs), theirs)


def entries_for(round: Round, wanted: Collection[int]) -> dict[int, Entry]:
    """By submission, of those that the round has."""
    submissions = round.submissions.filter(pk__in=wanted)
    assignments = round.assignments.filter(pk__in=submissions.values("assignment"))
    found = read(round, assignments, submissions, Q(assignment__in=assignments))
    return {entry.submission.pk: entry for entry in found if entry.submission}


def entry_for(round: Round, submission: int) -> Entry:
    for entry in entries_for(round, [submission]).values():
        return entry
    raise Refused(f"Round {round.number} has no submission {submission}.")


def read(
    round: Round, assignments: QuerySet[Assignment], submissions: QuerySet[Submission], own: Q
) -> list[Entry]:
    """`own` picks these people's rows from any table that has an `assignment`."""
    expire_leases(round.study_id)
    lifecycle.lapse(round)
    assignments = assignments.filter(source=Assignment.Source.ANNOTATOR)

    rows = [Theirs(*row) for row in submissions.order_by("pk").values_list(*Theirs._fields)]
    by_assignment = {row.assignment_id: row for row in rows}
    decisions = last_decisions(submissions)
    rulings = rulings_of(round, own)
    payments = payments_of(round, own)
    failed_checks = failed_checks_of(round, own)
    has_api = listing_of(round) is not None
    heard_of = set() if has_api else started_before_last_news(round, assignments)
    times = monitoring.finishing_times(round)
    too_quick = limit_of_speed(times.values())

    found = []
    people = assignments.order_by("pk").values_list("annotator__outside_id", *Ours._fields)
    for prolific_id, pk, *rest in people:
        theirs = by_assignment.get(pk)
        entry = Entry(
            round,
            Ours(pk, *rest),
            theirs,
            prolific_id,
            payments=payments.get(pk, ()),
            decision=decisions.get(theirs.pk) if theirs else None,
            owed=rulings.get(pk),
            failed_checks=failed_checks.get(pk, 0),
            expected=has_api or pk in heard_of,
            seconds=times.get(pk),
            too_quick=too_quick,
        )
        found.append(entry)
    for row in rows:
        if row.assignment_id is None:
            found.append(Entry(round, None, row, decision=decisions.get(row.pk)))
    return found


def last_decisions(submissions: QuerySet[Submission]) -> dict[int, Decision]:
    """By submission."""
    actions = Action.objects.filter(submission__in=submissions).order_by("pk")
    decisions = [Decision(*row) for row in actions.values_list(*Decision._fields)]
    return {decision.submission_id: decision for decision in decisions}


# These three are by assignment.


def rulings_of(round: Round, own: Q) -> dict[int, bool]:
    rulings = Ruling.objects.filter(own, assignment__round=round)
    return dict(rulings.values_list("assignment", "owed"))


def failed_checks_of(round: Round, own: Q) -> dict[int, int]:
    checks = Check.objects.filter(own, assignment__round=round, kind=Check.Kind.ATTENTION)
    return dict(checks.filter(passed=False).values_list("assignment").annotate(Count("pk")))


def payments_of(round: Round, own: Q) -> dict[int | None, list[Payment]]:
    lines = list(round.payments.filter(own, payout__isnull=False))
    if not lines:
        return {}
    # The payouts are read last, so a line of one that was just cancelled is known for what it is.
    payouts = round.payouts.select_related("action").in_bulk()
    found = defaultdict(list)
    for payment in lines:
        payment.payout = payouts[payment.payout_id]
        if payment.payout.state != Payout.State.CANCELLED:
            found[payment.assignment_id].append(payment)
    return found


def started_before_last_news(round: Round, assignments: QuerySet[Assignment]) -> set[int]:
    """Those whom the last export ought to have held."""
    # Erasure makes rows too, and they are no news from Prolific.
    heard_at = round.submissions.exclude(remote_id="").aggregate(last=Max("read_at"))["last"]
    if heard_at is None:
        return set()
    return set(assignments.filter(started_at__lt=heard_at).values_list("pk", flat=True))


def limit_of_speed(times: Collection[float]) -> float:
    """Prolific allows a rejection for speed from three standard deviations below the mean."""
    if len(times) < 2:
        return 0
    mean = statistics.fmean(times)
    # statistics.stdev works in exact fractions, which is many times slower.
    variance = math.fsum((seconds - mean) ** 2 for seconds in times) / (len(times) - 1)
    return mean - 3 * math.sqrt(variance)


def timing(round: Round, people: list[Entry]) -> monitoring.Timing:
    times = [entry.seconds for entry in people if entry.seconds is not None]
    return monitoring.timing_of(round, times)


def with_standing(people: list[Entry], standing: str) -> list[Entry]:
    return [entry for entry in people if entry.standing == standing]


def approval_list(people: list[Entry]) -> str:
    """For Prolific's bulk approval, which takes IDs with commas between."""
    return ",".join(entry.payee for entry in with_standing(people, Standing.PAYABLE))
