import threading
from datetime import timedelta

from django.db import connection
from django.db.models import F

from annotation import history
from annotation.models import Assignment
from annotation.planning import plans
from partwise.errors import Refused
from partwise.jobs import runner
from partwise.jobs.models import Job
from recruiting.prolific.following import handover, syncing
from recruiting.prolific.models import Action, Listing
from recruiting.prolific.paying import bonuses, ledger, payouts, reconciling
from recruiting.prolific.study import drafts, spending
from tests.annotators import Annotator
from tests.factories import make_study

# One page for each annotator, estimated at ten minutes, for 1.50.
PROTOCOL = """
title: Moods
confidence: false
feedback: false
checks: {count: 0}
pay: {seconds_per_part: 600}
example: [{text: An example sentence.}]
questions: [{key: mood, type: single, label: Mood, options: {glad: glad, sad: sad, calm: calm}}]
"""


def planned_round(seats=3, settings=(), **options):
    study = make_study([1] * seats, PROTOCOL, settings, **options)
    return plans.make_plan(study, plans.Options(capacity=1))[0].round


def published_round(*arguments, **options):
    round = planned_round(*arguments, **options)
    drafts.create_draft(round)
    spending.publish(round, spending.publishing_quote(round).cost)
    return round


def visitor(round, submission, **options):
    person = Annotator(round.entry_url, prolific_id=submission["participant"], session_id=submission["id"], **options)
    person.submission = submission
    return person


def starter(prolific, round, **options):
    return visitor(round, prolific.begin(), **options).start()


def finisher(prolific, round, minutes=3, **options):
    person = starter(prolific, round, **options)
    prolific.submit(person.submission, person.finish().code, minutes)
    return person


def late_finisher(prolific, round):
    person = starter(prolific, round)
    person.submission["status"] = "TIMED-OUT"
    person.finish()
    return person


def assignment_of(person):
    return Assignment.objects.get(session_id=person.session_id)


def entry_of(round, person):
    return next(entry for entry in ledger.entries(round) if entry.prolific_id == person.prolific_id)


def findings(round):
    round.refresh_from_db()
    return sorted(each.kind for each in reconciling.disagreements(round, ledger.entries(round)))


def run_jobs():
    for job in Job.objects.filter(state="queued"):
        runner.run(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error


def poll(round):
    syncing.sync_soon(round)
    run_jobs()


def pass_time(minutes):
    """As far as actions and outages go."""
    gone = timedelta(minutes=minutes)
    Action.objects.update(sent_at=F("sent_at") - gone, expires_at=F("expires_at") - gone)
    Listing.objects.update(down_until=F("down_until") - gone)


def states(kind):
    return list(Action.objects.filter(kind=kind).order_by("pk").values_list("state", flat=True))


def history_of(round):
    return "\n".join(reversed([entry.message for entry in history.of_study(round.study)]))


def prepare(round, *arguments):
    return payouts.prepare(round, bonuses.propose(round, *arguments))


def pay(payout, user=None):
    handover.confirm_payout(payout, payout.cost, user)
    run_jobs()
    payout.refresh_from_db()
    return payout


def at_once(*functions):
    """Runs each in a thread of its own. A refusal is a fair outcome of a race; any other error fails the test."""
    barrier, errors = threading.Barrier(len(functions)), []

    def run(function):
        barrier.wait()
        try:
            function()
        except Refused:
            pass
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    threads = [threading.Thread(target=run, args=[function]) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not errors
