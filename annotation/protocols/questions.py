"""The four kinds of question, and which answers each accepts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from annotation.protocols import markdown
from partwise.errors import Refused

Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,49}$")]
OptionKey = Annotated[str, StringConstraints(pattern=r"^\w(?:[\w ./-]{0,48}\w)?$")]
Words = Annotated[str, StringConstraints(min_length=1)]
Value = str | int | float | list[str] | None

# A question's key names a form field and an export column, so it cannot be one of these.
RESERVED = {"text_id", "part", "parts", "annotator", "experiencer", "experiencer_text", "text", "confidence", "round"}
RESERVED |= {"batch", "status", "source", "prefilled", "changed", "seconds", "arm", "assignment", "feedback"}
RESERVED |= {"votes", "ties", "step", "word", "consent", "decline", "csrfmiddlewaretoken"}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class WrongAnswer(ValueError):
    """`problem` is a key of the messages that the annotator's pages have."""

    def __init__(self, problem: str) -> None:
        self.problem = problem


class Option(Section):
    key: OptionKey
    label: Words


class Question(Section):
    key: Key
    type: Literal["single", "multiple", "scale", "text"]
    label: Words
    heading: str = ""
    hint: str = ""
    required: bool = True
    options: tuple[Option, ...] = Field((), max_length=100)
    # Options of a multiple choice that go with no other, such as "none of these".
    exclusive: tuple[str, ...] = ()
    min: int = 1
    max: int = 5
    min_label: str = ""
    max_label: str = ""
    max_length: int = Field(2000, ge=1, le=20_000)

    @field_validator("options", mode="before")
    @classmethod
    def expand_options(cls, options: Any) -> Any:
        """Options may be written as `key: label` pairs, or as bare keys."""
        if isinstance(options, dict):
            return [{"key": key, "label": label or key} for key, label in options.items()]
        if isinstance(options, list):
            return [{"key": option, "label": option} if isinstance(option, str) else option for option in options]
        return options

    @model_validator(mode="after")
    def check_fields(self) -> Self:
        if self.key in RESERVED:
            raise ValueError(f"the key '{self.key}' is one of Partwise's own columns or fields. Choose another")
        is_choice = self.type in ("single", "multiple")
        if is_choice and len(self.options) < 2:
            raise ValueError(f"'{self.key}' is a choice, so give it at least two 'options'")
        if self.options and not is_choice:
            raise ValueError(f"a {self.type} question has no 'options'. Remove them, or use the type 'single'")
        if twice := repeated([option.key for option in self.options]):
            raise ValueError(f"'options' holds '{twice}' twice. Give each option its own key")
        if self.exclusive and self.type != "multiple":
            raise ValueError("only a multiple choice has 'exclusive' options. Remove that key")
        if unknown := [key for key in self.exclusive if key not in self.choices]:
            raise ValueError(f"'exclusive' names '{unknown[0]}', which is not one of the 'options'")
        if not 1 <= self.max - self.min <= 10:
            raise ValueError("a scale has 2 to 11 points. Set 'max' between 1 and 10 above 'min'")
        return self

    @cached_property
    def choices(self) -> dict[str, str | int]:
        """What a form may post, and the value that each stands for."""
        if self.type == "scale":
            return {str(point): point for point in range(self.min, self.max + 1)}
        return {option.key: option.key for option in self.options}

    @cached_property
    def plain_label(self) -> str:
        return markdown.plain(self.label)

    @cached_property
    def option_names(self) -> dict[str, str]:
        """By key, without their Markdown."""
        return {option.key: markdown.plain(option.label) for option in self.options}

    def read(self, posted: Sequence[str]) -> Value:
        """The answer that a form's values stand for, None if there is none. Raises WrongAnswer."""
        if self.type == "text":
            text = "".join(posted).replace("\r\n", "\n").replace("\0", "").strip()
            if len(text) > self.max_length:
                raise WrongAnswer("long")
            return text or None
        if not posted or posted == [""]:
            # Where ticking is optional, no ticks says that none of the options applies.
            return [] if self.type == "multiple" and not self.required else None
        if self.type == "multiple" and all(value in self.choices for value in posted):
            chosen = [key for key in self.choices if key in posted]
            if len(chosen) > 1 and any(key in self.exclusive for key in chosen):
                raise WrongAnswer("exclusive")
            return chosen
        if len(posted) == 1 and posted[0] in self.choices:
            return self.choices[posted[0]]
        raise WrongAnswer("unknown")


def as_posted(value: Value) -> list[str]:
    """The inverse of `Question.read`."""
    if value is None:
        return []
    return value if isinstance(value, list) else [str(value)]


def in_words(value: Value, names: Mapping[str, str] | None = None) -> str:
    """An answer for a researcher to read. `names` are those of the options."""
    if value == []:
        return "none of them"
    return ", ".join((names or {}).get(key, key) for key in as_posted(value)) or "–"


def check_columns(questions: Sequence[Question]) -> None:
    """Our import, like spreadsheets and SQL, does not tell columns apart by case.

    This is asked of new questions only, so that a study that has such keys still opens.
    """
    taken = {name: f"Partwise's own column '{name}'" for name in RESERVED}
    for number, question in enumerate(questions, 1):
        name = question.key.lower()
        if name in taken:
            clash = f"'{question.key}' differs only in case from {taken[name]}"
            raise Refused(f"questions[{number}].key: {clash}. Choose another key.")
        taken[name] = f"the key '{question.key}'"


def repeated(keys: Sequence[str]) -> str | None:
    return next((key for index, key in enumerate(keys) if key in keys[:index]), None)
