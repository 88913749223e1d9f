"""Simulated annotators, who go through the same seats, steps and checks as real ones.

Each text has a hidden course of answers, drawn from its words. An annotator sees that course
through noise, so answers agree between annotators and change gradually. They say nothing true about
the texts.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation import history
from annotation.models import MAY_CONTINUE, Assignment, Round, Study
from annotation.planning.rounds import check_ready, close_round, open_round
from annotation.protocols.questions.base import as_posted
from annotation.studies import admit, lock
from annotation.work import answering, flow
from annotation.work.crew import Crew
from annotation.work.sittings import sitting_for
from annotation.work.steps.base import Moment, Simulated
from corpora.parts import Part, part_text
from partwise.errors import Refused
from partwise.heavy.pieces import piece
from partwise.progress import Progress, quietly

CHANGE_CHANCE = 0.45


@dataclass(frozen=True)
class Conditions:
    """What is the same for all of a simulation's annotators."""

    seed: int = 0
    # The chance that an annotator submits a pre-filled page without thinking again.
    prefill_effect: float = 0
    # The chance that someone who sees the whole text answers for its end instead.
    hindsight_effect: float = 0


def simulate(
    study: Study,
    seed: int = 0,
    prefill_effect: float = 0,
    progress: Progress = quietly,
    hindsight_effect: float = 0,
) -> int:
    """Fill every free seat, close the rounds, and return the number of assignments."""
    if not (0 <= prefill_effect <= 1 and 0 <= hindsight_effect <= 1):
        raise Refused("An effect is a chance. Give a number from 0 to 1.")
    conditions = Conditions(seed, prefill_effect, hindsight_effect)
    rounds = list(study.rounds.exclude(status=Round.Status.CLOSED).order_by("number"))
    # First, so that a refusal does not leave the study marked as simulated.
    for round in rounds:
        check_ready(round, simulated=True)
    with transaction.atomic():
        admit(lock(study.pk), simulated=True)

    free = {round: round.seats.filter(taken=False).count() for round in rounds}
    done = 0
    people: dict[int, SimulatedAnnotator] = {}
    for round, count in free.items():
        open_round(round, simulated=True)
        crew = Crew(round)
        for _ in range(count):
            rng = random.Random(f"{seed}:{study.slug}:{round.number}:{done}")
            with piece():
                assignment = crew.seat_someone()
                newcomer = SimulatedAnnotator(rng, conditions)
                work_through(assignment, people.setdefault(assignment.annotator_id, newcomer))
            done += 1
            progress(done, sum(free.values()), "Simulating")
        close_round(round)
    if done:
        history.record(None, study, f"Simulated assignments: {done:,}.")
    return done


class SimulatedAnnotator:
    def __init__(self, rng: random.Random, conditions: Conditions) -> None:
        self.rng, self.conditions = rng, conditions
        self.care = rng.uniform(0.55, 0.85)
        # As a share of the time that the protocol allows.
        self.pace = rng.uniform(0.4, 0.8)

    def fill_in(self, at: Moment) -> dict[str, list[str]]:
        kind = flow.kind_of(at)
        prefill = kind.prefill(at)
        is_sticky = prefill and at.step.kind == "rate"
        if is_sticky and self.rng.random() < self.conditions.prefill_effect:
            return {key: as_posted(value) for key, value in prefill.items()}
        return kind.simulate(at, Simulated(self.rng, self.care, self.answers(at)))

    def answers(self, at: Moment) -> dict[str, list[str]]:
        if not at.step.part:
            return {}
        parts = flow.kind_of(at).parts(at)
        sees_all = at.script.reveal == "whole"
        looks_ahead = sees_all and self.rng.random() < self.conditions.hindsight_effect
        if not looks_ahead:
            parts = parts[: at.step.part]
        mood = hidden_mood(parts, f"{self.conditions.seed}:{at.step.experiencer}")
        if self.rng.random() >= self.care:
            mood = (mood + self.rng.gauss(0, 0.25)) % 1
        questions = enumerate(at.protocol.questions)
        return {each.key: each.simulate(mood, number, self.rng) for number, each in questions}

    def seconds_for(self, at: Moment) -> float:
        protocol = at.protocol
        if at.step.kind == "instructions":
            return protocol.reading_seconds + self.rng.uniform(1, 30)
        # A page that asks about nobody takes a fifth of a part's time.
        pages = len(protocol.question_pages) if at.step.experiencer else 5
        usual = protocol.pay.seconds_per_part * self.pace / pages
        return usual * self.rng.lognormvariate(0, 0.35)


def work_through(assignment: Assignment, annotator: SimulatedAnnotator) -> None:
    sitting = sitting_for(assignment.token)
    state, clock = answering.state_of(sitting), assignment.started_at.timestamp()
    while state.status in MAY_CONTINUE:
        at = flow.moment(sitting.script, state.place)
        form = annotator.fill_in(at) | {"step": [str(state.place.position)]}
        clock += annotator.seconds_for(at)
        saved = answering.submit(sitting, state, form, clock)
        assert saved
        state = saved


def hidden_mood(parts: Sequence[Part], seed: str) -> float:
    """A point between 0 and 1 that now and then jumps."""
    mood = 0.0
    for number, part in enumerate(parts):
        rng = random.Random(f"{seed}:{part_text(part)}")
        if number == 0 or rng.random() < CHANGE_CHANCE:
            mood = rng.betavariate(1.3, 0.9)
    return mood
