"""Rows as version 0.1.0 left them, in the middle of paying, are migrated and carried on with."""

from contextlib import contextmanager
from datetime import timedelta

from django.contrib.admin.models import CHANGE, LogEntry
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotation.models import COUNTED, Assignment
from partwise.jobs.models import Job
from recruiting.prolific.calls import records
from recruiting.prolific.models import Action, Listing, Payout, Submission
from tests.recruiting.prolific.helpers import (
    entry_of,
    finisher,
    planned_round,
    poll,
    published_round,
    run_jobs,
    states,
)

# For each person: their status on Prolific, and the bonuses that it shows.
PEOPLE = {
    "approved": ("APPROVED", []),
    "approving": ("AWAITING REVIEW", []),
    "refused": ("AWAITING REVIEW", []),
    "wrongly asked": ("AWAITING REVIEW", []),
    "returned": ("RETURNED", []),
    "sent back": ("RETURNED", []),
    "one bonus for two": ("APPROVED", [20, 50]),
    "vouched for": ("APPROVED", []),
    "prepared": ("TIMED-OUT", []),
    "confirmed": ("TIMED-OUT", []),
    "unclear": ("TIMED-OUT", []),
    "sent": ("TIMED-OUT", []),
    "paid": ("TIMED-OUT", [150]),
}


@contextmanager
def as_released():
    """Yields 0.1.0's models, on empty tables."""
    for model in (Action, Submission, Listing, Job):
        model.objects.all().delete()
    executor = MigrationExecutor(connection)
    try:
        yield executor.migrate([("prolific", "0001_initial")]).apps
    finally:
        MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())


def fill(apps, prolific, round, other, people, user):
    old = {name: apps.get_model("prolific", name).objects for name in ("Listing", "Submission", "Payout", "Payment")}
    now, study, rows = timezone.now(), prolific.study, {}
    place = {"workspace": "a" * 24, "project": study["project"]}
    old["Listing"].create(
        round_id=round.pk, internal_name="one", remote_id=study["id"], status="ACTIVE", places=len(people), **place
    )
    old["Listing"].create(round_id=other.pk, internal_name="lost", **place)
    for name, person in people.items():
        status, bonuses = PEOPLE[name]
        person.submission.update(status=status, bonus_payments=list(bonuses))
        submission = old["Submission"].create(
            round_id=round.pk,
            assignment_id=Assignment.objects.values_list("pk", flat=True).get(session_id=person.session_id),
            remote_id=person.session_id,
            digest=records.digest(person.session_id),
            status=records.plain_status(status),
            bonuses=bonuses,
            return_requested=name in ("wrongly asked", "sent back"),
            started_at=now - timedelta(minutes=7),
            completed_at=now,
        )
        rows[name] = {"round_id": round.pk, "assignment_id": submission.assignment_id, "submission": submission}
    for name, problem in [("approved", ""), ("approving", ""), ("refused", "Prolific refused: No.")]:
        old["Payment"].create(**rows[name], purpose="reward", amount=150, problem=problem)

    def payout(name, state, purpose="reward", amount=150, earlier=()):
        lines = f"{people[name].session_id},{amount / 100}"
        made = old["Payout"].create(
            round_id=round.pk,
            purpose=purpose,
            state=state,
            by_hand=False,
            remote_id=prolific.register_bonuses(study["id"], lines)["id"],
            amount=amount,
            cost=amount * 2,
            confirmed_by_id=user.pk,
            sent_at=None if state in ("prepared", "confirmed") else timezone.now(),
        )
        if state != "cancelled":
            old["Payment"].create(**rows[name], payout=made, purpose=purpose, amount=amount, earlier=list(earlier))
        return made

    for state in ("prepared", "confirmed", "unclear", "sent", "paid"):
        payout(state, state)
    payout("paid", "cancelled", "dropped")
    for purpose in ("first", "second"):
        payout("one bonus for two", "paid", purpose, 50, earlier=[20])
    vouched = payout("vouched for", "paid", "thanks", 50)
    LogEntry.objects.log_actions(
        user.pk, [round], CHANGE, f"Recorded as paid payout {vouched.pk}, of £0.50 in bonuses."
    )


def test_listings_submissions_payouts_and_payments_are_carried_over(transactional_db, prolific, admin_user):
    round = published_round(len(PEOPLE))
    people = {name: finisher(prolific, round) for name in PEOPLE}
    other = planned_round(slug="other")
    with as_released() as apps:
        fill(apps, prolific, round, other, people, admin_user)

    def standings():
        return {name: entry_of(round, person).standing for name, person in people.items()}

    expected = dict.fromkeys(PEOPLE, "paid") | {
        "approving": "in_doubt",
        "refused": "refused",
        "wrongly asked": "asked_to_return",
        "returned": "decide",
        "sent back": "not_owed",
        "prepared": "prepared",
        "confirmed": "paying",
        "unclear": "in_doubt",
        "sent": "paying",
    }
    assert standings() == expected
    assert [payout.state for payout in Payout.objects.order_by("pk")] == [
        *("prepared", "confirmed", "unclear", "sent", "paid", "cancelled"),
        *("unclear", "paid", "paid"),
    ]
    assert (states("draft"), states("publish")) == (["confirmed", "unknown"], ["confirmed"])
    assert set(Action.objects.filter(kind="bonus").values_list("user", flat=True)) == {admin_user.pk}
    shared = entry_of(round, people["one bonus for two"])
    assert (shared.foreign_bonuses, shared.seconds) == (20, 7 * 60)
    assert Assignment.objects.filter(COUNTED).count() == len(PEOPLE) - 2

    people["sent"].submission["bonus_payments"].append(150)
    Job.objects.create(function="sync with Prolific", arguments={"round_id": round.pk}, title="Old")
    run_jobs()
    poll(round)
    paid_now = dict.fromkeys(["approving", "confirmed", "sent"], "paid")
    assert standings() == expected | paid_now | {"wrongly asked": "payable"}
    assert len(prolific.transactions) == 1
    assert [prolific.earned(people[name].submission) for name in (*paid_now, "unclear")] == [150, 150, 150, 0]
