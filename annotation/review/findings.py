"""What the answers say about a study's annotators. `settings.ASSESSOR` works it out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

from annotation.models import Study
from annotation.review.quality import Flag


class Bias(TypedDict):
    question: str
    # Empty for a rating.
    option: str
    # Points above the crowd, or the added share of answers that have the option.
    value: float
    # Half the width of the 95% interval.
    margin: float


class Found(NamedTuple):
    """About one person, from their answers that count. Profile's fields say what each means."""

    answers: int = 0
    pace: float | None = None
    same_choice: float | None = None
    scale_gap: float | None = None
    reliability: float | None = None
    reliability_margin: float | None = None
    biases: Sequence[Bias] = ()
    flags: Sequence[Flag] = ()


class Given(TypedDict):
    answer: str
    people: int


class Dispute(TypedDict):
    """A part on which reliable people disagree. For a question about whole texts, a text."""

    question: str
    text_id: str
    part: int | None
    experiencer: str
    # The variance of their answers, as a multiple of what is usual for the question.
    disagreement: float
    answers: list[Given]


class Findings(NamedTuple):
    # By pseudonym.
    people: dict[str, Found]
    disputes: list[Dispute]


Assessor = Callable[[Study], Findings]
