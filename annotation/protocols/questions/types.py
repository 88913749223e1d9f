"""The types of question that a protocol can name."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny, field_validator

from annotation.protocols.questions.base import Question
from annotation.protocols.questions.choices import Multiple, Single
from annotation.protocols.questions.free_text import FreeText
from annotation.protocols.questions.scale import Scale
from annotation.protocols.questions.slider import Slider

TYPES: dict[str, type[Question]] = {
    "single": Single,
    "multiple": Multiple,
    "scale": Scale,
    "slider": Slider,
    "text": FreeText,
}


class OfNoType(Question):
    """Never valid. It reports a wrong type along with the question's other faults."""

    @field_validator("type")
    @classmethod
    def refuse(cls, name: str) -> str:
        raise ValueError(f"'{name:.60}' is no type of question. Use one of {', '.join(TYPES)}")


def of_its_type(keys: object) -> object:
    if not isinstance(keys, dict):
        return keys
    return TYPES.get(str(keys.get("type")), OfNoType).model_validate(keys)


AnyQuestion = Annotated[SerializeAsAny[Question], BeforeValidator(of_its_type)]
