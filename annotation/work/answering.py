"""Storing a submitted page, exactly once."""

import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import orjson
from django.db import connection, transaction
from django.db.models import F, QuerySet

from annotation.models import (
    MAY_CONTINUE,
    Answer,
    Assignment,
    Check,
    Questionnaire,
    Round,
    Status,
)
from annotation.people.redacting import names_around, without_any_ids, without_names
from annotation.protocols.questions.base import Question, Shape
from annotation.studies import lock
from annotation.work import flow, seats
from annotation.work.sittings import Sitting
from annotation.work.steps.base import (
    AboutPerson,
    AboutText,
    Feedback,
    Form,
    Graded,
    Labels,
    Moment,
    Outcome,
    Place,
)
from partwise.jsontext import to_json
from partwise.prepared import prepared
from partwise.statements import IF_CHANGED, Statement, read, write_both
from partwise.turns import turn

# Those of two servers.
CLOCKS_MAY_DIFFER_SECONDS = 5
# Every step runs these. Building them with the ORM took half of a step's time.
READ_STATE = (
    "SELECT status, position, memory, shown_at "
    "FROM annotation_assignment WHERE id = %s AND token = %s"
)
MOVE = (
    "UPDATE annotation_assignment "
    "SET position = %s, memory = %s, shown_at = %s, stage = %s, work_done = %s "
    f"WHERE id = %s AND position = %s AND status IN ({', '.join('%s' for _ in MAY_CONTINUE)})"
)
ADD_ANSWER = (
    "INSERT INTO annotation_answer "
    '(assignment_id, text_id, part, experiencer, "values", prefilled, changed, seconds, position) '
    f"SELECT %s, %s, %s, %s, %s, %s, %s, %s, %s WHERE {IF_CHANGED}"
)
WITH_MORE_VALUES = {"sqlite": 'json_patch("values", %s)', "postgresql": '"values" || %s::jsonb'}
CLOSE_TEXT = (
    'UPDATE annotation_answer SET confidence = %s, "values" = {} '
    f"WHERE assignment_id = %s AND text_id = %s AND {IF_CHANGED}"
)


class State(NamedTuple):
    status: str
    place: Place
    shown_at: float


def state_of(sitting: Sitting) -> State:
    """Raises Assignment.DoesNotExist."""
    rows = read(READ_STATE, sitting.id, sitting.token)
    if not rows:
        raise Assignment.DoesNotExist
    ((status, position, memory, shown_at),) = rows
    return State(status, Place(position, **orjson.loads(memory)), shown_at)


def seconds_shown(state: State, now: float) -> float | None:
    """None if the clock has been set back since."""
    seconds = now - state.shown_at
    return max(seconds, 0) if seconds > -CLOCKS_MAY_DIFFER_SECONDS else None


def show_again(sitting: Sitting, state: State, now: float) -> None:
    """A break does not count as time spent on the page. The reading time does not start over."""
    unmoved = Assignment.objects.filter(pk=sitting.id, position=state.place.position)
    unmoved.exclude(stage="instructions").update(shown_at=now)


def submit(sitting: Sitting, state: State, form: Form, now: float) -> State | None:
    """Store a page and return the new state: None if it is not the current one. Raises Rejected."""
    is_current = list(form.get("step", ())) == [str(state.place.position)]
    if state.status not in MAY_CONTINUE or not is_current:
        return None
    at, seconds = flow.moment(sitting.script, state.place), seconds_shown(state, now)
    outcome = flow.advance(at, without_ids(sitting, flow.kind_of(at).questions(at), form), seconds)
    place = replace(outcome.place, saved=checksum(form))
    following = flow.moment(sitting.script, place).step
    is_over = following.kind == "end" or outcome.screened_out
    stage = at.step.kind if outcome.screened_out else following.kind
    moved = (place.position, to_json(place.memory), now, stage, following.work_done)

    move = Statement(MOVE, (*moved, sitting.id, state.place.position, *MAY_CONTINUE))
    seconds = None if seconds is None else round(seconds, 2)
    storing = usual_statement(sitting, at, outcome, seconds)
    is_unusual = outcome.stores is not None and storing is None

    with turn(), transaction.atomic() if is_over or is_unusual else nullcontext():
        if is_over:
            # Before the assignment's row, as everywhere else, to rule out a deadlock.
            lock(sitting.study_id)
        # Of several copies of one submission, only one finds the position unchanged.
        if not write_both(move, storing):
            return None
        if is_unusual:
            store_unusual(sitting, at, outcome, seconds)
        status = end(sitting, outcome, now) if is_over else state.status
    return State(status, place, now)


