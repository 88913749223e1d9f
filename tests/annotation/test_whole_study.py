"""Arrivals, answers, repeats, expiry and withdrawal in any order, checked against what the annotators were told."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from annotation.models import Answer, Assignment, Seat
from annotation.planning.rounds import open_round
from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round

someone = st.integers(0, 1000)
SMALL = "title: T\nchecks: {count: 1}\nquestions: [{key: mood, type: single, label: Mood, options: [up, down, flat]}]"


class Study(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.study = open_first_round(make_study([2] * 4, SMALL), capacity=2, paired=1).study
        self.rounds = list(self.study.rounds.order_by("number"))
        open_round(self.rounds[1])
        self.people, self.acknowledged = [], {}

    def pick(self, number):
        return self.people[number % len(self.people)]

    def seat(self, round, prolific_id=None):
        person = Annotator(round.entry_url, prolific_id=prolific_id).start()
        if person.page.action:
            person.history, person.gone, person.round = [], False, round
            self.people.append(person)
            return person

    def step(self, person):
        page = person.page
        data = page.filled(person.rng)
        person.fetch(page.action, data)
        person.history.append(page)
        if page.kind == "rate":
            key = (person.prolific_id, *page.markers[-1])
            assert key not in self.acknowledged, "nobody is asked about a part twice"
            self.acknowledged[key] = data["mood"][0]

    @rule(round=st.integers(0, 1), name=st.sampled_from("abcdefg"))
    def arrive(self, round, name):
        self.seat(self.rounds[round], name)

    @precondition(lambda self: self.people)
    @rule(number=someone, steps=st.integers(1, 8))
    def answer(self, number, steps):
        person = self.pick(number)
        for _ in range(steps):
            if person.page.action:
                self.step(person)

    @precondition(lambda self: self.people)
    @rule(number=someone, which=someone)
    def repeat_an_old_page(self, number, which):
        person = self.pick(number)
        if person.history:
            current, old = person.page, person.history[which % len(person.history)]
            shown = person.fetch(old.action, old.filled(person.rng))
            assert (shown.kind, shown.markers, shown.code) == (current.kind, current.markers, current.code)

    @precondition(lambda self: self.people)
    @rule(number=someone)
    def expire(self, number):
        lease = Assignment.objects.filter(session_id=self.pick(number).session_id)
        lease.update(expires_at=timezone.now() - timedelta(seconds=1))

    @precondition(lambda self: self.people)
    @rule(number=someone)
    def withdraw(self, number):
        person = self.pick(number)
        if person.page.action:
            person.withdraw()
            person.gone = True

    @invariant()
    def stored_answers_are_the_acknowledged_ones(self):
        stored = Answer.objects.values_list("assignment__annotator__outside_id", "text__key", "part", "values")
        found = [((who, int(key[1:]), part), values["mood"]) for who, key, part, values in stored]
        assert sorted(found) == sorted(self.acknowledged.items())

    @invariant()
    def a_seat_is_taken_when_it_has_its_one_holder(self):
        holders = Assignment.objects.filter(status__in=["active", "finished"]).values_list("seat", flat=True)
        assert sorted(holders) == sorted(Seat.objects.filter(taken=True).values_list("pk", flat=True))

    def teardown(self):
        """Whatever happened, everyone can finish and the study can be filled."""
        try:
            for person in self.people:
                while person.page.action:
                    self.step(person)
                assert person.page.code == person.round.codes["no_consent" if person.gone else "done"]
            for round in self.rounds:
                while newcomer := self.seat(round):
                    newcomer.finish()
            rows = Counter((row["round"], row["text_id"], row["part"]) for row in exported_rows(self.study))
            assert Counter((round, count) for (round, *_), count in rows.items()) == {(1, 2): 4, (2, 1): 4}
        finally:
            transaction.savepoint_rollback(self.savepoint)


@pytest.mark.django_db
def test_no_order_of_events_loses_an_answer_or_a_seat():
    run_state_machine_as_test(Study, settings=settings(max_examples=20, stateful_step_count=30))
