"""A protocol's `wording` section."""

import gettext
from typing import Annotated, Self

from annotation.protocols.about import About, Topic
from annotation.protocols.questions.base import Section
from partwise.home import ASSETS

MARKED = ("experiencers", "marked")


def gettext_noop(message: str) -> str:
    """Marks a default for the catalogues, by the name that `makemessages` looks for."""
    return message


class Wording(Section):
    """Markdown that annotators see."""

    welcome: Annotated[
        str,
        About(
            "Welcome",
            "The purpose, what happens to the answers, and how to reach you. "
            "{minutes} and {reward} are filled in for each round. {terms} and {privacy} become "
            "standard paragraphs on time and on data, which fit how you recruit.",
            Topic.WELCOME,
            lines=8,
        ),
    ] = gettext_noop(
        "You will read short texts, one part at a time, and answer questions after each part."
        "\n\n{terms}"
    )
    consent: Annotated[
        str,
        About("Consent", "Beside the box that everyone must tick.", Topic.WELCOME, lines=2),
    ] = gettext_noop(
        "I am at least 18 years old, I have read the information above, and I agree to take part."
    )
    instructions: Annotated[
        str,
        About(
            "Instructions",
            "Before the first text, and behind a link on every page.",
            Topic.INSTRUCTIONS,
            lines=8,
        ),
    ] = gettext_noop("After each part, answer for **everything that you have read so far**.")
    reminder: Annotated[
        str,
        About("Reminder", "Under the text at every part.", Topic.INSTRUCTIONS, "rate", lines=2),
    ] = ""
    check: Annotated[
        str,
        About(
            "What a check says",
            "It stands where a new part would. {question} and {option} are filled in.",
            Topic.CHECKS,
            lines=2,
        ),
    ] = gettext_noop(
        "This is an attention check. "
        "For the question “{question}” please choose **{option}**, then go on."
    )
    mark: Annotated[
        str,
        About("Request to mark people", "", Topic.EXPERIENCERS, "mark", only_with=MARKED),
    ] = gettext_noop("Who is involved? Select the words that name each person or group.")
    subject: Annotated[
        str,
        About(
            "The subject's name for annotators",
            "Shown only where several people are rated.",
            Topic.EXPERIENCERS,
        ),
    ] = gettext_noop("The writer")
    confidence: Annotated[str, About("Question on confidence", "", Topic.CONFIDENCE)] = (
        gettext_noop("How confident are you in your answers for this text?")
    )
    confidence_low: Annotated[str, About("Meaning of 0", "", Topic.CONFIDENCE, is_short=True)] = (
        gettext_noop("not at all")
    )
    confidence_high: Annotated[str, About("Meaning of 4", "", Topic.CONFIDENCE, is_short=True)] = (
        gettext_noop("extremely")
    )
    feedback: Annotated[str, About("Request for feedback", "", Topic.FEEDBACK)] = gettext_noop(
        "Is there anything that you would like to tell us about this study?"
    )
    finished: Annotated[str, About("After finishing", "", Topic.ENDINGS, lines=2)] = gettext_noop(
        "Your answers are saved. Thank you for your work."
    )
    declined: Annotated[
        str, About("After declining consent", "", Topic.ENDINGS, "declined", lines=2)
    ] = gettext_noop("You have not taken part, and we have stored nothing from this visit.")
    withdrawn: Annotated[
        str, About("After withdrawing", "", Topic.ENDINGS, "withdrawn", lines=2)
    ] = gettext_noop("You have withdrawn from the study. Your answers will not be used.")
    no_seat: Annotated[str, About("When no place is left", "", Topic.ENDINGS, "full", lines=2)] = (
        gettext_noop("All places in this study have been taken. We are sorry for the wasted trip.")
    )
    failed_practice: Annotated[
        str, About("After failing the practice", "", Topic.ENDINGS, "screened_out", lines=2)
    ] = gettext_noop("The practice answers did not match what this study needs, so it ends here.")

    def in_language(self, language: str) -> Self:
        """What the researcher did not write is translated, if Partwise has that language."""
        code, _, _ = language.lower().partition("-")
        catalogue = gettext.translation("django", ASSETS / "locale", [code], fallback=True)
        defaults = {key: words for key, words in self if words and key not in self.model_fields_set}
        translated = {key: catalogue.gettext(words) for key, words in defaults.items()}
        return self.model_construct(self.model_fields_set, **dict(self) | translated)
