"""What is wrong with a protocol, where, and the remedy."""

import difflib
import re
from typing import NamedTuple

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from annotation.protocols.keys import Place, keys_at
from annotation.protocols.parsing import compose

REMEDIES = {
    "missing": "is missing. Add it",
    "model_type": "must hold keys and values, each on an indented line as `key: value`",
    "dict_type": "must hold keys and values, each on an indented line as `key: value`",
    "tuple_type": "must be a list, such as [a, b] or one `- item` per line",
    "string_type": "must be text. Put it in quotes if it holds a colon or starts with a bracket",
    "string_too_short": "is empty. Write something there",
    "too_short": "is empty. Add at least one entry",
}
# A rule that compares keys begins its message with the place that it blames, and so do refusals.
PATH = r"[a-z_]+(?:\.\w+|\[\d+\])*"
BLAME = re.compile(rf"({PATH}): (.*)", re.DOTALL)
OPENING = "The protocol is not valid. "
REFUSED_PLACE = re.compile(rf"(?:{re.escape(OPENING)})?({PATH})")
REFUSED_LINE = re.compile(r"(?:at line|^Line) (\d+)")


class Problem(NamedTuple):
    place: Place
    # To stand by itself, with the place's path.
    sentence: str
    # To stand beside the place's field.
    note: str
    is_blank: bool = False


def problems_in(error: ValidationError) -> list[Problem]:
    # A list whose only entry is wrong also counts as too short, which would only confuse.
    faults = [each for each in error.errors() if each["type"] != "too_short" or not each["input"]]
    return list(map(explain, faults))


def explain(fault: ErrorDetails) -> Problem:
    place, kind = fault["loc"], fault["type"]
    path = path_of(place)
    if kind == "value_error":
        return blamed(str(fault["ctx"]["error"]), place)
    if kind == "extra_forbidden":
        known = [name for name in keys_at(place[:-1]) if name != place[-1]]
        close = difflib.get_close_matches(str(place[-1]), known, n=1)
        remedy = f"Did you mean '{close[0]}'?" if close else f"Use {', '.join(known)}."
        return Problem(place, f"{path} is not a key. {remedy}", remedy)
    if kind in REMEDIES:
        sentence = f"{path or 'The file'} {REMEDIES[kind]}."
        if kind == "too_short":
            return Problem(place, sentence, "There must be at least one.", is_blank=True)
        if kind in ("missing", "string_too_short"):
            return Problem(place, sentence, "Fill this in.", is_blank=True)
        return Problem(place, sentence, f"This {REMEDIES[kind]}.")
    remedy = re.sub("^(Input|String|Tuple) should", "It should", fault["msg"]) + "."
    if kind == "string_pattern_mismatch" and path == "language":
        remedy = "Use a language code such as en or pt-BR."
    elif kind == "string_pattern_mismatch":
        remedy = "Use letters, digits and underscores, starting with a letter, and 50 at most."
    elif kind in ("int_parsing", "float_parsing"):
        remedy = "Give a whole number." if kind == "int_parsing" else "Give a number, such as 7.5."
    return Problem(place, f"{path} is '{fault['input']!s:.60}'. {remedy}", remedy)


def blamed(message: str, place: Place = ()) -> Problem:
    """From a rule's own words. A path at their start leads on from `place`."""
    if blame := BLAME.fullmatch(message):
        place, message = place + place_of(blame[1]), blame[2]
    message = message.removesuffix(".") + "."
    sentence = f"{path_of(place)}: {message}" if place else message
    return Problem(place, sentence, message[0].upper() + message[1:])


def path_of(place: Place) -> str:
    steps = [f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place]
    return "".join(steps).removeprefix(".")


def place_of(path: str) -> Place:
    steps = re.findall(r"\[(\d+)\]|(\w+)", path)
    return tuple(int(number) - 1 if number else name for number, name in steps)


def line_of(refusal: str, source: str) -> int | None:
    """The line that a refusal is about. It gives the number, or begins with a path."""
    if numbered := REFUSED_LINE.search(refusal):
        return int(numbered[1])
    path = REFUSED_PLACE.match(refusal)
    if path is None:  # It is about the whole file, which may not even parse.
        return None
    node, line = compose(source), None
    for step in place_of(path[1]):
        children: dict[str | int, tuple[yaml.Node, yaml.Node]] = {}
        if isinstance(node, yaml.MappingNode):
            children = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {index: (item, item) for index, item in enumerate(node.value)}
        if step not in children:
            break
        start, node = children[step]
        line = start.start_mark.line + 1
    return line
