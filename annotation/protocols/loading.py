"""From YAML to a Protocol, with errors that name the key and the remedy."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from annotation.protocols.schema import Protocol
from partwise.errors import Refused

PRESET_FOLDER = Path(__file__).parent / "presets"
PRESETS = ("dreams", "dialogues", "events", "conversations")
MAX_CHARACTERS = 200_000
MAX_DEPTH = 10
MAX_VALUES = 20_000
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

REMEDIES = {
    "missing": "is missing. Add it",
    "model_type": "must hold keys and values, each on an indented line as `key: value`",
    "dict_type": "must hold keys and values, each on an indented line as `key: value`",
    "tuple_type": "must be a list, such as [a, b] or one `- item` per line",
    "string_type": "must be text. Put it in quotes if it holds a colon or starts with a bracket",
    "string_too_short": "is empty. Write something there",
    "too_short": "is empty. Add at least one entry",
}


def preset(name: str) -> str:
    return (PRESET_FOLDER / f"{name}.yaml").read_text(encoding="utf-8")


@lru_cache(maxsize=128)
def load_protocol(source: str) -> Protocol:
    try:
        return Protocol.model_validate(parse(source))
    except ValidationError as error:
        # A list whose only entry is wrong also counts as too short, which would only confuse.
        problems = [problem for problem in error.errors() if not (problem["type"] == "too_short" and problem["input"])]
        raise Refused("The protocol is not valid. " + " ".join(map(explain, problems[:5]))) from None


def with_settings(source: str, settings: Sequence[str]) -> str:
    """The protocol with each `KEY=VALUE` applied. A key may be a path: checks.count, questions.emotion.label."""
    if not settings:
        return source
    data = parse(source)
    for setting in settings:
        path, equals, value = setting.partition("=")
        if not equals:
            raise Refused(f"'{setting}' has no value. Write KEY=VALUE, such as reading_seconds=30.")
        *parents, last = path.strip().split(".")
        section = data
        for name in parents:
            if isinstance(section, list):
                section = next((item for item in section if isinstance(item, dict) and item.get("key") == name), None)
            elif isinstance(section, dict):
                section = section.setdefault(name, {})
        if not isinstance(section, dict):
            raise Refused(f"Cannot set {path}: the protocol has no such section.")
        section[last] = parse(value) if value.startswith(("[", "{")) else value
    return yaml.dump(data, Dumper=PlainDumper, sort_keys=False, allow_unicode=True, width=120)


def parse(source: str) -> Any:
    """Every value is read as text and converted by the schema, so that options such as `no` and `007` survive."""
    if len(source) > MAX_CHARACTERS:
        raise Refused(f"The protocol is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        root = yaml.compose(source, Loader=yaml.BaseLoader)
    except RecursionError:
        raise Refused(f"The protocol is nested more than {MAX_DEPTH} levels deep.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Indent with spaces, and put quotes around text that holds a colon."
        raise Refused(f"The protocol is not valid YAML at line {line}: {error.problem}. {remedy}") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise Refused("The protocol holds a control character or a bad escape. Save it as plain text.") from None
    if root is None:
        raise Refused("The protocol is empty. Start from a preset.")
    return plain(root, 0, iter(range(MAX_VALUES)))


def plain(node: yaml.Node, depth: int, budget: Iterator[int]) -> Any:
    line = node.start_mark.line + 1
    if depth > MAX_DEPTH or next(budget, None) is None:
        raise Refused(f"The protocol has over {MAX_DEPTH} levels or {MAX_VALUES:,} values, at line {line}.")
    if isinstance(node, yaml.ScalarNode):
        if UNSTORABLE.search(node.value):
            raise Refused(f"Line {line} of the protocol holds an escape that is no character. Type the character.")
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [plain(item, depth + 1, budget) for item in node.value]
    mapping = {}
    for key_node, value in node.value:
        key = str(plain(key_node, depth + 1, budget))
        if key in mapping:
            raise Refused(f"The protocol sets '{key}' twice, again at line {key_node.start_mark.line + 1}. Remove one.")
        mapping[key] = plain(value, depth + 1, budget)
    return mapping


def explain(problem: ErrorDetails) -> str:
    place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).lstrip(".")
    kind, found = problem["type"], str(problem["input"])[:60]
    if kind == "value_error":
        return f"{place}: {problem['ctx']['error']}.".lstrip(": ")
    if kind == "extra_forbidden":
        known = keys_at(problem["loc"][:-1])
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        return f"{place} is not a key. " + (f"Did you mean '{close[0]}'?" if close else f"Use {', '.join(known)}.")
    if kind == "string_pattern_mismatch":
        example = "a language code such as en or pt-BR" if place == "language" else "letters, digits and underscores"
        return f"{place} is '{found}'. Use {example}."
    if kind in REMEDIES:
        return f"{place or 'The file'} {REMEDIES[kind]}."
    return f"{place} is '{found}'. {problem['msg'].replace('Input should', 'It should')}."


def keys_at(location: Sequence[str | int]) -> list[str]:
    section: type[BaseModel] = Protocol
    for name in location:
        if isinstance(name, str):
            inner: Any = section.model_fields[name].annotation
            # From a list, or a type with its validators, to the section inside.
            while get_args(inner):
                inner = get_args(inner)[0]
            section = inner
    return list(section.model_fields)


class PlainDumper(yaml.SafeDumper):
    """Writes values as `parse` reads them: unquoted, with paragraphs as blocks."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


PlainDumper.add_representer(str, PlainDumper.represent_text)
