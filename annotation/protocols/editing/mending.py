"""The nearest valid protocol to an unfinished one, so that the preview keeps up with the typing."""

from collections.abc import Sequence
from copy import deepcopy

from pydantic import ValidationError

from annotation.protocols.parsing import Plain
from annotation.protocols.problems import Problem, problems_in
from annotation.protocols.schema import UNFINISHED, Protocol

MOST_TRIES = 12
STAND_IN = "…"


def nearest_valid(values: Plain) -> tuple[Protocol | None, list[Problem]]:
    """Also returns what is wrong with `values`."""
    try:
        return Protocol.model_validate(values), []
    except ValidationError as error:
        return mended(deepcopy(values)), problems_in(error)


def mended(values: Plain) -> Protocol | None:
    for _ in range(MOST_TRIES):
        try:
            return Protocol.model_validate(values, context=UNFINISHED)
        except ValidationError as error:
            # From the end, since taking an entry out of a list moves those after it.
            for problem in reversed(problems_in(error)):
                mend(values, problem)
    return None


def mend(values: Plain, problem: Problem) -> None:
    """Fill a blank in, or else take out the innermost value that the problem is about."""
    *outer, last = problem.place or [""]
    holder = value_at(values, outer)
    if isinstance(holder, dict) and last == "checks":
        holder["checks"] = {"count": "0"}
    elif value_at(values, problem.place) == [] and outer:
        take_out(values, outer)
    elif isinstance(holder, dict) and problem.is_blank and holder.get(str(last), "") == "":
        holder[str(last)] = f"key_{outer[-1]}" if last == "key" else STAND_IN
    else:
        take_out(values, problem.place)


def take_out(values: Plain, place: Sequence[str | int]) -> None:
    while place and value_at(values, place) is None:
        place = place[:-1]
    holder = value_at(values, place[:-1])
    if place and isinstance(holder, dict):
        del holder[str(place[-1])]
    elif place and isinstance(holder, list):
        del holder[int(place[-1])]


def value_at(value: Plain | None, place: Sequence[str | int]) -> Plain | None:
    for step in place:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        else:
            value = value.get(str(step)) if isinstance(value, dict) else None
    return value
