"""What a protocol may say. docs/protocols.md explains each key."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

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
from corpora.parts import Part
from partwise.errors import Refused

Reveal = Literal["so_far", "part", "whole"]


class Wording(Section):
    """Markdown that annotators see."""

    welcome: str = (
        "You will read short texts, one part at a time, and answer questions after each part. "
        "This takes about {minutes} minutes and pays {reward}."
    )
    consent: str = "I am at least 18 years old, I have read the information above, and I agree to take part."
    instructions: str = "After each part, answer for **everything that you have read so far**."
    reminder: str = ""
    check: str = "This is an attention check. For the question “{question}” please choose **{option}**, then go on."
    mark: str = "Who is involved? Select the words that name each person or group."
    subject: str = "The writer"
    confidence: str = "How confident are you in your answers for this text?"
    confidence_low: str = "not at all"
    confidence_high: str = "extremely"
    feedback: str = "Is there anything that you would like to tell us about this study?"
    finished: str = "Your answers are saved. Thank you for your work."
    declined: str = "You have not taken part, and we have stored nothing from this visit."
    withdrawn: str = "You have withdrawn from the study. Your answers will not be used."
    no_seat: str = "All places in this study have been taken. We are sorry for the wasted trip."
    failed_practice: str = "The practice answers did not match what this study needs, so it ends here."


class Shown(Section):
    """A part written into the protocol: a sentence, someone's turn, or the agent's and the customer's."""

    text: str = ""
    speaker: str = Field("", max_length=100)
    agent: str = ""
    customer: str = ""

    @model_validator(mode="after")
    def check_one_form(self) -> Self:
        if bool(self.text) == bool(self.customer) or (self.text and self.agent):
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


class ExamplePart(Shown):
    comment: str = ""


class GoldPart(Shown):
    # For each question, the answers that count as right.
    expected: dict[Key, tuple[str, ...]] = {}

    @field_validator("expected", mode="before")
    @classmethod
    def allow_one_answer(cls, expected: Any) -> Any:
        if not isinstance(expected, dict):
            return expected
        return {key: [right] if isinstance(right, str) else right for key, right in expected.items()}


class PracticePart(GoldPart):
    feedback: Words


class GoldText(Section):
    parts: tuple[GoldPart, ...] = Field(min_length=1)


class Checks(Section):
    count: int = Field(default=2, ge=0, le=20)
    question: str = ""
    options: tuple[str, ...] = ()
    prefill: bool = True
    failures_allowed: int = Field(default=1, ge=0)


class Pay(Section):
    hourly_rate: float = Field(default=9, ge=0, le=1000)
    currency: Literal["GBP", "USD"] = "GBP"
    seconds_per_part: float = Field(default=50, gt=0, le=3600)


