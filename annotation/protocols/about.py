"""What the schema says of each key for the editor's sake, which draws its forms from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal


class Tab(Enum):
    WELCOME = "Welcome"
    INSTRUCTIONS = "Instructions"
    QUESTIONS = "Questions"
    QUESTIONNAIRE = "Questionnaire"
    DESIGN = "Design"
    QUALITY = "Quality"
    RECRUITING = "Recruiting"
    ENDING = "Ending"


class Topic(Enum):
    """A block of fields: its tab, its heading, and the annotator's page that shows its effect."""

    WELCOME = (Tab.WELCOME, "Welcome and consent", "welcome")
    WARNINGS = (Tab.WELCOME, "Content warning", "welcome")
    INSTRUCTIONS = (Tab.INSTRUCTIONS, "Instructions", "instructions")
    EXAMPLE = (Tab.INSTRUCTIONS, "Worked example", "instructions")
    QUESTIONS = (Tab.QUESTIONS, "Questions about the texts", "rate")
    PAGES = (Tab.QUESTIONS, "Pages", "rate")
    CONFIDENCE = (Tab.QUESTIONS, "Confidence", "confidence")
    QUESTIONNAIRE = (Tab.QUESTIONNAIRE, "Questions about the annotator", "before")
    SHOWN = (Tab.DESIGN, "What annotators see", "rate")
    EXPERIENCERS = (Tab.DESIGN, "Who is rated", "rate")
    OTHER = (Tab.DESIGN, "Other settings", "rate")
    CHECKS = (Tab.QUALITY, "Attention checks", "check")
    PRACTICE = (Tab.QUALITY, "Practice", "practice")
    GOLD = (Tab.QUALITY, "Gold texts", "gold")
    RECRUITING = (Tab.RECRUITING, "Who annotates", "welcome")
    PAY = (Tab.RECRUITING, "Time and pay", "welcome")
    FEEDBACK = (Tab.ENDING, "Feedback", "feedback")
    ENDINGS = (Tab.ENDING, "The last page", "finished")

    def __init__(self, tab: Tab, heading: str, page: str) -> None:
        self.tab, self.heading, self.page = tab, heading, page


# Keys that name questions or answers. The editor offers those, and follows them when they change.
Refers = Literal["question", "own options", "checked answers", "pages", "expected"]


@dataclass(frozen=True, eq=False)
class About:
    """Goes into a key's `Annotated[...]`. A key without one still gets a field, under its name."""

    title: str
    help: str = ""
    # By default, that of the key above it.
    topic: Topic | None = None
    # The annotator's page where it shows, unless that is the topic's.
    page: str = ""
    # Of its box. A short one takes half a row.
    lines: int = 1
    is_short: bool = False
    # Whether it stands under "More settings" in an entry of a list.
    is_minor: bool = False
    # What an empty box means, where there is no default to show.
    blank: str = ""
    # For each allowed value: "Its name", or "Its name. What it means."
    choices: Mapping[str, str] = field(default_factory=dict)
    # What one entry of a list is called.
    noun: str = "entry"
    refers: Refers | None = None
    # While it is unset, its field depends on a fact and its value. The facts are the keys at the
    # protocol's top, "corpus" for the kind of text, and "list" for the list that it stands in.
    only_with: tuple[str, str] | None = None
    not_with: tuple[str, str] | None = None
