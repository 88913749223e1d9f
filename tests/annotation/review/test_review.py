import random
from contextlib import suppress

import pytest

from annotation import history
from annotation.models import HOLDING, Answer, Assignment, Check
from annotation.people import erasure
from annotation.review import decisions, monitoring
from annotation.review.standing import included
from annotation.work import seats
from partwise.errors import Refused
from tests.annotators import Annotator
from tests.factories import make_study, open_first_round

pytestmark = pytest.mark.django_db


@pytest.fixture
def round():
    return open_first_round(make_study([2], settings=["checks.count=1"]))


@pytest.fixture
def reopened():
    heard = []

    def listen(round, count, **_):
        heard.append((round.number, count))

    decisions.seats_reopened.connect(listen)
    yield heard
    decisions.seats_reopened.disconnect(listen)


def assignment_of(person):
    return Assignment.objects.get(session_id=person.session_id)


def finished(round, **options):
    person = Annotator(round.entry_url, **options).start()
    person.until("feedback")
    person.submit(feedback=["Fine."])
    return assignment_of(person)


def with_late_finisher(round, **options):
    late = Annotator(round.entry_url, **options).start()
    seats.release(assignment_of(late), "expired")
    holder = finished(round)
    late.finish()
    return holder, assignment_of(late)


def test_decisions_change_what_counts_and_are_recorded_once(round, admin_user):
    failed = finished(round, attentive=False)
    counted = [included(round.study).count()]
    for decide in (
        decisions.accept,
        decisions.accept,
        decisions.undo,
        lambda one, user: decisions.exclude(one, "Why\0\n not", user),
    ):
        decide(failed, admin_user)
        counted.append(included(round.study).count())
    assert counted == [0, 1, 1, 0, 0]
    assert [entry.message.replace(str(failed.pk), "N") for entry in history.of(failed)] == [
        "Excluded assignment N: Why not",
        "Undid the decision on assignment N.",
        "Accepted assignment N.",
    ]


def test_a_reopened_seat_goes_to_the_next_person_and_the_answers_stay(round, admin_user, reopened):
    first = finished(round)
    assert decisions.reopen_seat(first, admin_user)
    with pytest.raises(Refused):
        decisions.reopen_seat(first, admin_user)
    second = finished(round)
    decisions.undo(first, admin_user)
    assert (first.status, first.answers.count(), reopened) == ("surplus", 2, [(1, 1)])
    assert list(included(round.study)) == [second]


@pytest.mark.parametrize("attentive", [True, False])
def test_a_reopened_seat_goes_to_a_late_finisher_only_if_their_work_is_usable(round, admin_user, reopened, attentive):
    holder, late = with_late_finisher(round, attentive=attentive)
    decisions.reopen_seat(holder, admin_user)
    assert list(included(round.study)) == [late] * attentive
    assert (round.seats.get().taken, reopened) == ((True, []) if attentive else (False, [(1, 1)]))


def test_erasing_an_id_keeps_the_answers_and_the_seat(round):
    assignment = finished(round)
    erasure.erase(assignment.annotator, answers=False)
    left = Assignment.objects.values_list("annotator__outside_id", "session_id", "browser", "memory", "feedback").get()
    assert left == ("", "", "", {}, "Fine.")
    assert (included(round.study).get().answers.count(), round.seats.get().taken) == (2, True)


def test_erasing_answers_tells_listeners_first_and_frees_the_seat(round, reopened):
    assignment, heard = finished(round), []
    prolific_id = assignment.annotator.outside_id

    def listen(annotator, answers, **_):
        heard.append((annotator.outside_id, answers, Answer.objects.count()))

    erasure.erased.connect(listen)
    erasure.erase(assignment.annotator, answers=True)
    erasure.erased.disconnect(listen)
    assert (heard, reopened) == ([(prolific_id, True, 2)], [(1, 1)])
    assert (Answer.objects.count(), Check.objects.count(), round.seats.get().taken) == (0, 0, False)
    assert Assignment.objects.values_list("status", "feedback", "pace").get() == ("withdrawn", "", None)
    assert not any(monitoring.dropouts(round).values())


def test_erasing_touches_nobody_else(round):
    holder, late = with_late_finisher(round)
    erasure.erase(holder.annotator, answers=True)
    assert included(round.study).exclude(annotator__outside_id="").exclude(session_id="").get() == late
    assert (late.answers.count(), late.checks.count()) == (2, 1)


def test_someone_who_is_erased_while_working_stores_nothing_more(round):
    person = Annotator(round.entry_url).start()
    person.submit()
    erasure.erase(assignment_of(person).annotator, answers=True)
    assert person.submit().kind == "end"
    assert (Answer.objects.count(), Check.objects.count(), round.seats.get().taken) == (0, 0, False)


@pytest.mark.parametrize("seed", range(4))
def test_seats_stay_right_under_any_order_of_decisions(seed, admin_user):
    round, rng = open_first_round(make_study([1, 1]), capacity=1), random.Random(seed)
    moves = [
        lambda one: decisions.accept(one, admin_user),
        lambda one: decisions.exclude(one, "because", admin_user),
        lambda one: decisions.undo(one, admin_user),
        lambda one: decisions.reopen_seat(one, admin_user),
        lambda one: seats.release(one, "expired"),
        lambda one: one.status in ("active", "expired", "replaced") and seats.finish(one, one.started_at),
    ] * 3 + [lambda one: erasure.erase(one.annotator, rng.random() < 0.5)]
    for _ in range(80):
        with suppress(seats.NoSeat):
            if rng.random() < 0.4 or not round.assignments.exists():
                seats.take_seat(round, seats.Visitor())
        with suppress(Refused):
            rng.choice(moves)(rng.choice(round.assignments.order_by("-pk")[:5]))
        held = sorted(round.assignments.filter(status__in=HOLDING).values_list("seat", flat=True))
        assert held == sorted(round.seats.filter(taken=True).values_list("pk", flat=True))


def test_a_reason_keeps_no_id_even_of_someone_who_is_not_on_record(round, admin_user):
    assignment = finished(round, prolific_id="unusualform77")
    decisions.exclude(assignment, f"UnusualForm77 is the same person as {'5f' * 12}.", admin_user)
    assert assignment.review_reason == "[ID] is the same person as [ID]."


def test_reopening_a_seat_again_does_not_bring_back_the_first_answers(round, admin_user):
    first = finished(round)
    decisions.reopen_seat(first, admin_user)
    assert decisions.reopen_seat(finished(round), admin_user)
    assert (list(included(round.study)), round.seats.get().taken) == ([], False)


def test_accepting_a_surplus_finisher_makes_them_count_if_their_seat_is_free(round, admin_user):
    holder, late = with_late_finisher(round, attentive=False)
    decisions.reopen_seat(holder, admin_user)
    decisions.accept(late, admin_user)
    decisions.accept(holder, admin_user)
    assert list(included(round.study)) == [late]
