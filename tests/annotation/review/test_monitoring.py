from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Assignment
from annotation.review import monitoring
from annotation.work import seats
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db


def seat(round, **fields):
    Assignment.objects.filter(pk=seats.take_seat(round, seats.Visitor()).pk).update(**fields)


def test_seats_are_free_held_or_done_and_a_lapsed_lease_is_free():
    round = open_first_round(make_study([1] * 6), capacity=1)
    seat(round, status="finished", review="accepted", failed_checks=True)
    seat(round, status="finished", failed_checks=True)
    seat(round, status="finished")
    seat(round, status="active")
    seat(round, expires_at=timezone.now() - timedelta(seconds=1))
    tally = monitoring.tallies(round.study.rounds.all())[round.pk]
    assert (tally.free, tally.held, tally.done, tally.unusable, tally.undecided) == (2, 1, 3, 1, 2)


def test_a_pair_is_complete_when_every_seat_counts():
    round = open_first_round(make_study([1] * 6), capacity=1, paired=3)
    for fields in ({}, {}, {}, {"review": "excluded"}, {}):
        seat(round, status="finished", **fields)
    assert monitoring.complete_pairs(round) == (1, 3)


def test_real_pay_is_the_reward_over_the_median_time_of_all_who_finished():
    round = open_first_round(make_study([6] * 20), capacity=24)
    assert (round.reward, monitoring.timing(round)) == (300, (None, None, 0))
    for minutes, status in [(10, "finished"), (20, "finished"), (28, "surplus"), (90, "finished"), (1, "withdrawn")]:
        seat(round, status=status, duration=minutes * 60)
    # £3 for 24 minutes is £7.50 an hour, and £9 an hour would have been £3.60.
    assert monitoring.timing(round) == (24 * 60, 750, 60)


def test_dropouts_are_counted_at_the_last_page_seen():
    round = open_first_round(make_study([4, 4], settings=["checks.count=0"]), capacity=12)
    for pages in (1, 2, 4, 5, 10):
        person = Annotator(round.entry_url).start()
        for _ in range(pages):
            person.submit()
        person.withdraw()
    seats.take_seat(round, seats.Visitor(), now=timezone.now() - timedelta(days=1))
    seats.expire_leases(round.study_id)
    assert {place: dict(ways) for place, ways in monitoring.dropouts(round).items() if ways} == {
        "Instructions": {"expired": 1},
        "Parts 1–2": {"withdrawn": 1},
        "Parts 3–4": {"withdrawn": 2},
        "Parts 5–6": {"withdrawn": 1},
        "Feedback": {"withdrawn": 1},
    }
