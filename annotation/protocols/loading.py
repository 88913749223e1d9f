"""From YAML to a Protocol, and the presets."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.parsing import Plain, parse
from annotation.protocols.problems import OPENING, problems_in
from annotation.protocols.schema import Protocol
from annotation.protocols.writing import rewrite
from partwise.errors import Refused

PRESET_FOLDER = Path(__file__).parent / "presets"
PRESETS = ("dreams", "dialogues", "events", "conversations")
MOST_PROBLEMS = 5


def preset(name: str) -> str:
    return (PRESET_FOLDER / f"{name}.yaml").read_text(encoding="utf-8")


@lru_cache(maxsize=128)
def load_protocol(source: str) -> Protocol:
    try:
        return Protocol.model_validate(parse(source))
    except ValidationError as error:
        sentences = [problem.sentence for problem in problems_in(error)]
        raise Refused(OPENING + " ".join(sentences[:MOST_PROBLEMS])) from None


def with_settings(source: str, settings: Sequence[str]) -> str:
    """The protocol with each `KEY=VALUE` applied.

    A key may be a path, such as checks.count or questions.emotion.label.
    """
    if not settings:
        return source
    values = parse(source)
    for setting in settings:
        path, equals, value = setting.partition("=")
        if not equals:
            raise Refused(f"'{setting}' has no value. Write KEY=VALUE, such as reading_seconds=30.")
        *parents, last = path.strip().split(".")
        section = section_at(values, parents)
        if not isinstance(section, dict):
            raise Refused(f"Cannot set {path}: the protocol has no such section.")
        section[last] = value_of(value, (*parents, last))
    return rewrite(source, values)


def section_at(section: Plain | None, names: Sequence[str]) -> Plain | None:
    """An entry of a list is named by its key. A section that is missing is added."""
    for name in names:
        if isinstance(section, list):
            entries = [entry for entry in section if isinstance(entry, dict)]
            section = next((entry for entry in entries if entry.get("key") == name), None)
        elif isinstance(section, dict):
            section = section.setdefault(name, {})
    return section


def value_of(written: str, path: tuple[str, ...]) -> Plain:
    is_wording = path[0] == "wording" and len(path) > 1
    if is_wording or not written.startswith(("[", "{")):
        return written
    refuse_doubtful(written, path=path)
    return parse(written)
