"""What all types of question share."""

import random
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple, NotRequired, Self, TypedDict

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from annotation.protocols import markdown
from annotation.protocols.about import About
from annotation.protocols.parsing import Plain
from annotation.protocols.questions.cells import Cell

Key = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,49}$")]
OptionKey = Annotated[str, StringConstraints(pattern=r"^\w(?:[\w ./-]{0,48}\w)?$")]
Words = Annotated[str, StringConstraints(min_length=1)]
# An answer as it is stored. None is no answer.
Value = str | int | float | list[str] | None
Answer = str | int | float | list[str]

# A question's key names a form field and an export column, so it cannot be one of these.
RESERVED = {
    *("text_id", "part", "parts", "annotator", "experiencer", "experiencer_text", "text"),
    *("confidence", "round", "batch", "status", "source", "prefilled", "changed", "seconds"),
    *("arm", "assignment", "feedback", "votes", "ties"),
    *("step", "word", "consent", "decline", "csrfmiddlewaretoken"),
}
# A new question cannot have these keys either, but a stored study may.
RESERVED_LATER = {"reveal", "position"}


class Shape(Enum):
    """What an answer is, which is all that tables and charts need to know of its question."""

    OPTION = "option"
    OPTIONS = "options"
    NUMBER = "number"
    WORDS = "words"


class Shown(NamedTuple):
    """The state of a question's controls, in the values that they post."""

    chosen: tuple[str, ...]
    prefill: tuple[str, ...]
    # The attribute that ties a control to its hint and its error, or nothing.
    described_by: str
    # The words "no answer" in the annotator's language.
    no_answer: str


class Vote(NamedTuple):
    answer: Value
    is_tied: bool = False


class Likeness(NamedTuple):
    """How two people's answers compare: as choices, as numbers, or not at all."""

    is_same: bool | None = None
    gap: float | None = None


class Tallied(NamedTuple):
    """A line of a data card's table."""

    value: str
    meaning: str
    rows: int


class CodebookOption(TypedDict):
    key: str
    label: str


class CodebookEntry(TypedDict):
    key: str
    type: str
    label: str
    per: NotRequired[str]
    required: NotRequired[bool]
    options: NotRequired[list[CodebookOption]]
    min: NotRequired[int]
    max: NotRequired[int]
    exclusive: NotRequired[list[str]]
    # The study's, as its protocol writes it.
    merge: NotRequired[str]


class WrongAnswer(ValueError):
    """`problem` is a key of the messages that the annotator's pages have."""

    def __init__(self, problem: str) -> None:
        self.problem = problem


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Option(Section):
    label: Annotated[Words, About("Label")]
    key: Annotated[OptionKey, About("Key in exports")]


