"""From YAML to plain values.

Every value is read as text and converted by the schema, so that options such as `no` and `007`
survive. Stored protocols are read here on every start, so what this accepts must never change.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import yaml

from partwise.errors import Refused

Plain = str | list["Plain"] | dict[str, "Plain"]

MAX_CHARACTERS = 200_000
MAX_DEPTH = 10
MAX_VALUES = 20_000
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A line's indent, dash and key, and then its value.
ENTRY = re.compile(r"(?P<lead>\s*(?:- +)?(?:(?P<key>\w[\w ./-]*): +)?)(?P<value>\S.*?)\s*")


def parse(source: str) -> Plain:
    return plain(compose(source), 0, iter(range(MAX_VALUES)))


@lru_cache(maxsize=8)
def compose(source: str) -> yaml.Node:
    """The editor asks for the same few on every keystroke. Nobody changes the nodes."""
    if len(source) > MAX_CHARACTERS:
        raise Refused(f"The protocol is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        root = yaml.compose(source, Loader=yaml.BaseLoader)
    except RecursionError:
        raise Refused(f"The protocol is nested more than {MAX_DEPTH} levels deep.") from None
    except yaml.MarkedYAMLError as error:
        raise Refused(syntax_message(source, error)) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise Refused(
            "The protocol holds a control character or a bad escape. Save it as plain text."
        ) from None
    if root is None:
        raise Refused("The protocol is empty. Start from a preset.")
    return root


def plain(node: yaml.Node, depth: int, budget: Iterator[int]) -> Plain:
    """Aliases can make a short file hold values without end. `budget` runs out first."""
    line = node.start_mark.line + 1
    if depth > MAX_DEPTH or next(budget, None) is None:
        limits = f"{MAX_DEPTH} levels or {MAX_VALUES:,} values"
        raise Refused(f"The protocol has over {limits}, at line {line}.")
    if isinstance(node, yaml.ScalarNode):
        if UNSTORABLE.search(node.value):
            raise Refused(
                f"Line {line} of the protocol holds an escape that is no character. "
                "Type the character."
            )
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [plain(item, depth + 1, budget) for item in node.value]
    mapping = {}
    for key_node, value in node.value:
        key = str(plain(key_node, depth + 1, budget))
        if key in mapping:
            again = key_node.start_mark.line + 1
            raise Refused(f"The protocol sets '{key}' twice, again at line {again}. Remove one.")
        mapping[key] = plain(value, depth + 1, budget)
    return mapping


def quoted(words: str) -> str:
    """As the researcher should write them."""
    if '"' in words or "\\" in words:
        return "'" + words.replace("'", "''") + "'"
    return f'"{words}"'


def syntax_message(source: str, error: yaml.MarkedYAMLError) -> str:
    """Most faults are wording with a sign that YAML takes for its own, so that is tried first."""
    lines = source.split("\n")
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    last = marks[0].line if marks else 0
    is_in_brackets = "flow" in (error.context or "")
    for number in dict.fromkeys(mark.line for mark in marks):
        entry = ENTRY.fullmatch(lines[number]) if number < len(lines) else None
        if entry is None or not (entry["key"] or "-" in entry["lead"]):
            continue
        if is_in_brackets and entry["value"][0] in "[{":
            break
        mended = entry["lead"] + quoted(entry["value"])
        if first_fault([*lines[:number], mended, *lines[number + 1 :]]) > last:
            return (
                f"The protocol is not valid YAML at line {number + 1}: the "
                f"{entry['key'] or 'entry'} holds a sign that YAML takes for its own. "
                f"Put it in quotes: {mended.strip():.200}"
            )
    remedy = "Indent with spaces, and put quotes around text that holds a colon."
    if is_in_brackets:
        remedy = "Close each bracket. Inside them, put quotes around text that holds , ? : or #."
    return f"The protocol is not valid YAML at line {last + 1}: {error.problem}. {remedy}"


def first_fault(lines: list[str]) -> float:
    """The index of the line."""
    try:
        yaml.compose("\n".join(lines), Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        return error.problem_mark.line if error.problem_mark else 0
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return 0
    return float("inf")
