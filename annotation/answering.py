"""Storing a submitted page, exactly once."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from django.db import connection, transaction
from django.db.models import F

from annotation import flow, seats
from annotation.flow import Form, Outcome, Place
from annotation.layout import Layout
from annotation.models import MAY_CONTINUE, Answer, Assignment, Check, Placement, Status
from annotation.protocols.questions import Question
from annotation.redacting import without_any_ids
from annotation.spans import given_experiencers
from annotation.steps import Reading, Script
from annotation.studies import lock
from partwise.bulk import to_json

# Every step runs these. Building them with the ORM took half of a step's time.
READ_STATE = "SELECT status, position, memory, shown_at FROM annotation_assignment WHERE id = %s"
MOVE = (
    "UPDATE annotation_assignment SET position = %s, memory = %s, shown_at = %s, stage = %s, work_done = %s "
    f"WHERE id = %s AND position = %s AND status IN ({', '.join('%s' for _ in MAY_CONTINUE)})"
)
ADD_ANSWER = (
    'INSERT INTO annotation_answer (assignment_id, text_id, part, experiencer, "values", prefilled, changed, seconds) '
    "VALUES (%s, %s, %s, %s, %s, %s, %s, %s)"
)
SET_CONFIDENCE = "UPDATE annotation_answer SET confidence = %s WHERE assignment_id = %s AND text_id = %s"


class Sitting(NamedTuple):
    """What never changes about an assignment."""

    id: int
    study_id: int
    script: Script
    codes: dict[str, str]


class State(NamedTuple):
    status: str
    place: Place
    shown_at: float


@lru_cache(maxsize=4096)
def sitting_for(token: str) -> Sitting:
    """Raises Assignment.DoesNotExist. Texts and protocol are frozen, so each process may keep the result."""
    assignment = Assignment.objects.select_related("round").get(token=token, round__isnull=False)
    assert assignment.round
    protocol = assignment.round.protocol
    placed = Placement.objects.filter(batch=assignment.batch_id).order_by("position")
    texts = [
        Reading(pk, parts, given_experiencers(given, protocol.subject))
        for pk, parts, given in placed.values_list("text", "text__parts", "text__experiencers")
    ]
    prefill = assignment.arm == Assignment.Arm.PREFILL
    script = Script(protocol, texts, Layout(**assignment.layout), assignment.round.capacity, prefill, seed=token)
    return Sitting(assignment.pk, assignment.study_id, script, assignment.round.codes)


def state_of(sitting: Sitting) -> State:
    """Raises Assignment.DoesNotExist."""
    with connection.cursor() as cursor:
        cursor.execute(READ_STATE, [sitting.id])
        row = cursor.fetchone()
    if row is None:
        raise Assignment.DoesNotExist
    status, position, memory, shown_at = row
    return State(status, Place(position, **orjson.loads(memory)), shown_at)


def run(statement: str, *values: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.rowcount


def submit(sitting: Sitting, state: State, form: Form, now: float) -> State | None:
    """Store a page and return the new state, or None if the page is not the current one. Raises flow.Rejected."""
    if state.status not in MAY_CONTINUE or list(form.get("step", ())) != [str(state.place.position)]:
        return None
    script, seconds = sitting.script, max(now - state.shown_at, 0)
    saved = checksum(form)
    form = without_prolific_ids(flow.questions_of(script, flow.current_step(script, state.place)), form)
    outcome = flow.advance(script, state.place, form, seconds)
    outcome = outcome._replace(place=replace(outcome.place, saved=saved))
    following = flow.current_step(script, outcome.place)
    ending = following.kind == "end" or outcome.screened_out
    stage = "practice" if outcome.screened_out else following.kind
    moved = (outcome.place.position, to_json(outcome.place.memory), now, stage, following.work_done)
    with transaction.atomic():
        if ending:
            lock(sitting.study_id)  # Before the assignment's row, as everywhere else, to rule out a deadlock.
        # Of several copies of one submission, only one finds the position unchanged.
        if not run(MOVE, *moved, sitting.id, state.place.position, *MAY_CONTINUE):
            return None
        record(sitting, outcome, round(seconds, 2))
        status = end(sitting, outcome, now) if ending else state.status
    return State(status, outcome.place, now)


def checksum(form: Form) -> int:
    entered = [(name, values) for name, values in form.items() if name != "csrfmiddlewaretoken"]
    return zlib.crc32(repr(sorted(entered)).encode())


def record(sitting: Sitting, outcome: Outcome, seconds: float) -> None:
    step, values = outcome.step, outcome.values
    text_id = sitting.script.texts[step.text].id
    if outcome.expected is not None:
        Check.objects.create(
            assignment_id=sitting.id,
            position=outcome.place.position,
            kind={"check": Check.Kind.ATTENTION, "practice": Check.Kind.PRACTICE}.get(step.kind, Check.Kind.GOLD),
            expected=outcome.expected,
            values=values,
            passed=outcome.passed,
            seconds=seconds,
        )
    elif step.kind == "rate" and step.page == 0:
        prefilled = sitting.script.prefill and outcome.changed is not None
        changed = None if outcome.changed is None else to_json(outcome.changed)
        run(ADD_ANSWER, sitting.id, text_id, step.part, step.experiencer, to_json(values), prefilled, changed, seconds)
    elif step.kind == "rate":
        begun = Answer.objects.filter(assignment=sitting.id, text=text_id, part=step.part, experiencer=step.experiencer)
        begun.update(values=values, changed=outcome.changed, seconds=F("seconds") + seconds)
    elif step.kind == "confidence":
        run(SET_CONFIDENCE, values["confidence"], sitting.id, text_id)
    elif step.kind == "feedback":
        Assignment.objects.filter(pk=sitting.id).update(feedback=values["feedback"] or "")


def end(sitting: Sitting, outcome: Outcome, now: float) -> str:
    assignment = Assignment.objects.select_related("round").get(pk=sitting.id)
    if outcome.screened_out:
        seats.release(assignment, Status.SCREENED_OUT)
    else:
        seats.finish(assignment, datetime.fromtimestamp(now, UTC))
    return assignment.status


def without_prolific_ids(questions: Sequence[Question], form: Form) -> Form:
    """People sign free text with their ID, which would carry it into exports."""
    for question in questions:
        if question.type == "text" and (text := "".join(form.get(question.key, ()))):
            text = text.replace("\0", "").strip()
            if len(text) <= 2 * question.max_length:  # Anything longer is about to be refused.
                form = {**form, question.key: [without_any_ids(text)]}
    return form
