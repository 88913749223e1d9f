"""Version 0.1.0 kept a state of its own on listings, payouts and payments. Each becomes an action."""

from collections import Counter, defaultdict
from datetime import timedelta

from django.db import migrations
from django.utils import timezone

PAID, LEFT = ("APPROVED", "PARTIALLY APPROVED"), ("RETURNED", "TIMED OUT")
PAYOUT_STATES = {
    "confirmed": "intended",
    "unclear": "unknown",
    "sent": "sent",
    "paid": "confirmed",
    "cancelled": "refused",
}
MAYBE_PAID = ("unclear", "sent", "paid")
UPGRADED = "Partwise was upgraded before Prolific confirmed it."
SHARED_BONUS = "It was taken for paid, but Prolific does not show a bonus of its own for each of its people."


def carry_listings(apps, schema_editor):
    Action, Listing = apps.get_model("prolific", "Action"), apps.get_model("prolific", "Listing")
    now = timezone.now()
    for listing in Listing.objects.select_related("round"):
        shared = {"round_id": listing.round_id, "created_at": listing.created_at, "attempts": 1}
        if not listing.remote_id:
            Action.objects.create(kind="draft", state="unknown", note=UPGRADED, sent_at=now, **shared)
            continue
        Action.objects.create(kind="draft", state="confirmed", **shared)
        if listing.status not in ("UNPUBLISHED", "SCHEDULED"):
            Action.objects.create(kind="publish", state="confirmed", sent_at=listing.round.opened_at, **shared)
    # A reading corrects what 0.1.0 stored without knowing it, such as a request for a return that failed.
    Listing.objects.update(due_at=now)


def carry_approvals(apps, schema_editor):
    Action, Payment = apps.get_model("prolific", "Action"), apps.get_model("prolific", "Payment")
    for payment in Payment.objects.filter(payout=None).select_related("submission").order_by("pk"):
        status = payment.submission.status
        if status in PAID:
            outcome = {"state": "confirmed", "attempts": 1}
        elif payment.problem:
            outcome = {"state": "refused", "attempts": 1, "answer": "declined", "note": payment.problem}
        elif status == "AWAITING REVIEW":
            outcome = {"state": "unknown", "attempts": 1, "sent_at": timezone.now(), "note": UPGRADED}
        else:
            outcome = {"state": "intended"}
        Action.objects.create(round_id=payment.round_id, kind="approve", submission_id=payment.submission_id, **outcome)
        if outcome["state"] == "refused":
            payment.delete()


def carry_submissions(apps, schema_editor):
    Payment, Submission = apps.get_model("prolific", "Payment"), apps.get_model("prolific", "Submission")
    lines = defaultdict(list)
    for payment in Payment.objects.exclude(payout=None).select_related("payout").order_by("payout__sent_at", "pk"):
        lines[payment.assignment_id].append(payment)
    for submission in Submission.objects.iterator():
        start, end = submission.started_at, submission.completed_at
        if start and end and end > start:
            submission.seconds = (end - start).total_seconds()
        own = lines.get(submission.assignment_id, [])
        submission.has_left = submission.status in LEFT or any(payment.purpose == "reward" for payment in own)
        submission.bonuses_due = submission.has_left
        submission.foreign_bonuses = match_bonuses(submission.bonuses, own)
        submission.save()


def match_bonuses(shown, payments):
    """Give each bonus that Prolific showed to at most one payment. Returns those that came from elsewhere."""
    sent = [payment for payment in payments if payment.payout.state in MAYBE_PAID]
    foreign, ours = Counter(), Counter()
    for payment in sent:
        foreign |= Counter(payment.earlier) - ours
        ours[payment.amount] += 1
    unclaimed = Counter(shown) - foreign
    # Where two shared a bonus, the earlier one had not shown up when the later one was sent.
    for payment in reversed(sent):
        if payment.payout.state == "paid" and unclaimed[payment.amount]:
            unclaimed[payment.amount] -= 1
            payment.arrived = True
    for payment in payments:
        payment.foreign_seen = sum((Counter(payment.earlier) - ours).elements())
        payment.save()
    awaited = Counter(payment.amount for payment in sent if not payment.arrived)
    return list((foreign + (unclaimed - awaited)).elements())


def carry_payouts(apps, schema_editor):
    Action, Payout = apps.get_model("prolific", "Action"), apps.get_model("prolific", "Payout")
    history = apps.get_model("admin", "LogEntry").objects
    for payout in Payout.objects.exclude(state="prepared").order_by("pk"):
        action = Action(
            round_id=payout.round_id,
            kind="bonus",
            payout=payout,
            state=PAYOUT_STATES[payout.state],
            user_id=payout.confirmed_by_id,
            cost=payout.cost,
            note=payout.problem,
            attempts=int(payout.sent_at is not None),
            created_at=payout.created_at,
            sent_at=payout.sent_at,
        )
        if payout.state == "sent":
            action.answer, action.expires_at = "accepted", payout.sent_at + timedelta(minutes=30)
        elif payout.state == "paid" and not payout.by_hand:
            unseen = payout.payments.filter(arrived=False).exclude(submission__remote_id="")
            vouched = history.filter(change_message__startswith=f"Recorded as paid payout {payout.pk},")
            if unseen.exists() and not vouched.exists():
                action.state, action.note = "unknown", SHARED_BONUS
        action.save()


def hold_back_returned_work(apps, schema_editor):
    """An acceptance stays, since 0.1.0 asked for one after a return."""
    Assignment = apps.get_model("annotation", "Assignment")
    Assignment.objects.filter(submission__status="RETURNED").update(held_back=True)


def keep_those_not_owed(apps, schema_editor):
    """Whoever returned on request was not owed the reward. That is now a decision, which can be changed."""
    Ruling, Submission = apps.get_model("prolific", "Ruling"), apps.get_model("prolific", "Submission")
    sent_back = Submission.objects.filter(
        status__in=LEFT, return_requested=True, assignment__status__in=("finished", "surplus")
    ).exclude(payments__purpose="reward")
    Ruling.objects.bulk_create(Ruling(assignment_id=row.assignment_id, owed=False) for row in sent_back)


class Migration(migrations.Migration):
    dependencies = [("prolific", "0002_life_cycle"), ("admin", "0003_logentry_add_action_flag_choices")]
    # It reads the history where 0.1.0 kept it.
    run_before = [("annotation", "0008_move_the_history")]

    operations = [
        migrations.RunPython(carry_listings, migrations.RunPython.noop),
        migrations.RunPython(carry_approvals, migrations.RunPython.noop),
        migrations.RunPython(carry_submissions, migrations.RunPython.noop),
        migrations.RunPython(carry_payouts, migrations.RunPython.noop),
        migrations.RunPython(hold_back_returned_work, migrations.RunPython.noop),
        migrations.RunPython(keep_those_not_owed, migrations.RunPython.noop),
    ]
