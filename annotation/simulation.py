"""Simulated annotators, who go through the same seats, steps and checks as real ones.

Each text has a hidden course of answers, drawn from its id. An annotator sees that course through noise, so answers
agree between annotators and change gradually. They say nothing true about the texts.
"""

import math
import random
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation import answering, flow, seats
from annotation.flow import Place
from annotation.models import MAY_CONTINUE, Round, Study
from annotation.protocols.questions import Question, as_posted
from annotation.rounds import check_ready, close_round, open_round
from annotation.spans import words
from annotation.steps import Script, Step
from annotation.studies import admit, lock
from corpora.parts import Part, part_text
from partwise.errors import Refused

CHANGE_CHANCE = 0.45


def simulate(
    study: Study, seed: int = 0, prefill_effect: float = 0, progress: Callable[[int, int], object] = lambda *_: None
) -> int:
    """Fill every free seat, close the rounds, and return the number of assignments.

    `prefill_effect` is the chance that an annotator submits a pre-filled page without thinking again.
    """
    if not 0 <= prefill_effect <= 1:
        raise Refused("The pre-fill effect is a chance. Give a number from 0 to 1.")
    with transaction.atomic():
        admit(lock(study.pk), simulated=True)
        # Inside the transaction, so that a refusal does not leave the study marked as simulated.
        for round in study.rounds.exclude(status=Round.Status.CLOSED):
            check_ready(round, simulated=True)
    done, total = 0, sum(round.seats.filter(taken=False).count() for round in study.rounds.all())
    for round in study.rounds.exclude(status=Round.Status.CLOSED).order_by("number"):
        open_round(round, simulated=True)
        for _ in range(round.seats.filter(taken=False).count()):
            with transaction.atomic():
                work_through(round, random.Random(f"{seed}:{study.slug}:{round.number}:{done}"), seed, prefill_effect)
            done += 1
            progress(done, total)
        close_round(round)
    return done


def work_through(round: Round, rng: random.Random, seed: int, prefill_effect: float) -> None:
    start = timezone.now() - timedelta(minutes=round.minutes * 2)
    assignment = seats.take_seat(round, seats.Visitor(), simulated=True, now=start)
    sitting = answering.sitting_for(assignment.token)
    script, state, clock = sitting.script, answering.state_of(sitting), start.timestamp()
    care, pace = rng.uniform(0.55, 0.85), script.protocol.pay.seconds_per_part * rng.uniform(0.4, 0.8)
    while state.status in MAY_CONTINUE:
        step = flow.current_step(script, state.place)
        prefill = flow.prefill_of(script, state.place, step)
        form = fill_in(script, state.place, step, rng, care, seed)
        if step.kind == "rate" and prefill and rng.random() < prefill_effect:
            form = {key: as_posted(value) for key, value in prefill.items()}
        if step.kind == "instructions":
            clock += script.protocol.reading_seconds + rng.uniform(1, 30)
        else:
            clock += (
                pace * rng.lognormvariate(0, 0.35) / (len(script.protocol.question_pages) if step.experiencer else 5)
            )
        saved = answering.submit(sitting, state, form | {"step": [str(state.place.position)]}, clock)
        assert saved
        state = saved


def fill_in(
    script: Script, place: Place, step: Step, rng: random.Random, care: float, seed: int
) -> dict[str, list[str]]:
    protocol, parts = script.protocol, script.texts[step.text].parts[: step.part]
    if step.kind == "confidence":
        return {"confidence": [str(min(4, max(0, round(rng.gauss(6 * care - 1.6, 0.7)))))]}
    if step.kind == "mark":
        last = [str(start) for start, _ in words(parts[-1])][-1:]
        return {"subject": ["1"], "word": last if step.part == 1 and rng.random() < care else []}
    if step.kind not in ("rate", "check", "practice"):
        return {}
    mood = hidden_mood(parts, f"{seed}:{step.experiencer}")
    seen = mood if rng.random() < care else (mood + rng.gauss(0, 0.25)) % 1
    form = {question.key: answer(question, n, seen, rng) for n, question in enumerate(protocol.questions)}
    if step.kind == "check":
        form[protocol.checked_question.key] = [flow.check_answer(script, place, step)]
    elif known := protocol.practice if step.kind == "practice" else script.texts[step.text].gold:
        form |= {key: [right[0]] for key, right in known[step.part - 1].expected.items()}
    return form


def hidden_mood(parts: Sequence[Part], seed: str) -> float:
    """A point between 0 and 1 that now and then jumps. A choice divides that range among its options."""
    mood = 0.0
    for number, part in enumerate(parts):
        rng = random.Random(f"{seed}:{part_text(part)}")
        if number == 0 or rng.random() < CHANGE_CHANCE:
            mood = rng.betavariate(1.3, 0.9)
    return mood


def answer(question: Question, number: int, mood: float, rng: random.Random) -> list[str]:
    if question.type == "text":
        return ["A simulated answer."]
    choices = list(question.choices)
    if question.type == "scale":
        # Each scale follows the mood along its own wave, which ties it to the chosen option.
        level = 0.5 + 0.4 * math.cos(2 * math.pi * (mood - 0.2) + 2.4 * (number - 1)) + rng.gauss(0, 0.13)
        return [choices[min(len(choices) - 1, max(0, round(level * (len(choices) - 1))))]]
    index = int(mood * len(choices)) % len(choices)
    chosen = [choices[index], choices[index - 1]]
    if question.type == "multiple" and rng.random() < 0.3 and not set(chosen) & set(question.exclusive):
        return chosen
    return chosen[:1]
