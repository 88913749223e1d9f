import random
from collections import Counter

from annotation.models import COUNTED, Answer
from annotation.planning import rounds
from recruiting.prolific.following import handover, webhooks
from recruiting.prolific.paying import bonuses, ledger, payouts
from tests.recruiting.prolific.helpers import findings, poll, published_round, run_jobs, starter
from tests.recruiting.prolific.stand_in import WORKSPACE

# Everyone in the first line ends up holding a seat.
FATES = {"finishes": 33, "no code": 4, "late, and first": 3} | {"late, and second": 5, "returns": 9, "times out": 6}


def test_sixty_participants_fill_every_seat_once_and_every_finisher_is_paid_once(db, prolific, client):
    rng, round = random.Random(5), published_round(40)
    webhooks.subscribe(round)
    fates = list(Counter(FATES).elements())
    rng.shuffle(fates)
    # The last to come finds one seat left, so that those who left must have been noticed.
    fates.append(fates.pop(fates.index("finishes")))
    people, events = [], []
    for fate in fates:
        person = starter(prolific, round)
        assert person.page.kind == "rate"
        people.append((person, fate))
        events.append(prolific.event(person.submission))
        if fate in ("finishes", "no code"):
            code = person.finish().code
            prolific.submit(person.submission, code if fate == "finishes" else None)
        else:
            person.submission["status"] = "RETURNED" if fate == "returns" else "TIMED-OUT"
        if fate == "late, and first":
            person.finish()
        events.append(prolific.event(person.submission))
        # Some events never come, and others come late or twice.
        for body, headers in rng.choices(events, k=rng.randrange(3)):
            client.post(f"/prolific/events/{WORKSPACE}/", body, "application/json", headers=headers)
    for person, fate in people:
        if fate == "late, and second":
            assert person.finish().code == round.codes["done"]

    prolific.fail("GET", "^/submissions/$", 429, times=2)
    poll(round)
    assert not prolific.has_place()
    prolific.fail("POST", "submissions.*transition", 429, times=3)
    prolific.fail("POST", "submissions.*transition", "lost")
    prolific.fail("POST", "/pay/", "lost")
    payable = [entry.submission.pk for entry in ledger.entries(round) if entry.standing == "payable"]
    payout = payouts.prepare(round, bonuses.propose(round, "reward"))
    for _ in range(3):
        handover.approve(round, payable)
        handover.confirm_payout(payout, payout.cost)
        run_jobs()
    rounds.close_round(round)
    run_jobs()

    assert len(people) == 60 and not prolific.faults
    counted = round.assignments.filter(COUNTED)
    assert sorted(counted.values_list("seat", flat=True)) == sorted(round.seats.values_list("pk", flat=True))
    assert Answer.objects.count() == 45
    for person, fate in people:
        assert prolific.earned(person.submission) == (0 if fate in ("returns", "times out") else 150), fate
    assert Counter(entry.standing for entry in ledger.entries(round)) == {"paid": 45, "not_owed": 15}
    assert (findings(round), prolific.study["status"]) == ([], "COMPLETED")