class Protocol(Section):
    title: Words = Field(max_length=200)
    language: str = Field("en", pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$")
    subject: Key = "writer"
    experiencers: Literal["subject", "marked", "given", "speaker"] = "subject"
    questions: tuple[AnyQuestion, ...] = Field(min_length=1, max_length=100)
    pages: tuple[tuple[str, ...], ...] = ()
    questionnaire: tuple[AnyQuestion, ...] = Field((), max_length=100)
    # Several are the arms of an experiment.
    reveal: tuple[Reveal, ...] = Field(("so_far",), min_length=1)
    prefill: Literal["always", "never", "random"] = "always"
    recruiting: Literal["prolific"] = "prolific"
    capacity: int = Field(24, ge=1, le=10_000)
    reading_seconds: float = Field(60, ge=0, le=3600)
    lease_minutes: float | None = Field(None, gt=0, le=60 * 24 * 365)
    confidence: bool = True
    feedback: bool = True
    checks: Checks = Checks()
    pay: Pay = Pay()
    # For where the study is advertised. The welcome should say the same.
    content_warnings: tuple[Literal["sensitive", "explicit"], ...] = ()
    content_warning_details: str = Field("", max_length=1000)
    wording: Wording = Wording()
    example: tuple[ExamplePart, ...] = ()
    practice: tuple[PracticePart, ...] = ()
    gold: tuple[GoldText, ...] = ()

    @field_validator("reveal", mode="before")
    @classmethod
    def allow_one_arm(cls, reveal: object) -> object:
        return [arm.strip() for arm in reveal.split(",")] if isinstance(reveal, str) else reveal

    def __hash__(self) -> int:
        # Markup is cached by protocol on every request, and hashing all fields would cost more than that saves.
        return hash(self.title)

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
        """The heading that each question stands under. Only a run of like questions carries one to another page."""
        pages = [*self.question_pages, self.text_questions]
        pages += map(self.questionnaire_page, ("before", "after"))
        page_of = {question.key: page for page in pages for question in page}
        headings = {}
        for group in (self.part_questions, *pages[-3:]):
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
        return next(n for n, page in enumerate(self.question_pages) if self.checked_question in page)

    @cached_property
    def closing_questions(self) -> dict[str, Question]:
        """The questions after each text and after the batch. Their keys are reserved, so they skip validation."""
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
        return [question.codebook_entry() for question in self.questions]

    def check_columns(self) -> None:
        """Our import, like spreadsheets and SQL, does not tell columns apart by case.

        This is asked of new questions only, so that a study that has such keys still opens.
        """
        taken = {name: f"Partwise's own column '{name}'" for name in RESERVED | RESERVED_LATER}
        for place in ("questions", "questionnaire"):
            for number, question in enumerate(getattr(self, place), 1):
                name = question.key.lower()
                if name in taken:
                    clash = f"'{question.key}' is, or differs only in case from, {taken[name]}"
                    raise Refused(f"{place}[{number}].key: {clash}. Choose another key.")
                taken[name] = f"the key '{question.key}'"

    @model_validator(mode="after")
    def check_questions(self) -> Self:
        if twice := repeated([question.key for question in self.questions + self.questionnaire]):
            raise ValueError(f"questions: the key '{twice}' is used twice. Give each question its own")
        if any("when" in question.model_fields_set for question in self.questions):
            raise ValueError("questions: 'when' is for the questionnaire. For a whole text, use per: text")
        if any("per" in question.model_fields_set for question in self.questionnaire):
            raise ValueError("questionnaire: it is asked once of each person, so remove 'per'")
        if twice := repeated(self.reveal):
            raise ValueError(f"reveal: '{twice}' is there twice. Name each arm once")
        return self

    @model_validator(mode="after")
    def check_pages(self) -> Self:
        listed = [key for page in self.pages for key in page]
        for key in listed:
            self.find("pages", key)
        keys = [question.key for question in self.part_questions]
        if self.pages and (sorted(listed) != sorted(keys) or not all(self.pages)):
            wrong = ", ".join(key for key in keys if listed.count(key) != 1) or "an empty page"
            raise ValueError(f"pages: put every question on exactly one page (look at {wrong})")
        return self

    @model_validator(mode="after")
    def check_content_warnings(self) -> Self:
        if self.content_warning_details and not self.content_warnings:
            raise ValueError("content_warnings: the details need a warning to go with. Give sensitive or explicit")
        return self

    @model_validator(mode="after")
    def check_checks(self) -> Self:
        if not self.checks.count:
            return self
        if self.checks.question:
            self.find("checks.question", self.checks.question)
        if not any(question.choices for question in self.part_questions) or not self.checked_question.choices:
            raise ValueError("checks: a check needs a choice or a scale. Name one in 'question', or set 'count' to 0")
        self.check_answers("checks.options", self.checked_question, self.checks.options)
        if len(set(self.checks.options)) == 1:
            raise ValueError("checks.options: give at least two, since a check never asks for the pre-filled one")
        if "{option}" not in self.wording.check:
            raise ValueError("wording.check: add {option}, so that the check says what to choose")
        return self

    @model_validator(mode="after")
    def check_expected(self) -> Self:
        if not all(part.expected for part in self.practice):
            raise ValueError("practice: give every part its 'expected' answers")
        for place, parts in [("practice", self.practice), *(("gold", text.parts) for text in self.gold)]:
            for key, right in (pair for part in parts for pair in part.expected.items()):
                if not right or not self.find(place, key).choices:
                    raise ValueError(f"{place}: '{key}' must be a choice or a scale, with at least one right answer")
                self.check_answers(place, self.by_key[key], right)
        return self

    def find(self, place: str, key: str) -> Question:
        if key not in self.by_key:
            raise ValueError(f"{place}: there is no question '{key}'. Use one of {', '.join(self.by_key)}")
        if self.by_key[key].per == "text":
            raise ValueError(f"{place}: '{key}' is asked once for each text, so it cannot stand here")
        return self.by_key[key]

    @staticmethod
    def check_answers(place: str, question: Question, answers: tuple[str, ...]) -> None:
        for answer in answers:
            is_choice = answer in question.choices
            # A check asks for one choice, where practice and gold can expect any of a stretch.
            if not is_choice and (place == "checks.options" or not question.right_answers(answer)):
                known = ", ".join(question.choices)
                if len(known) > 200:
                    known = f"{known[:100]}… {known[-50:]}"
                raise ValueError(f"{place}: '{answer}' is not an answer to '{question.key}'. Use one of {known}")
