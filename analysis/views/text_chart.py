"""The chart on a text's page: each annotator's answers to one question, beside the parts."""

from collections.abc import Mapping
from itertools import chain

from analysis.charts.progressions import WIDE, Widths, progression_chart
from analysis.question_types import MOST_STEPS
from annotation.protocols.questions.base import Question, Shape, Value, as_posted, in_words
from annotation.protocols.questions.cells import NO_CHOICE
from corpora.models import Text
from corpora.parts import part_text
from results.adjudication.cases import Case
from results.adjudication.pages import Page

SLIDER_COLUMNS = 5


def text_chart(text: Text, case: Case, question: Question, page: Page) -> str:
    progressions = dict(case.raw)
    if case.adjudicated:
        progressions["Adjudicated"] = case.adjudicated
    answers: dict[str, dict[int, Value]] = {}
    for name, given in progressions.items():
        answers[name] = {part: given.get(part, {}).get(question.key) for part in page.rated}
    title = f"Answers for {question.key} at each part of text {text}"
    parts = {at: part_text(text.parts[at - 1]) for at in range(page.first, page.last + 1)}
    return answers_chart(title, parts, question, answers, question.option_names)


def answers_chart(
    title: str,
    parts: Mapping[int, str],
    question: Question,
    answers: Mapping[str, Mapping[int, Value]],
    names: dict[str, str],
    widths: Widths = WIDE,
) -> str:
    """`answers` are by line and part. `names` are those of a choice's options."""
    given = list(chain(*(line.values() for line in answers.values())))
    columns = _columns(question, given, names)
    places = {}
    for name, line in answers.items():
        places[name] = {part: _places(line[part], question, list(columns)) for part in line}
    return progression_chart(title, parts, list(columns.values()), places, widths)


def _columns(question: Question, answers: list[Value], names: dict[str, str]) -> dict[str, str]:
    """By key: the options that anyone chose, a scale's steps, or a few marks along a slider."""
    if question.shape is not Shape.NUMBER:
        used = set(chain(*map(_chosen, answers)))
        names = names | {NO_CHOICE: in_words([])}
        return {key: name for key, name in names.items() if key in used}
    span = question.max - question.min
    count = span + 1 if span < MOST_STEPS else SLIDER_COLUMNS
    marks = [f"{question.min + span * place / (count - 1):.10g}" for place in range(count)]
    return {mark: mark for mark in marks}


def _places(answer: Value, question: Question, columns: list[str]) -> list[float]:
    if isinstance(answer, int | float):
        return [(answer - question.min) / (question.max - question.min) * (len(columns) - 1)]
    return [columns.index(key) for key in _chosen(answer)]


def _chosen(answer: Value) -> list[str]:
    return [NO_CHOICE] if answer == [] else as_posted(answer)