class Question(Section):
    """A protocol may give any of these keys to any type, so they all stand here."""

    description: ClassVar[str]
    shape: ClassVar[Shape]
    # The keys that matter to this type, among those that only some types have a use for.
    uses: ClassVar[tuple[str, ...]] = ()
    # Whether it has several controls, under a legend, or one control with a label.
    is_group: ClassVar[bool] = True

    label: Annotated[Words, About("Question")]
    type: Annotated[str, About("Type", is_short=True)]
    key: Annotated[Key, About("Key", "Names its column in exports.", is_short=True)]
    options: Annotated[tuple[Option, ...], About("Options", noun="option")] = Field(
        (), max_length=100
    )
    exclusive: Annotated[
        tuple[str, ...],
        About(
            "Options that go with no other",
            "Such as “none of these”.",
            refers="own options",
            is_minor=True,
        ),
    ] = ()
    min: Annotated[int, About("From", is_short=True)] = 1
    max: Annotated[int, About("To", is_short=True)] = 5
    min_label: Annotated[str, About("Meaning of the lowest", is_short=True)] = ""
    max_label: Annotated[str, About("Meaning of the highest", is_short=True)] = ""
    per: Annotated[
        Literal["part", "text"],
        About(
            "Asked",
            is_short=True,
            choices={"part": "At each part", "text": "Once, after the text"},
            only_with=("list", "questions"),
        ),
    ] = "part"
    when: Annotated[
        Literal["before", "after"],
        About(
            "Asked",
            is_short=True,
            choices={"before": "Before the work", "after": "After the work"},
            only_with=("list", "questionnaire"),
        ),
    ] = "before"
    required: Annotated[bool, About("An answer is required", is_short=True)] = True
    hint: Annotated[str, About("Hint", "A line under the question.", is_minor=True)] = ""
    heading: Annotated[
        str, About("Heading", "Above this question and those that follow.", is_minor=True)
    ] = ""
    max_length: Annotated[int, About("Most characters", is_short=True, is_minor=True)] = Field(
        2000, ge=1, le=20_000
    )

    @field_validator("options", mode="before")
    @classmethod
    def expand_options(cls, options: Plain) -> Plain:
        return options_in_full(options)

    @model_validator(mode="after")
    def check_keys(self) -> Self:
        if self.key in RESERVED:
            raise ValueError(
                f"key: the key '{self.key}' is one of Partwise's own columns or fields. "
                "Choose another"
            )
        if self.options and "options" not in self.uses:
            raise ValueError(
                f"a {self.type} question has no 'options'. Remove them, or use the type 'single'"
            )
        if self.exclusive and "exclusive" not in self.uses:
            raise ValueError("only a multiple choice has 'exclusive' options. Remove that key")
        self.check()
        return self

    def check(self) -> None:
        """Raise ValueError("KEY: what is wrong") if the keys do not fit this type."""

    @cached_property
    def plain_label(self) -> str:
        return markdown.plain(self.label)

    @cached_property
    def option_names(self) -> dict[str, str]:
        """By key, without their Markdown."""
        return {option.key: markdown.plain(option.label) for option in self.options}

    @cached_property
    def choices(self) -> dict[str, str | int]:
        """What a check, a practice part or a gold text can expect, and the value of each."""
        return {}

    @property
    def check_options(self) -> list[str]:
        """What an attention check may ask for, unless the protocol says."""
        return list(self.choices)

    def right_answers(self, expected: str) -> list[str]:
        """The choices that one entry under `expected` stands for. None, if it is a wrong entry."""
        return [expected] if expected in self.choices else []

    @property
    def ends(self) -> list[tuple[int, str]]:
        """Points with their meanings, which a run of like questions shows once, above them."""
        return []

    def codebook_entry(self) -> CodebookEntry:
        entry = CodebookEntry(key=self.key, type=self.type, label=self.plain_label)
        if self.per == "text":
            entry["per"] = self.per
        return entry

    def read(self, posted: Sequence[str]) -> Value:
        """The answer that a form's values stand for. Raises WrongAnswer."""
        raise NotImplementedError

    def controls(self, shown: Shown) -> str:
        """The markup of the annotator's controls."""
        raise NotImplementedError

    def read_cell(self, cell: Cell, *, combined: bool) -> Value:
        """The answer in an imported file. Raises Refused. A `combined` one is a group's."""
        raise NotImplementedError

    def combine(self, answers: Sequence[Answer]) -> Vote:
        """One answer from at least one. A tie goes to whoever comes first."""
        return Vote(None)

    def compare(self, own: Answer, other: Answer) -> Likeness:
        return Likeness()

    def tally(self, answers: Mapping[Answer | tuple[str, ...], int]) -> list[Tallied]:
        """A data card's table, from how often each answer was given."""
        return []

    def simulate(self, mood: float, number: int, rng: random.Random) -> list[str]:
        """What someone in a mood from 0 to 1 posts. `number` is this question's place."""
        raise NotImplementedError


def options_in_full(options: Plain) -> Plain:
    """Options may be written as `key: label` pairs, or as bare keys."""
    if isinstance(options, dict):
        return [{"key": key, "label": label or key} for key, label in options.items()]
    if isinstance(options, list):
        return [{"key": each, "label": each} if isinstance(each, str) else each for each in options]
    return options


def as_posted(value: Value) -> list[str]:
    """The inverse of `Question.read`."""
    if value is None:
        return []
    return value if isinstance(value, list) else [str(value)]


def in_words(value: Value, names: Mapping[str, str] | None = None) -> str:
    """An answer for a researcher to read. `names` are those of the options."""
    if value == []:
        return "none of them"
    names = names or {}
    return ", ".join(names.get(key, key) for key in as_posted(value)) or "–"


def repeated(keys: Sequence[str]) -> str | None:
    for index, key in enumerate(keys):
        if key in keys[:index]:
            return key
    return None
