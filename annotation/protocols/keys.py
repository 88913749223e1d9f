"""The schema's keys as data, for error messages and for the editor."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from types import NoneType
from typing import Annotated, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from annotation.protocols.about import About
from annotation.protocols.questions.base import Question, Section
from annotation.protocols.questions.types import TYPES
from annotation.protocols.schema import Protocol

# The way to a value: keys, and indices from 0.
Place = tuple[str | int, ...]


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    FLAG = auto()
    # One of `allowed`.
    CHOICE = auto()
    # Keys of its own, which `section` has.
    GROUP = auto()
    # A list of those.
    ENTRIES = auto()
    # A list of text, or of some of `allowed`.
    LIST = auto()


class KeyInfo(NamedTuple):
    name: str
    about: About
    kind: Kind
    field: FieldInfo
    section: type[Section] = Section
    allowed: tuple[str, ...] = ()

    @property
    def is_wording(self) -> bool:
        """Whether it holds the researcher's own words, and not names or numbers."""
        has_pattern = any(getattr(rule, "pattern", None) for rule in self.field.metadata)
        is_free = not (self.allowed or self.about.refers or has_pattern)
        return is_free and self.kind in (Kind.TEXT, Kind.LIST)

    def default(self) -> list[str]:
        """As YAML has it: no value, one, or a list's."""
        if self.field.is_required() or self.field.default is None:
            return []
        default = self.field.default
        if isinstance(default, bool):
            return [str(default).lower()]
        return list(map(str, default)) if isinstance(default, tuple) else [str(default)]


@cache
def keys_of(section: type[Section]) -> dict[str, KeyInfo]:
    return {name: describe(section, name) for name in section.model_fields}


def describe(section: type[Section], name: str) -> KeyInfo:
    field = section.model_fields[name]
    about = about_of(section, name)
    if name == "type" and issubclass(section, Question):
        return KeyInfo(name, about, Kind.CHOICE, field, allowed=tuple(TYPES))
    inner, is_list = field.annotation, False
    # From a list, an optional value or a type with its validators, to what is inside.
    while get_args(inner) and get_origin(inner) is not Literal:
        is_list = is_list or get_origin(inner) is tuple
        if get_origin(inner) is Annotated:
            inner = get_args(inner)[0]
        else:
            inner = next(each for each in get_args(inner) if each is not NoneType)
    if isinstance(inner, type) and issubclass(inner, Section):
        return KeyInfo(name, about, Kind.ENTRIES if is_list else Kind.GROUP, field, inner)
    allowed = tuple(map(str, get_args(inner)))
    if is_list:
        return KeyInfo(name, about, Kind.LIST, field, allowed=allowed)
    if allowed:
        return KeyInfo(name, about, Kind.CHOICE, field, allowed=allowed)
    if inner is bool:
        return KeyInfo(name, about, Kind.FLAG, field)
    return KeyInfo(name, about, Kind.NUMBER if inner in (int, float) else Kind.TEXT, field)


def about_of(section: type[Section], name: str) -> About:
    """A class that only changes a key's default keeps its description."""
    for owner in section.__mro__:
        if issubclass(owner, Section) and name in owner.model_fields:
            for note in owner.model_fields[name].metadata:
                if isinstance(note, About):
                    return note
    field = section.model_fields[name]
    return About(field.title or name.replace("_", " ").capitalize(), field.description or "")


def section_for(section: type[Section], values: Mapping[str, object]) -> type[Section]:
    """A question's keys depend on its type."""
    return TYPES.get(str(values.get("type")), Question) if section is Question else section


def keys_at(place: Sequence[str | int]) -> dict[str, KeyInfo]:
    """The keys that may stand at a place, whatever the type of a question there."""
    keys = keys_of(Protocol)
    for name in place:
        if isinstance(name, int):
            continue
        if name not in keys:
            return {}
        section = keys[name].section
        keys = dict(keys_of(section))
        if section is Question:
            for question_type in TYPES.values():
                keys |= keys_of(question_type)
    return keys
