"""The form for an adjudicated progression: a field for each part and question.

The template writes the controls itself. Django's widgets would take a second to render the hundreds
that a text has.
"""

from collections.abc import ItemsView, Iterator
from typing import NamedTuple

from django import forms
from django.http import QueryDict

from annotation.protocols.questions.base import (
    Question,
    Shape,
    Value,
    WrongAnswer,
    as_posted,
    in_words,
)
from annotation.protocols.schema import Protocol
from annotation.work.script import main_experiencer
from annotation.work.spans import parse_span
from corpora.models import Text
from corpora.parts import part_text
from results.adjudication.cases import Case, Progression


class ShownQuestion(NamedTuple):
    """A question's control, beside what the annotators said."""

    question: Question
    title: str
    options: ItemsView[str, str]
    name: str
    value: list[str]
    error: str
    required: bool
    answers: list[str]
    is_disputed: bool


class ShownPart(NamedTuple):
    number: int
    text: str
    rows: list[ShownQuestion]


class AdjudicationForm(forms.Form):
    version = forms.IntegerField()

    def __init__(
        self, protocol: Protocol, text: Text, experiencer: str, case: Case, data: QueryDict | None
    ) -> None:
        super().__init__(data)
        self.case = case
        span = parse_span(experiencer)
        first = span.part if span else 1
        self.parts = dict(enumerate(text.parts[first - 1 :], first))
        # The questions at each part. A speaker is rated only at their own turns.
        self.asked: dict[int, tuple[Question, ...]] = {}
        for number, part in self.parts.items():
            if not protocol.is_by_turns or main_experiencer(protocol, part) == experiencer:
                self.asked[number] = protocol.part_questions
        self.asked[max(self.asked)] += protocol.text_questions
        for number, question in self._places():
            self._add_field(number, question)

    def _places(self) -> Iterator[tuple[int, Question]]:
        for part, questions in self.asked.items():
            for question in questions:
                yield part, question

    def _add_field(self, part: int, question: Question) -> None:
        name = field_name(part, question)
        # What no annotator answered, as in a table of emotions alone, need not be settled.
        is_answered = bool(self.case.answers(part, question.key))
        self.fields[name] = field_for(question, required=question.required and is_answered)
        if question.per == "text" and question.key in self.case.settled_in_text:
            self.initial[name] = self.case.settled_in_text[question.key]
        elif self.case.adjudicated:
            self.initial[name] = self.case.decision(part, question.key)
        else:
            self.initial[name] = self.case.suggestion(part, question)

    @property
    def seen(self) -> int:
        """The version of the case that the researcher was looking at."""
        self.is_valid()
        return self.cleaned_data.get("version", -1)

    def clean(self) -> None:
        if self.errors:
            return
        for part, question in self._places():
            try:
                self._answer(part, question)
            except WrongAnswer:
                self.add_error(field_name(part, question), "These choices do not go together.")
        if not self.errors and not self.progression():
            self.add_error(None, "Give at least one answer.")

    def progression(self) -> Progression:
        found: Progression = {}
        for part, question in self._places():
            value = self._answer(part, question)
            if value is not None:
                for number in self.asked if question.per == "text" else [part]:
                    found.setdefault(number, {})[question.key] = value
        return found

    def _answer(self, part: int, question: Question) -> Value:
        value = self.cleaned_data[field_name(part, question)]
        if question.shape is Shape.NUMBER:
            return int(value) if value is not None and value.is_integer() else value
        if value == []:
            # No ticks means "none of them" only where there is an answer to settle.
            was_settled = self.case.decision(part, question.key) is not None
            return [] if was_settled or self.case.answers(part, question.key) else None
        return question.read(as_posted(value))

    def by_part(self) -> Iterator[ShownPart]:
        for number, part in self.parts.items():
            rows = [self._shown(number, question) for question in self.asked.get(number, ())]
            yield ShownPart(number, part_text(part), rows)

    def _shown(self, part: int, question: Question) -> ShownQuestion:
        field = self[field_name(part, question)]
        answers = self.case.by_annotator(part, question.key)
        title = question.key.replace("_", " ")
        return ShownQuestion(
            question=question,
            title=f"{title} (whole text)" if question.per == "text" else title,
            options=question.option_names.items(),
            name=field.name,
            value=as_posted(field.value()),
            error=" ".join(map(str, self.errors.get(field.name, []))),
            required=field.field.required,
            answers=[in_words(answer, question.option_names) for answer in answers],
            is_disputed=self.case.is_disputed(part, question.key),
        )


def field_name(part: int, question: Question) -> str:
    return f"{part}-{question.key}"


def field_for(question: Question, *, required: bool) -> forms.Field:
    if question.shape is Shape.NUMBER:
        return forms.FloatField(min_value=question.min, max_value=question.max, required=required)
    if question.shape is Shape.WORDS:
        return forms.CharField(max_length=question.max_length, required=False)
    kind = forms.MultipleChoiceField if question.shape is Shape.OPTIONS else forms.ChoiceField
    return kind(choices=list(question.option_names.items()), required=required)
