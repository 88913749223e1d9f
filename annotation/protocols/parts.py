"""Parts that are written into a protocol: the worked example, practice and gold texts."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from annotation.protocols.about import About
from annotation.protocols.questions.base import Key, Section, Words
from corpora.parts import Part

CHATS = ("corpus", "dialogue")


class WrittenPart(Section):
    """A sentence, someone's turn, or the agent's turn and the customer's."""

    speaker: Annotated[
        str, About("Speaker", is_short=True, only_with=("corpus", "conversation"))
    ] = Field("", max_length=100)
    text: Annotated[str, About("Text", lines=2, not_with=CHATS)] = ""
    agent: Annotated[str, About("Agent's turn", lines=2, only_with=CHATS)] = ""
    customer: Annotated[str, About("Customer's turn", lines=2, only_with=CHATS)] = ""

    @model_validator(mode="after")
    def check_one_form(self) -> Self:
        if not self.text and not self.customer:
            raise ValueError("the part is empty. Give its 'text', or in a chat its 'customer'")
        if self.text and (self.customer or self.agent):
            raise ValueError("give either 'text', or 'customer' with an optional 'agent'")
        if self.speaker and not self.text:
            raise ValueError("give what the 'speaker' says as 'text'")
        return self

    @property
    def part(self) -> Part:
        if self.speaker:
            return [[self.speaker, self.text]]
        turns = [["agent", self.agent], ["customer", self.customer]]
        return self.text or [turn for turn in turns if turn[1]]


class ExamplePart(WrittenPart):
    comment: Annotated[str, About("Comment", "What you would answer now, and why.", lines=2)] = ""


class GoldPart(WrittenPart):
    expected: Annotated[
        dict[Key, tuple[str, ...]],
        About("Right answers", "Tick all that count as right.", refers="expected"),
    ] = {}

    @field_validator("expected", mode="before")
    @classmethod
    def allow_one_answer(cls, expected: object) -> object:
        if not isinstance(expected, dict):
            return expected
        return {
            key: [right] if isinstance(right, str) else right for key, right in expected.items()
        }


class PracticePart(GoldPart):
    feedback: Annotated[
        Words, About("Feedback", "Shown after the answer, right or wrong.", page="retry", lines=2)
    ]


class GoldText(Section):
    parts: Annotated[tuple[GoldPart, ...], About("Parts", noun="part")] = Field(min_length=1)
