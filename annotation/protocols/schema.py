"""What a protocol may say. The editor draws its forms from this, and docs/protocols.md explains it.

A rule that compares keys begins its message with the place that it blames: `checks.options: `.
"""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from annotation.protocols import merges
from annotation.protocols.about import About, Topic
from annotation.protocols.link import Link
from annotation.protocols.parts import ExamplePart, GoldPart, GoldText, PracticePart
from annotation.protocols.questions.base import (
    RESERVED,
    RESERVED_LATER,
    CodebookEntry,
    Key,
    Question,
    Section,
    Words,
    repeated,
)
from annotation.protocols.questions.free_text import FreeText
from annotation.protocols.questions.scale import Scale
from annotation.protocols.questions.types import AnyQuestion
from annotation.protocols.sections import Checks, Pay
from annotation.protocols.wording import Wording
from partwise.errors import Refused

Reveal = Literal["so_far", "part", "whole"]
LONGEST_LISTING = 200
# The context of validation in which the editor previews a protocol.
UNFINISHED = "unfinished"


class Protocol(Section):
    title: Annotated[Words, About("Title", "Annotators see it on every page.", Topic.WELCOME)] = (
        Field(max_length=200)
    )
    language: Annotated[
        str,
        About(
            "Language",
            "Of the texts, the wording and the buttons: a code such as en, de or pt-BR. "
            "In de, es, fr and nl, buttons and the wording that you leave as it is are translated.",
            Topic.WELCOME,
        ),
    ] = Field("en", pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$")
    experiencers: Annotated[
        Literal["subject", "marked", "given", "speaker"],
        About(
            "Whose feelings are rated",
            topic=Topic.EXPERIENCERS,
            choices={
                "subject": "One subject. The same role in every text, such as the dreamer.",
                "marked": "Whoever the annotator marks. Each person gets a progression.",
                "given": "The people who came with the text. A text with none has the subject.",
                "speaker": "Each turn's speaker. For conversations of named speakers.",
            },
        ),
    ] = "subject"
    subject: Annotated[
        Key, About("The subject's name in exports", "One word, such as reader.", Topic.EXPERIENCERS)
    ] = "writer"
    questions: Annotated[
        tuple[AnyQuestion, ...], About("Questions", topic=Topic.QUESTIONS, noun="question")
    ] = Field(min_length=1, max_length=100)
    pages: Annotated[
        tuple[tuple[str, ...], ...],
        About(
            "Pages", "The questions of a part can take several pages.", Topic.PAGES, refers="pages"
        ),
    ] = ()
    merge: Annotated[
        str,
        About(
            "Options that count as one class",
            "In the report and in training, never in the answers: thesis, paper, maia, or your "
            "own, such as good=joy+relief,bad=fear+anger.",
            Topic.OTHER,
        ),
    ] = Field("", max_length=1000)
    questionnaire: Annotated[
        tuple[AnyQuestion, ...],
        About(
            "Questionnaire",
            "Asked once of each person. The replies are personal data, with a table of their own.",
            Topic.QUESTIONNAIRE,
            noun="question",
        ),
    ] = Field((), max_length=100)
    reveal: Annotated[
        tuple[Reveal, ...],
        About(
            "How much of the text",
            "Tick several for an experiment. Annotators are then dealt to them at random.",
            Topic.SHOWN,
            choices={
                "so_far": "The text so far. Everything up to the current part.",
                "part": "The current part alone. No context.",
                "whole": "The whole text. The current part is marked, and they have hindsight.",
            },
        ),
    ] = Field(("so_far",), min_length=1)
    prefill: Annotated[
        Literal["always", "never", "random"],
        About(
            "Their previous answers",
            topic=Topic.SHOWN,
            choices={
                "always": "Stay selected. They change what no longer fits.",
                "never": "Are cleared. Every part starts blank.",
                "random": "Stay for half of the annotators. The report measures the effect.",
            },
        ),
    ] = "always"
    recruiting: Annotated[
        Literal["prolific", "link", "team"],
        About(
            "Where annotators come from",
            topic=Topic.RECRUITING,
            choices={
                "prolific": "Prolific. Paid participants, with completion codes.",
                "link": "An open link. For volunteers, a class or another platform.",
                "team": "A team. People whom you invite by name, each with a personal link.",
            },
        ),
    ] = "prolific"
    batches_per_person: Annotated[
        int | None,
        About(
            "Batches for one person",
            "The most in a round.",
            Topic.RECRUITING,
            blank="One, or any number in a team",
        ),
    ] = Field(None, ge=1, le=100_000)
    link: Annotated[Link, About("The open link", topic=Topic.RECRUITING)] = Link()
    pay: Annotated[Pay, About("Pay", topic=Topic.PAY)] = Pay()
    capacity: Annotated[
        int,
        About("Parts in a batch", "The most. A plan can set its own.", Topic.PAY, is_short=True),
    ] = Field(24, ge=1, le=10_000)
    lease_minutes: Annotated[
        float | None,
        About(
            "Minutes that a seat is held",
            "Then it goes to someone else.",
            Topic.PAY,
            is_short=True,
            blank="From the estimate",
        ),
    ] = Field(None, gt=0, le=60 * 24 * 365)
    confidence: Annotated[
        bool, About("Ask for confidence after each text", topic=Topic.CONFIDENCE)
    ] = True
    feedback: Annotated[bool, About("Offer a box for feedback", topic=Topic.FEEDBACK)] = True
    checks: Annotated[Checks, About("Attention checks", topic=Topic.CHECKS)] = Checks()
    content_warnings: Annotated[
        tuple[Literal["sensitive", "explicit"], ...],
        About(
            "The texts may be",
            "For where the study is advertised. Say it in the welcome too.",
            Topic.WARNINGS,
            choices={"sensitive": "Sensitive", "explicit": "Explicit"},
        ),
    ] = ()
    content_warning_details: Annotated[
        str, About("What the warning is about", topic=Topic.WARNINGS, lines=2)
    ] = Field("", max_length=1000)
    wording: Wording = Field(Wording(), validate_default=True)
    reading_seconds: Annotated[
        float,
        About(
            "Reading time in seconds",
            "How long the instructions must be open.",
            Topic.INSTRUCTIONS,
            is_short=True,
        ),
    ] = Field(60, ge=0, le=3600)
    example: Annotated[
        tuple[ExamplePart, ...],
        About("Example", "A text that grows under the instructions.", Topic.EXAMPLE, noun="part"),
    ] = ()
    practice: Annotated[
        tuple[PracticePart, ...],
        About(
            "Practice",
            "It follows the instructions, and asks the questions that have right answers. "
            "Two wrong answers to one part end the study.",
            Topic.PRACTICE,
            noun="practice part",
        ),
    ] = ()
    gold: Annotated[
        tuple[GoldText, ...],
        About(
            "Gold texts",
            "Texts with known answers, hidden in each person's first batch. The review shows how "
            "they did.",
            Topic.GOLD,
            noun="gold text",
        ),
    ] = ()

    @field_validator("wording")
    @classmethod
    def translate_defaults(cls, wording: Wording, info: ValidationInfo) -> Wording:
        return wording.in_language(info.data.get("language", "en"))

    @field_validator("reveal", mode="before")
    @classmethod
    def allow_one_arm(cls, reveal: object) -> object:
        return [arm.strip() for arm in reveal.split(",")] if isinstance(reveal, str) else reveal

    def __hash__(self) -> int:
        return self.content_hash

    @cached_property
    def content_hash(self) -> int:
        """Markup is looked up by protocol on every request, among the editor's many drafts."""
        return hash(self.model_dump_json())

    @cached_property
    def by_key(self) -> dict[str, Question]:
        return {question.key: question for question in self.questions}

    @cached_property
    def part_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.per == "part")

    @cached_property
    def question_pages(self) -> tuple[tuple[Question, ...], ...]:
        """The pages that every part has."""
        if not self.pages:
            return (self.part_questions,)
        return tuple(tuple(map(self.by_key.__getitem__, page)) for page in self.pages)

    @cached_property
    def text_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.per == "text")

    @cached_property
    def closing_page(self) -> tuple[Question, ...]:
        """What is asked after a text's last part."""
        if not self.confidence:
            return self.text_questions
        return (*self.text_questions, self.closing_questions["confidence"])

    @property
    def is_by_turns(self) -> bool:
        """Whether each experiencer is rated only where they speak."""
        return self.experiencers == "speaker"

    def questionnaire_page(self, when: str) -> tuple[Question, ...]:
        return tuple(question for question in self.questionnaire if question.when == when)

    @cached_property
    def everything_asked(self) -> dict[str, Question]:
        personal = {question.key: question for question in self.questionnaire}
        return self.by_key | personal | self.closing_questions

    @property
    def gold_parts(self) -> int:
        return sum(len(text.parts) for text in self.gold)

    @cached_property
    def headings(self) -> dict[str, str]:
        """The heading that each question stands under.

        Only a run of like questions carries one to another page.
        """
        single_pages = [self.text_questions, *map(self.questionnaire_page, ("before", "after"))]
        page_of = {}
        for page in [*self.question_pages, *single_pages]:
            page_of.update({question.key: page for question in page})
        headings = {}
        for group in (self.part_questions, *single_pages):
            heading, previous = "", None
            for question in group:
                is_alike = previous is not None and previous.type == question.type
                continues = is_alike or previous in page_of[question.key]
                heading = question.heading or (heading if continues else "")
                headings[question.key], previous = heading, question
        return headings

    @cached_property
    def checked_question(self) -> Question:
        """The question that attention checks ask about."""
        closed = [question for question in self.part_questions if question.choices]
        return self.by_key[self.checks.question] if self.checks.question else closed[0]

    @cached_property
    def checked_page(self) -> int:
        pages = enumerate(self.question_pages)
        return next(number for number, page in pages if self.checked_question in page)

    @cached_property
    def closing_questions(self) -> dict[str, Question]:
        """After each text and after the batch. Their keys are reserved, so they skip validation."""
        words = self.wording
        return {
            "confidence": Scale.model_construct(
                key="confidence",
                type="scale",
                label=words.confidence,
                min=0,
                max=4,
                min_label=words.confidence_low,
                max_label=words.confidence_high,
            ),
            "feedback": FreeText.model_construct(
                key="feedback", type="text", label=words.feedback, required=False, max_length=5000
            ),
        }

    def codebook(self) -> list[CodebookEntry]:
        """The questions as plain data, for statistics, training and data cards."""
        entries = [question.codebook_entry() for question in self.questions]
        for entry in entries:
            if self.merge and "options" in entry:
                entry["merge"] = self.merge
        return entries

    @property
    def placed_questions(self) -> dict[str, Question]:
        """Each question by its path, for messages."""
        placed = {}
        for name in ("questions", "questionnaire"):
            for number, question in enumerate(getattr(self, name), 1):
                placed[f"{name}[{number}]"] = question
        return placed

    def check_columns(self) -> None:
        """Our import, like spreadsheets and SQL, does not tell columns apart by case.

        This is asked of new questions only, so that a study that has such keys still opens.
        """
        taken = {name: f"Partwise's own column '{name}'" for name in RESERVED | RESERVED_LATER}
        for place, question in self.placed_questions.items():
            name = question.key.lower()
            if name in taken:
                clash = f"'{question.key}' is, or differs only in case from, {taken[name]}"
                raise Refused(f"{place}.key: {clash}. Choose another key.")
            taken[name] = f"the key '{question.key}'"

    @model_validator(mode="after")
    def check_questions(self) -> Self:
        keys = set()
        for place, question in self.placed_questions.items():
            if question.key in keys:
                raise ValueError(
                    f"{place}.key: the key '{question.key}' is used twice. "
                    "Give each question its own"
                )
            keys.add(question.key)
        if any("when" in question.model_fields_set for question in self.questions):
            raise ValueError(
                "questions: 'when' is for the questionnaire. For a whole text, use per: text"
            )
        if any("per" in question.model_fields_set for question in self.questionnaire):
            raise ValueError("questionnaire: it is asked once of each person, so remove 'per'")
        if twice := repeated(self.reveal):
            raise ValueError(f"reveal: '{twice}' is there twice. Name each arm once")
        return self

    @model_validator(mode="after")
    def check_pages(self) -> Self:
        listed: list[str] = []
        for page in self.pages:
            listed += [self.find("pages", key).key for key in page]
        keys = [question.key for question in self.part_questions]
        if self.pages and (sorted(listed) != sorted(keys) or not all(self.pages)):
            wrong = ", ".join(key for key in keys if listed.count(key) != 1) or "an empty page"
            raise ValueError(f"pages: put every question on exactly one page (look at {wrong})")
        return self

    @model_validator(mode="after")
    def check_merge(self) -> Self:
        try:
            merges.for_codebook(self.merge, self.codebook())
        except Refused as error:
            raise ValueError(f"merge: {str(error).rstrip('.')}") from None
        return self

    @model_validator(mode="after")
    def check_content_warnings(self) -> Self:
        if self.content_warning_details and not self.content_warnings:
            raise ValueError(
                "content_warnings: the details need a warning to go with. "
                "Give sensitive or explicit"
            )
        return self

    @model_validator(mode="after")
    def check_recruiting(self) -> Self:
        if self.link != Link() and self.recruiting != "link":
            raise ValueError("link: this is for recruiting: link. Set that, or remove the section")
        if "{reward}" in self.wording.welcome and self.recruiting != "prolific":
            raise ValueError(
                f"wording.welcome: it promises {{reward}}, and recruiting: {self.recruiting} has "
                "none. Write {terms} and {privacy} in place of the paragraphs on pay and data, "
                "or your own words"
            )
        return self

    @model_validator(mode="after")
    def check_checks(self) -> Self:
        if not self.checks.count:
            return self
        if self.checks.question:
            self.find("checks.question", self.checks.question)
        has_closed = any(question.choices for question in self.part_questions)
        if not has_closed or not self.checked_question.choices:
            raise ValueError(
                "checks: a check needs a choice or a scale that is asked at each part. "
                "Name one in 'question', or set 'count' to 0"
            )
        for answer in self.checks.options:
            if answer not in self.checked_question.choices:
                raise no_answer("checks.options", self.checked_question, answer)
        if len(set(self.checks.options)) == 1:
            raise ValueError(
                "checks.options: give at least two, since a check never asks for the pre-filled one"
            )
        if "{option}" not in self.wording.check:
            raise ValueError("wording.check: add {option}, so that the check says what to choose")
        return self

    @model_validator(mode="after")
    def check_practice_and_gold(self, info: ValidationInfo) -> Self:
        for number, practice in enumerate(self.practice, 1):
            place = f"practice[{number}].expected"
            if not practice.expected and info.context != UNFINISHED:
                raise ValueError(f"{place}: give every practice part at least one right answer")
            self.check_expected(place, practice)
        for text_number, text in enumerate(self.gold, 1):
            for number, part in enumerate(text.parts, 1):
                self.check_expected(f"gold[{text_number}].parts[{number}].expected", part)
        return self

    def check_expected(self, place: str, part: GoldPart) -> None:
        for key, answers in part.expected.items():
            question = self.find(place, key)
            if not answers or not question.choices:
                raise ValueError(
                    f"{place}: '{key}' must be a choice or a scale, with at least one right answer"
                )
            for answer in answers:
                if not question.right_answers(answer):
                    raise no_answer(place, question, answer)

    def find(self, place: str, key: str) -> Question:
        if key not in self.by_key:
            known = ", ".join(self.by_key)
            raise ValueError(f"{place}: there is no question '{key}'. Use one of {known}")
        if self.by_key[key].per == "text":
            raise ValueError(
                f"{place}: '{key}' is asked once for each text, so it cannot stand here"
            )
        return self.by_key[key]


def no_answer(place: str, question: Question, answer: str) -> ValueError:
    known = ", ".join(question.choices)
    if len(known) > LONGEST_LISTING:
        known = f"{known[:100]}… {known[-50:]}"
    return ValueError(
        f"{place}: '{answer}' is not an answer to '{question.key}'. Use one of {known}"
    )
