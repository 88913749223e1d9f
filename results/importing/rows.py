"""Answers that have been checked, and are ready to be stored."""

from dataclasses import dataclass
from typing import NamedTuple

from annotation.models import Assignment
from annotation.people.identities import CONSENSUS, MAJORITY
from annotation.protocols.questions.base import Value

ADJUDICATED = Assignment.Source.ADJUDICATED.value


class Origin(NamedTuple):
    """What the rows of one assignment share."""

    annotator: str
    source: str
    standing: str = "finished"
    arm: str = ""
    round: int | None = None
    batch: int | None = None
    assignment: int | None = None
    reveal: str = ""

    @property
    def author(self) -> str:
        """A part has one adjudicated answer, whoever gave it."""
        return "" if self.source == ADJUDICATED else self.annotator

    @property
    def is_combined(self) -> bool:
        """Whether the answers sum up several people's, so that a rating may be a fraction."""
        return self.source == ADJUDICATED or self.annotator in (MAJORITY, CONSENSUS)


@dataclass(slots=True)
class Row:
    origin: Origin
    # The text's primary key.
    text: int
    part: int
    experiencer: str
    values: dict[str, Value]
    confidence: float | None = None
    prefilled: bool | None = None
    # None if the file does not say.
    changed: list[str] | None = None
    seconds: float | None = None
    position: int | None = None
    # Where it stands in its file.
    number: int = 0
