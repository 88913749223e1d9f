"""A protocol's `checks` and `pay` sections."""

from typing import Annotated, Literal

from pydantic import Field

from annotation.protocols.about import About
from annotation.protocols.questions.base import Section


class Checks(Section):
    count: Annotated[int, About("Checks in a batch", "0 for none.", is_short=True)] = Field(
        default=2, ge=0, le=20
    )
    failures_allowed: Annotated[
        int,
        About(
            "Failures allowed", "With more, the work counts only if you accept it.", is_short=True
        ),
    ] = Field(default=1, ge=0)
    question: Annotated[
        str,
        About(
            "The question that they ask about", blank="The first choice or scale", refers="question"
        ),
    ] = ""
    options: Annotated[
        tuple[str, ...],
        About(
            "Answers that they may ask for",
            "Tick at least two rare ones. With no ticks, any may be asked for.",
            refers="checked answers",
        ),
    ] = ()
    prefill: Annotated[
        bool, About("Keep the previous answers selected", "So that a check looks like any step.")
    ] = True


class Pay(Section):
    hourly_rate: Annotated[
        float,
        About("Hourly rate", "On Prolific, the reward is this times the estimate.", is_short=True),
    ] = Field(default=9, ge=0, le=1000)
    currency: Annotated[
        Literal["GBP", "USD"],
        About("Currency", is_short=True, choices={"GBP": "Pounds (£)", "USD": "US dollars ($)"}),
    ] = "GBP"
    seconds_per_part: Annotated[
        float, About("Seconds for a part", "At 50, 24 parts take 20 minutes.", is_short=True)
    ] = Field(default=50, gt=0, le=3600)
