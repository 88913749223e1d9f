"""The form for an adjudicated progression: a field for each part and question.

The template writes the controls itself. Django's widgets would take a second to render the hundreds
that a text has.
"""

from collections import defaultdict
from collections.abc import ItemsView, Iterator
from itertools import chain, product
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
from corpora.models import Text
from corpora.parts import part_text
from results.adjudication.cases import Case, Progression
from results.adjudication.pages import Page, rated_parts


class Place(NamedTuple):
    """A field, and the part whose answers it settles."""

    name: str
    part: int
    question: Question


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
    title: str
    text: str
    rows: list[ShownQuestion]


class AdjudicationForm(forms.Form):
    """For one page of parts. What was settled on the other pages stays as it is."""

    version = forms.IntegerField()

    def __init__(
        self,
        protocol: Protocol,
        text: Text,
        experiencer: str,
        case: Case,
        page: Page,
        data: QueryDict | None,
    ) -> None:
        super().__init__(data)
        self.text, self.case = text, case
        # A page that was opened before texts had pages sends the fields of all parts.
        sent = {name.partition("-")[0] for name in data or ()}
        rated = rated_parts(protocol, text, experiencer)
        self.parts = [part for part in rated if part in page.rated or str(part) in sent]

        self.is_settled = any(part in self.case.adjudicated for part in self.parts)
        self.places: list[Place] = []
        for part, question in product(self.parts, protocol.part_questions):
            settled = self.case.decision(part, question.key)
            self._add(Place(f"{part}-{question.key}", part, question), settled)
        # An answer about the whole text stands on each of its rows, so any of them will do.
        answered = max(chain(*self.case.raw.values()), default=0)
        for question in protocol.text_questions:
            place = Place(f"{self.parts[-1]}-{question.key}", answered, question)
            self._add(place, case.settled_in_text.get(question.key))

    def _add(self, place: Place, settled: Value) -> None:
        name, part, question = place
        self.places.append(place)
        # What no annotator answered, as in a table of emotions alone, need not be settled.
        is_answered = bool(self.case.answers(part, question.key))
        self.fields[name] = field_for(question, required=question.required and is_answered)
        if self.is_settled or settled is not None:
            self.initial[name] = settled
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
        for place in self.places:
            try:
                self._answer(place)
            except WrongAnswer:
                self.add_error(place.name, "These choices do not go together.")
        if not self.errors and not self.progression():
            self.add_error(None, "Give at least one answer.")

    def progression(self) -> Progression:
        """Over the whole text, with the other pages' parts."""
        found = {part: dict(values) for part, values in self.case.adjudicated.items()}
        found |= {part: {} for part in self.parts}
        for place in self.places:
            value = self._answer(place)
            for part in found if place.question.per == "text" else [place.part]:
                found[part][place.question.key] = value
        found = {part: without_blanks(values) for part, values in found.items()}
        return {part: values for part, values in found.items() if values}

    def _answer(self, place: Place) -> Value:
        name, part, question = place
        value = self.cleaned_data[name]
        if question.shape is Shape.NUMBER:
            return int(value) if value is not None and value.is_integer() else value
        if value == []:
            # No ticks means "none of them" only where there is an answer to settle.
            was_settled = self.initial[name] is not None
            return [] if was_settled or self.case.answers(part, question.key) else None
        return question.read(as_posted(value))

    def by_part(self) -> Iterator[ShownPart]:
        rows: dict[int | None, list[ShownQuestion]] = defaultdict(list)
        for place in self.places:
            rows[None if place.question.per == "text" else place.part].append(self._shown(place))
        for part, shown in rows.items():
            if part is None:
                yield ShownPart("the whole text", "", shown)
            else:
                yield ShownPart(f"part {part}", part_text(self.text.parts[part - 1]), shown)

    def _shown(self, place: Place) -> ShownQuestion:
        name, part, question = place
        answers = self.case.by_annotator(part, question.key)
        return ShownQuestion(
            question=question,
            title=question.key.replace("_", " "),
            options=question.option_names.items(),
            name=name,
            value=as_posted(self[name].value()),
            error=" ".join(map(str, self.errors.get(name, []))),
            required=self.fields[name].required,
            answers=[in_words(answer, question.option_names) for answer in answers],
            is_disputed=self.case.is_disputed(part, question.key),
        )


def without_blanks(values: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if value is not None}


def field_for(question: Question, *, required: bool) -> forms.Field:
    if question.shape is Shape.NUMBER:
        return forms.FloatField(min_value=question.min, max_value=question.max, required=required)
    if question.shape is Shape.WORDS:
        return forms.CharField(max_length=question.max_length, required=False)
    kind = forms.MultipleChoiceField if question.shape is Shape.OPTIONS else forms.ChoiceField
    return kind(choices=list(question.option_names.items()), required=required)
