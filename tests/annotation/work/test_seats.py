import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from annotation.models import Answer, Assignment
from annotation.work import seats
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db


def at_once(tasks):
    barrier = threading.Barrier(len(tasks))

    def run(task):
        barrier.wait()
        try:
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


def let_leases_run_out():
    Assignment.objects.filter(status="active").update(expires_at=timezone.now() - timedelta(seconds=1))


def statuses():
    return list(Assignment.objects.order_by("pk").values_list("status", flat=True))


@pytest.mark.django_db(transaction=True)
def test_sixty_people_at_once_fill_ten_seats():
    round = open_first_round(make_study([4] * 10), capacity=4)
    crowd = [Annotator(round.entry_url) for _ in range(60)]
    for person in crowd:
        person.arrive()
    pages = at_once([person.submit for person in crowd])
    assert Counter(page.code for page in pages) == {None: 10, round.codes["no_seat"]: 50}
    assert Assignment.objects.count() == Assignment.objects.values("batch").distinct().count() == 10


@pytest.mark.django_db(transaction=True)
def test_copies_of_one_submission_at_once_store_one_assignment_and_one_answer():
    round = open_first_round(make_study([4] * 10), capacity=4)
    tabs = [Annotator(round.entry_url, prolific_id="same", session_id="same") for _ in range(8)]
    for tab in tabs:
        tab.arrive()
    for _ in ("consent", "instructions", "first part"):
        at_once([tab.submit for tab in tabs])
    assert (Assignment.objects.count(), Answer.objects.count()) == (1, 1)


@pytest.mark.django_db(transaction=True)
def test_of_two_who_finish_at_once_one_counts():
    round = open_first_round(make_study([2]))
    late = Annotator(round.entry_url).start()
    let_leases_run_out()
    both = [late, Annotator(round.entry_url).start()]
    for person in both:
        person.until("feedback")
    assert [page.code for page in at_once([person.submit for person in both])] == [round.codes["done"]] * 2
    assert sorted(statuses()) == ["finished", "surplus"]


def test_the_database_refuses_a_second_holder():
    round = open_first_round(make_study([4, 4]), capacity=4)
    first, second = (seats.take_seat(round, seats.Visitor(name)) for name in "ab")
    for clash in ({"seat": first.seat}, {"annotator": first.annotator}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Assignment.objects.filter(pk=second.pk).update(**clash)


def test_an_abandoned_seat_is_offered_again_from_the_first_part():
    round = open_first_round()
    leaver = Annotator(round.entry_url).start()
    opening = leaver.page.markers
    for _ in range(3):
        leaver.submit()
    assert Annotator(round.entry_url).start().page.code == round.codes["no_seat"]
    let_leases_run_out()
    replacement = Annotator(round.entry_url).start()
    assert [part for _, part in replacement.page.markers] == [part for _, part in opening] == [1]
    assert "emotion" not in replacement.page.untouched()
    replacement.finish()
    assert Counter(row["status"] for row in exported_rows(round.study, "all")) == {"expired": 3, "finished": 12}


@pytest.mark.parametrize(
    ("late_first", "attentive", "expected"),
    [
        (True, True, ["finished", "surplus"]),
        (False, True, ["surplus", "finished"]),
        (True, False, ["surplus", "finished"]),
    ],
)
def test_a_late_finisher_is_kept_and_paid_and_the_seat_counts_one(late_first, attentive, expected):
    round = open_first_round()
    late = Annotator(round.entry_url, attentive=attentive).start()
    let_leases_run_out()
    replacement = Annotator(round.entry_url).start()
    for person in (late, replacement) if late_first else (replacement, late):
        assert person.finish().code == round.codes["done"]
    assert statuses() == expected
    assert (len(list(exported_rows(round.study))), len(list(exported_rows(round.study, "all")))) == (12, 24)


def test_a_started_pair_is_filled_before_a_new_one_opens():
    round = open_first_round(make_study([4] * 6), capacity=4, paired=3)
    people = [Annotator(round.entry_url).start() for _ in range(3)]
    assert list(Assignment.objects.order_by("pk").values_list("batch__number", flat=True)) == [1, 1, 2]
    people[0].withdraw()
    people[1].withdraw()
    assert seats.take_seat(round, seats.Visitor("next")).batch.number == 2


def test_random_arms_stay_balanced_through_dropouts():
    round = open_first_round(make_study([2] * 30, settings=["prefill=random"]), capacity=2)
    for number in range(30):
        assignment = seats.take_seat(round, seats.Visitor(f"p{number}"))
        if number < 20 and assignment.arm == "blank" and number % 3:
            seats.release(assignment, "withdrawn")
        arms = Counter(Assignment.objects.filter(status="active").values_list("arm", flat=True))
        assert abs(arms["prefill"] - arms["blank"]) <= 1


def test_partners_share_an_arm():
    round = open_first_round(make_study([2] * 8, settings=["prefill=random"]), capacity=2, paired=4)
    for number in range(8):
        seats.take_seat(round, seats.Visitor(f"p{number}"))
    assert Counter(arm for _, arm in set(Assignment.objects.values_list("batch", "arm"))) == {"prefill": 2, "blank": 2}
