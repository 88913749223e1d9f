"""The form for an adjudicated progression: a field for each part and question, beside what the annotators said.

The template writes the controls itself. Django's widgets would take a second to render the hundreds that a text has.
"""

from collections.abc import Iterator
from typing import Any

from django import forms

from annotation.protocols.questions.base import Question, Shape, Value, WrongAnswer, as_posted, in_words
from annotation.protocols.schema import Protocol
from annotation.work.spans import parse_span
from corpora.models import Text
from corpora.parts import part_text
from results.adjudication.cases import Case, Progression


class AdjudicationForm(forms.Form):
    version = forms.IntegerField()

    def __init__(self, protocol: Protocol, text: Text, experiencer: str, case: Case, data: Any) -> None:
        super().__init__(data)
        self.questions, self.case, span = protocol.questions, case, parse_span(experiencer)
        self.parts = list(enumerate(text.parts, 1))[span.part - 1 if span else 0 :]
        for part, _ in self.parts:
            for question in self.questions:
                # What no annotator answered, as in a table of emotions alone, need not be settled.
                required = (
                    question.required and question.shape is not Shape.WORDS and bool(case.answers(part, question.key))
                )
                name = f"{part}-{question.key}"
                self.fields[name] = _field(question, required)
                stored = case.adjudicated.get(part, {}).get(question.key)
                self.initial[name] = stored if case.adjudicated else case.suggestion(part, question)

    @property
    def seen(self) -> int:
        """The version of the case that the researcher was looking at."""
        self.is_valid()
        return self.cleaned_data.get("version", -1)

    def clean(self) -> None:
        if self.errors:
            return
        for part, _ in self.parts:
            for question in self.questions:
                try:
                    self._answer(part, question)
                except WrongAnswer:
                    self.add_error(f"{part}-{question.key}", "These choices do not go together.")
        if not self.errors and not self.progression():
            self.add_error(None, "Give at least one answer.")

    def progression(self) -> Progression:
        found: Progression = {}
        for part, _ in self.parts:
            for question in self.questions:
                value = self._answer(part, question)
                if value is not None:
                    found.setdefault(part, {})[question.key] = value
        return found

    def _answer(self, part: int, question: Question) -> Value:
        value = self.cleaned_data[f"{part}-{question.key}"]
        if question.shape is Shape.NUMBER:
            return int(value) if value is not None and value.is_integer() else value
        if value == []:
            # No ticks means "none of them" only where there is an answer to settle.
            settled = self.case.adjudicated.get(part, {}).get(question.key)
            return [] if self.case.answers(part, question.key) or settled is not None else None
        return question.read(as_posted(value))

    def by_part(self) -> Iterator[dict[str, Any]]:
        for part, content in self.parts:
            yield {"number": part, "text": part_text(content), "rows": [self._row(part, q) for q in self.questions]}

    def _row(self, part: int, question: Question) -> dict[str, Any]:
        field = self[f"{part}-{question.key}"]
        answers = [given.get(part, {}).get(question.key) for given in self.case.raw.values()]
        return {
            "question": question,
            "title": question.key.replace("_", " "),
            "options": question.option_names.items(),
            "name": field.name,
            "value": as_posted(field.value()),
            "error": " ".join(map(str, self.errors.get(field.name, []))),
            "required": field.field.required,
            "answers": [in_words(answer, question.option_names) for answer in answers],
            "is_disputed": self.case.is_disputed(part, question.key),
        }


def _field(question: Question, required: bool) -> forms.Field:
    if question.shape is Shape.NUMBER:
        return forms.FloatField(min_value=question.min, max_value=question.max, required=required)
    if question.shape is Shape.WORDS:
        return forms.CharField(max_length=question.max_length, required=False)
    kind = forms.MultipleChoiceField if question.shape is Shape.OPTIONS else forms.ChoiceField
    return kind(choices=[(option.key, option.label) for option in question.options], required=required)
