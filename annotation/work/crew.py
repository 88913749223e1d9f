"""Which simulated person takes a round's next seat. Where people may come back, they take turns."""

from collections import deque
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.models import Annotator, Assignment, Round
from annotation.people.admission import NoSeat, Person, Visitor, most_batches
from annotation.studies import lock
from annotation.work import seats

# Beyond the seats of one batch, so that not everyone has every text.
SPARE_PEOPLE = 2


class Crew:
    def __init__(self, round: Round) -> None:
        self.round, self.study = round, round.study
        self.may_come_back = most_batches(round) != 1
        self.waiting: deque[Annotator] = deque()
        size = round.seats_per_batch + SPARE_PEOPLE
        if round.recruiter.has_regulars:
            # Those who were invited are real, so they lend the team only its size.
            size = self.study.annotators.exclude(outside_id="").count() or size
            simulated = Assignment.objects.filter(round__study=self.study).values("annotator")
            self.waiting += self.study.annotators.filter(pk__in=simulated).order_by("pk")
        self.newcomers = size - len(self.waiting)

    def seat_someone(self) -> Assignment:
        while self.waiting and self.newcomers <= 0:
            try:
                return self.seat(Person.of(self.waiting.popleft()))
            except NoSeat:
                continue  # Nothing is left for them in this round.
        self.newcomers -= 1
        return self.seat(Person())

    @transaction.atomic
    def seat(self, person: Person) -> Assignment:
        start = timezone.now() - timedelta(minutes=self.round.minutes * 2)
        study, round = lock(self.study.pk), self.round
        assignment = seats.seat_person(study, round, person, Visitor(), simulated=True, now=start)
        if self.may_come_back:
            self.waiting.append(assignment.annotator)
        return assignment
