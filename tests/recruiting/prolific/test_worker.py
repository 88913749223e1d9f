"""With a real worker, which is killed at the worst moment."""

from tests.recruiting.prolific import stand_in
from tests.services import wait_until

PUBLISH = "from tests.recruiting.prolific.helpers import published_round; published_round(1)"
FINISH_LATE_AND_CONFIRM = """
from django.test import Client
from annotation.models import Round
from recruiting.prolific.following import handover
from recruiting.prolific.paying import bonuses
from recruiting.prolific.paying import payouts
from recruiting.prolific.calls import records
from recruiting.prolific.readings import tracking
from tests.recruiting.prolific.helpers import visitor
round = Round.objects.get()
person = visitor(round, {submission!r}, client=Client(SERVER_NAME="127.0.0.1")).start()
person.finish()
tracking.store(round, [records.Record(person.session_id, person.prolific_id, records.TIMED_OUT)])
payout = payouts.prepare(round, bonuses.propose(round, "reward"))
handover.confirm_payout(payout, payout.cost)
"""
STATE = "from recruiting.prolific.models import Payout; print(Payout.objects.get().state)"


def test_a_worker_that_dies_while_paying_is_followed_by_one_that_does_not_pay_again(installation, prolific):
    installation.env |= {
        "PARTWISE_URL": "http://study.example.org",
        "PARTWISE_JOB_STALE_SECONDS": "2",
        "PROLIFIC_API_URL": prolific.url,
        "PROLIFIC_API_TOKEN": stand_in.TOKEN,
        "PROLIFIC_POLL_SECONDS": "0.1",
    }
    installation.python(PUBLISH)
    submission = prolific.begin()
    installation.python(FINISH_LATE_AND_CONFIRM.format(submission=submission))
    submission["status"] = "TIMED-OUT"
    worker = installation.worker()
    prolific.fail("POST", "/pay/$", worker.kill)
    with worker:
        wait_until(lambda: submission["bonus_payments"])
        polls = prolific.count("GET", "^/submissions/$")
        worker.start()
        # The dead worker's job runs again, and then the scheduler polls.
        wait_until(lambda: prolific.count("GET", "^/submissions/$") >= polls + 2)
        log = worker.output()
    assert (installation.python(STATE), submission["bonus_payments"]) == ("paid", [150])
    assert stand_in.TOKEN not in log and submission["id"] not in log and "Traceback" not in log