def checksum(form: Form) -> int:
    entered = [(name, values) for name, values in form.items() if name != "csrfmiddlewaretoken"]
    return zlib.crc32(repr(sorted(entered)).encode())


def without_ids(sitting: Sitting, questions: Sequence[Question], form: Form) -> Form:
    """People sign free text with their ID, which would carry it into exports."""
    for question in questions:
        if question.shape is not Shape.WORDS:
            continue
        text = "".join(form.get(question.key, ())).replace("\0", "").strip()
        if not text or len(text) > 2 * question.max_length:  # That is about to be refused.
            continue
        names = [sitting.own_name]
        # In an answer, a colleague's name is more likely someone's in the text.
        if question.key == "feedback" and sitting.own_name:
            names = names_around(sitting.annotator_id)
        form = {**form, question.key: [without_names(without_any_ids(text), names)]}
    return form


def usual_statement(
    sitting: Sitting, at: Moment, outcome: Outcome, seconds: float | None
) -> Statement | None:
    """For the pages that make up most of the work: a part's first, and a text's last."""
    step = at.step
    match outcome.stores:
        case Labels() as labels if step.page == 0:
            prefilled = sitting.script.prefill and labels.changed is not None
            changed = None if labels.changed is None else to_json(labels.changed)
            where = (sitting.id, at.text.id, step.part, step.experiencer)
            how = (prefilled, changed, seconds, sitting.script.position(step.text))
            return Statement(ADD_ANSWER, (*where, to_json(labels.values), *how))
        case AboutText(confidence, values):
            sql = CLOSE_TEXT.format(WITH_MORE_VALUES[connection.vendor])
            return Statement(sql, (confidence, to_json(values), sitting.id, at.text.id))
    return None


def store_unusual(sitting: Sitting, at: Moment, outcome: Outcome, seconds: float | None) -> None:
    match outcome.stores:
        case Labels() as labels:
            # A part's later pages add to the row of its first.
            own = Answer.objects.filter(assignment=sitting.id, text=at.text.id)
            begun = own.filter(part=at.step.part, experiencer=at.step.experiencer)
            total = None if seconds is None else F("seconds") + seconds
            begun.update(values=labels.values, changed=labels.changed, seconds=total)
        case AboutPerson(when, values):
            # Someone whose lease ran out can have the page open in two batches. The first stays.
            whose = {"annotator_id": sitting.annotator_id, "when": when}
            Questionnaire.objects.get_or_create(**whose, defaults={"values": values})
        case Graded() as graded:
            where = {"assignment_id": sitting.id, "position": outcome.place.position}
            Check.objects.create(**where, **graded._asdict(), seconds=seconds or 0)
        case Feedback(words):
            Assignment.objects.filter(pk=sitting.id).update(feedback=words or "")


def end(sitting: Sitting, outcome: Outcome, now: float) -> str:
    (assignment,) = assignments_with(sitting.id)
    assert assignment.round_id
    (assignment.round,) = rounds_with(assignment.round_id)
    if outcome.screened_out:
        seats.release(assignment, Status.SCREENED_OUT)
    else:
        seats.finish(assignment, datetime.fromtimestamp(now, UTC))
    return assignment.status


@prepared
def assignments_with(pk: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk=pk)


@prepared
def rounds_with(pk: int) -> QuerySet[Round]:
    return Round.objects.filter(pk=pk)
